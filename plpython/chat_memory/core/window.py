"""Choosing the messages for a model, so that its provider accepts them."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from chat_memory.core import tokens
from chat_memory.core.errors import TOO_LARGE, Failure
from chat_memory.core.message import Json


class Budget:
    """What is left of max_messages and max_tokens."""

    def __init__(self, max_messages: int, max_tokens: int | None) -> None:
        self.messages = max_messages
        self.tokens = max_tokens

    def cost(self, unit: Sequence[Json]) -> int:
        return 0 if self.tokens is None else sum(map(tokens.of_message, unit))

    def spend(self, unit: Sequence[Json]) -> bool:
        """Take the whole unit out of the budget, or nothing if it does not fit."""
        if len(unit) > self.messages:
            return False
        if self.tokens is not None:
            cost = self.cost(unit)
            if cost > self.tokens:
                return False
            self.tokens -= cost
        self.messages -= len(unit)
        return True

    def require(self, unit: Sequence[Json], what: str) -> None:
        if not self.spend(unit):
            limit = "max_messages" if len(unit) > self.messages else "max_tokens"
            raise Failure(TOO_LARGE, f"{what} cannot fit {limit}", f"Raise {limit}.")


def units(newest_first: Iterable[Json]) -> Iterator[list[Json]]:
    """Single messages and whole tool exchanges, newest first.

    An exchange is a call followed directly by a result for each of its ids. A call that lacks
    one is left out with its other results, and so is a result that follows no call.
    """
    results: list[Json] = []
    for message in newest_first:
        if message["role"] == "tool":
            results.append(message)
            continue
        if message["role"] != "assistant" or not message.get("tool_calls"):
            yield [message]
        elif answers := _answers(message["tool_calls"], results[::-1]):
            yield [message, *answers]
        results = []


def _answers(calls: object, results: list[Json]) -> list[Json]:
    """One result for each call, or none at all."""
    if not isinstance(calls, list):
        return []
    open_ids = [call.get("id") if isinstance(call, dict) else None for call in calls]
    answers = []
    for result in results:
        call_id = result.get("tool_call_id")
        if call_id is not None and call_id in open_ids:
            open_ids.remove(call_id)
            answers.append(result)
    return [] if open_ids else answers


def choose(
    newest_first: Iterable[Json], budget: Budget, newest_user: Callable[[], Json | None]
) -> list[Json]:
    """The newest whole turns that fit. Reads no further than it must."""
    start = Budget(budget.messages, budget.tokens)
    taken: list[list[Json]] = []
    whole_turns = 0
    for unit in units(newest_first):
        if not budget.spend(unit):
            break
        taken.append(unit)
        if unit[0]["role"] == "user":
            whole_turns = len(taken)
        if not budget.messages:
            break
    if whole_turns:
        return [message for unit in reversed(taken[:whole_turns]) for message in unit]
    question = newest_user()
    return [] if question is None else _shortened_turn(question, taken, start)


def _shortened_turn(question: Json, newest_first: list[list[Json]], budget: Budget) -> list[Json]:
    """The user's message, and as many of the newest units of its turn as fit."""
    budget.require([question], "the newest user message")
    kept: list[Json] = []
    for unit in newest_first:
        if not budget.spend(unit):
            break
        kept[:0] = unit
    return [question, *kept]
