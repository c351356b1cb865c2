"""Keeps a chat in step with the turn that a LangChain agent is taking.

A step may run again after a failure or from an old checkpoint, with a state that knows nothing of
what it stored. So the chat's newest rows decide what is new. Under a checkpointer, each row names
its thread and the message before it, which tells an abandoned branch from what others wrote.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import takewhile
from typing import Annotated, Any, NamedTuple, NotRequired

from langchain.agents.middleware import AgentState
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import BaseMessage

from pg_chat_memory import AsyncChat, Chat, Message
from pg_chat_memory.adapters._calls import Calls
from pg_chat_memory.adapters._langchain_messages import fields_of
from pg_chat_memory.results import Json

MOST_MESSAGES = 10_000
_PAGE = 50


class State(AgentState[Any]):
    """It holds ids and a number, but no content."""

    # The messages of earlier turns, with which a run starts if there is a checkpointer.
    chat_memory_stored: NotRequired[Annotated[list[str], PrivateStateAttr]]
    # The row of each stored message of this turn, also if a summary has since replaced it.
    chat_memory_turn: NotRequired[Annotated[dict[str, int], PrivateStateAttr]]
    # The message that was stored last, and its row.
    chat_memory_last: NotRequired[Annotated[tuple[str | None, int], PrivateStateAttr]]
    # How many messages of history fitted the budget when this turn began.
    chat_memory_fitted: NotRequired[Annotated[int | None, PrivateStateAttr]]


class Thread(NamedTuple):
    """Where a checkpointer keeps the run. `find` gives the checkpoint of an id, or None."""

    id: str
    checkpoint: str
    find: Callable[[str], Any]


class _Row(NamedTuple):
    id: int
    message_id: str
    fields: Json
    thread: str | None
    after: str | None
    checkpoint: str | None

    def holds(self, message: BaseMessage) -> bool:
        now = fields_of(message)
        return all(self.fields.get(key) == now.get(key) for key in ("content", "tool_calls"))


def leading(messages: Iterable[BaseMessage], kind: str) -> list[BaseMessage]:
    return list(takewhile(lambda message: message.type == kind, messages))


class Turn:
    """What a state says of its turn. `thread` is None without a checkpointer."""

    def __init__(self, state: Mapping[str, Any], thread: Thread | None = None) -> None:
        self._messages: Sequence[Any] = state["messages"]
        self._thread = thread
        self._earlier = set(state.get("chat_memory_stored", ()))
        self._last, self._last_row = state.get("chat_memory_last", (None, 0))
        self._newest: int | None = None
        self.rows: dict[str, int] = dict(state.get("chat_memory_turn", {}))
        self.fitted: int | None = state.get("chat_memory_fitted")

    def split(self, messages: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """The opening system messages, which are the run's instructions, and the turn."""
        new = [message for message in messages if message.id not in self._earlier]
        opening = leading(new, "system")
        return opening, new[len(opening) :]

    def going_on(self) -> Json:
        return {
            "chat_memory_stored": sorted(self._earlier),
            "chat_memory_turn": self.rows,
            "chat_memory_last": (self._last, self._last_row),
            "chat_memory_fitted": self.fitted,
        }

    def ended(self) -> Json:
        self._earlier = {message.id for message in self._messages}
        self.rows, self.fitted = {}, None
        return self.going_on()

    def compare(self, chat: Chat | AsyncChat) -> Calls[tuple[list[Any], list[int]]]:
        """The messages that the chat lacks, and the rows that they make obsolete."""
        tail = yield from self._tail(chat)
        unknown = [row for row in tail if row.id > self._last_row]
        ours = [row for row in unknown if row.thread == (self._thread and self._thread.id)]
        if self._thread and not self._last_row:
            ours = yield from _since_its_start(self._thread, ours)
        if self.rows or (self._thread and ours):
            ids = {message.id for message in self._spoken()}
            self._note(row for row in ours if row.message_id in ids)
        else:
            self._recognize_resent(unknown)
        abandoned = self._abandoned(ours) if self._thread else []
        obsolete = [row.id for row in abandoned]
        spoken, by_id = self._spoken(), {row.id: row for row in tail}
        lacking = [message for message in spoken if message.id not in self.rows]

        def rewrite(messages: list[Any]) -> list[Any]:
            obsolete.extend(self.rows.pop(each.id) for each in messages if each.id in self.rows)
            return messages

        places = {message.id: place for place, message in enumerate(self._messages)}
        if abandoned and (fork := abandoned[0].after) != self._last and fork in places:
            # The thread has returned to a branch whose rows were taken back.
            self._last = fork
            lacking = rewrite(self._storable(self._messages[places[fork] + 1 :]))
        else:
            for place, message in enumerate(spoken):
                row = by_id.get(self.rows.get(message.id, 0))
                if row and not row.holds(message):
                    self._last, lacking = row.after, rewrite(spoken[place:])
                    break
        return lacking, obsolete

    def append(self, chat: Chat | AsyncChat, messages: list[Any]) -> Calls[None]:
        if not messages:
            return
        batch, after = [], self._last
        for message in messages:
            notes: Json = {"langchain": fields_of(message), "after": after}
            if self._thread:
                notes |= {"thread": self._thread.id, "checkpoint": self._thread.checkpoint}
            batch.append({"chat_memory": notes})
            after = message.id
        self._note(_rows((yield partial(chat.append, batch))))

    def _note(self, rows: Iterable[_Row]) -> None:
        for row in rows:
            self._last, self._last_row = row.message_id, row.id
            if row.message_id not in self._earlier:
                self.rows[row.message_id] = row.id

    def _spoken(self) -> list[Any]:
        return self._storable(self.split(self._messages)[1])

    def _storable(self, messages: Iterable[Any]) -> list[Any]:
        """Neither LangChain's summary, which has the user's role, nor instructions.

        After a run that did not end, the next one's instructions stand in the middle.
        """
        instructions = [each.content for each in self.split(self._messages)[0]]
        return [
            message
            for message in messages
            if message.additional_kwargs.get("lc_source") != "summarization"
            and not (message.type == "system" and message.content in instructions)
        ]

    def _tail(self, chat: Chat | AsyncChat) -> Calls[list[_Row]]:
        """The chat's newest rows, back to those that the state knows."""
        known = min(self.rows.values(), default=self._last_row)
        size = _PAGE + len(self._spoken())
        fetch = partial(chat.fetch, max_messages=min(size, MOST_MESSAGES), max_age_hours=0)
        rows = page = yield fetch
        while known and page and page[0].id > known:
            page = yield partial(fetch, before_id=page[0].id)
            rows = [*page, *rows]
        self._newest = rows[-1].id if rows else None
        return _rows(rows)

    def _recognize_resent(self, rows: list[_Row]) -> None:
        """An application may send an earlier result again, with its new question."""
        spoken, by_id = self._spoken(), {row.message_id: row for row in rows}
        found = [each for each in spoken if each.id in by_id and by_id[each.id].holds(each)]
        questions = [each for each in spoken if each.type == "human"]
        if found and questions and found[-1] is questions[-1]:
            # A question that got no answer is being retried. Any other is being asked again.
            row = by_id[found.pop().id]
            self._note([row] if row.id == self._newest else [])
        if found and by_id[found[0].id] is rows[0] and rows[0].after is not None:
            found += spoken[: spoken.index(found[0])]  # the chat has been trimmed up to there
        self._earlier.update(each.id for each in found)

    def _abandoned(self, ours: list[_Row]) -> list[_Row]:
        """The thread's rows that continue from one of the state's messages in another way."""
        reached = {self._last, *self.rows, *(message.id for message in self._messages)}
        rows = []
        for row in ours:
            if row.id > self._last_row and row.after in reached:
                reached.add(row.message_id)
                rows.append(row)
        return rows


def _since_its_start(thread: Thread, rows: list[_Row]) -> Calls[list[_Row]]:
    """The rows of a thread that is back in its first turn.

    A thread whose checkpoints were lost looks the same, but what it wrote then must stay.
    """
    starts = [place for place, row in enumerate(rows) if row.after is None]
    checkpoint = rows[starts[-1]].checkpoint if starts else None
    return rows[starts[-1] :] if checkpoint and (yield partial(thread.find, checkpoint)) else []


def _rows(rows: Iterable[Message]) -> list[_Row]:
    """Those that hold a LangChain message with an id."""
    found = []
    for row in rows:
        match row.data:
            case {"chat_memory": {"langchain": {"id": str(message_id)} as fields} as notes}:
                whole = {"content": row.as_dict().get("content"), **fields}
                place = map(notes.get, ("thread", "after", "checkpoint"))
                found.append(_Row(row.id, message_id, whole, *place))
    return found
