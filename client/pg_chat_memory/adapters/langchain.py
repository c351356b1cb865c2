"""Converters for LangChain's messages, and middleware for `create_agent`."""

import json
from collections.abc import Awaitable, Callable, Iterable, Sequence
from inspect import iscoroutine
from itertools import takewhile
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    SystemMessage,
    convert_to_messages,
    convert_to_openai_messages,
    messages_from_dict,
)
from langchain_core.messages.tool import default_tool_parser
from langgraph.runtime import Runtime

from pg_chat_memory import AsyncChat, Chat, InvalidArgument, Message, RoleError, TooLarge, Turn
from pg_chat_memory.adapters._awaiting import awaited
from pg_chat_memory.results import Json

Rows = Sequence[Message | Turn | Json]


def to_langchain(rows: Rows) -> list[BaseMessage]:
    """LangChain messages for rows that hold LangChain's or chat-completions messages.

    It takes what `fetch`, `context`, `load_mapped` and `load_query` return, and the messages
    that `prompt` and `convert` give in the format "langchain". Those two read every dialect.
    """
    return [_to_langchain(row if isinstance(row, dict) else row.as_dict()) for row in rows]


def _to_langchain(message: Json) -> BaseMessage:
    content = "" if message.get("content") is None else message["content"]
    match message:
        case {"chat_memory": {"langchain": dict(fields)}}:
            fields = {"content": content, **fields}
        case {"type": "human" | "ai" | "system" | "tool", "content": _} if "role" not in message:
            fields = message
        case {"role": role} if "content" in message or "parts" not in message:
            # LangChain's reader fails on arguments that are no JSON, so its parser gets the calls.
            plain = {"role": role, "content": content, "name": message.get("name")}
            if role == "tool":
                plain["tool_call_id"] = message.get("tool_call_id") or ""
            (read,) = convert_to_messages([plain])
            if isinstance(read, AIMessage):
                calls = default_tool_parser(message.get("tool_calls") or [])
                read.tool_calls, read.invalid_tool_calls = calls
            return read
        case _:
            raise InvalidArgument(
                "a message is in a dialect that LangChain does not read",
                'Ask prompt or convert for the format "langchain".',
            )
    return messages_from_dict([{"type": fields["type"], "data": fields}])[0]


def from_langchain(messages: Iterable[BaseMessage]) -> list[Json]:
    """Chat-completions messages that carry LangChain's own fields. `append` takes either."""
    return list(map(_from_langchain, messages))


def _from_langchain(message: BaseMessage) -> Json:
    fields = json.loads(json.dumps(message.model_dump(), default=repr), parse_constant=str)
    # LangChain's writer would change the content, and leave out the invalid calls.
    bare = message.model_copy(update={"content": "", "tool_calls": fields.get("tool_calls", [])})
    try:
        (whole,) = convert_to_openai_messages([bare])
    except ValueError:
        raise RoleError(f"a {type(message).__name__} has no role that can be stored") from None
    for call in fields.get("invalid_tool_calls", []):
        function = {"name": call["name"], "arguments": call["args"]}
        invalid = {"id": call["id"], "type": "function", "function": function}
        whole.setdefault("tool_calls", []).append(invalid)
    return {**whole, "content": fields.pop("content"), "chat_memory": {"langchain": fields}}


_MESSAGES = 50
# Marks the messages of a result, in case the application sends them again.
_STORED = "chat_memory_stored"


class _State(AgentState[Any]):
    # With a checkpointer, a run starts with the messages of earlier runs. These are their ids.
    chat_memory_stored: NotRequired[Annotated[list[str], PrivateStateAttr]]


def _split(messages: Sequence[Any], state: Any) -> tuple[list[Any], list[Any]]:
    """A run's opening system messages, which are its instructions, and its new turn."""
    stored = set(state.get("chat_memory_stored", ()))
    new = [
        message
        for message in messages
        if message.id not in stored and not message.response_metadata.get(_STORED)
    ]
    opening = list(takewhile(lambda message: isinstance(message, SystemMessage), new))
    return opening, new[len(opening) :]


def _with_history(request: ModelRequest[Any], history: Rows) -> ModelRequest[Any]:
    """History goes to the model and not into the state, where a checkpointer would store it."""
    opening, turn = _split(request.messages, request.state)
    messages: list[Any] = [*opening, *to_langchain(history), *turn]
    return request.override(messages=messages)


def _blocking(result: Any) -> Any:
    if iscoroutine(result):
        result.close()
        raise TypeError("with an async client, run the agent with ainvoke or astream")
    return result


class ReadOnlyMemoryMiddleware(AgentMiddleware[_State, Any, Any]):
    """Puts history before the run's messages, and never writes.

    `load` gets the runtime, and returns the result of `load_mapped` or `load_query`.
    """

    state_schema = _State

    def __init__(self, load: Callable[[Runtime[Any]], Rows | Awaitable[Rows]]) -> None:
        self._load = load

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(_with_history(request, _blocking(self._load(request.runtime))))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        history = await awaited(self._load, request.runtime)
        return await handler(
            _with_history(request, await history if iscoroutine(history) else history)
        )


class ChatMemoryMiddleware(ReadOnlyMemoryMiddleware):
    """Puts a chat's context before the run's messages, and appends the new turn after the run.

    `chat` is a handle, or a function of the runtime that returns one. `budget` is
    `max_tokens` and `max_messages` of `prompt`. The latter is 50 unless it is given.
    """

    def __init__(
        self, chat: Chat | AsyncChat | Callable[[Runtime[Any]], Chat | AsyncChat], **budget: Any
    ) -> None:
        self._chat = chat if callable(chat) else lambda _: chat
        self._budget = {"max_messages": _MESSAGES, **budget}
        super().__init__(self._context)

    def _context(self, runtime: Runtime[Any]) -> Rows | Awaitable[Rows]:
        """If not even the last turn fits, the run goes on without it. Its question is elsewhere."""
        chat = self._chat(runtime)
        if isinstance(chat, AsyncChat):
            return self._async_context(chat)
        try:
            return list(chat.prompt("langchain", **self._budget)["messages"])
        except TooLarge:
            return _opening(chat.prompt("langchain", max_messages=_MESSAGES))

    async def _async_context(self, chat: AsyncChat) -> Rows:
        try:
            return list((await chat.prompt("langchain", **self._budget))["messages"])
        except TooLarge:
            return _opening(await chat.prompt("langchain", max_messages=_MESSAGES))

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> Json:
        _blocking(self._chat(runtime).append(_new_turn(state)))
        return _all_stored(state)

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> Json:
        await awaited(self._chat(runtime).append, _new_turn(state))
        return _all_stored(state)


def _opening(request: Json) -> list[Json]:
    return list(takewhile(lambda message: message["type"] == "system", request["messages"]))


def _new_turn(state: _State) -> list[BaseMessage]:
    return _split(state["messages"], state)[1]


def _all_stored(state: _State) -> Json:
    spoken = [message for message in state["messages"] if not isinstance(message, SystemMessage)]
    for message in spoken:
        message.response_metadata[_STORED] = True
    return {_STORED: [message.id for message in state["messages"]]}
