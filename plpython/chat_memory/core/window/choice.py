"""Choosing the messages for a model, so that its provider accepts them."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from chat_memory.core.errors import TOO_LARGE, Failure
from chat_memory.core.messages.message import Json
from chat_memory.core.window import tokens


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

    An exchange is a call and a result for each of its ids. Results move up to their call if
    another message came between. A call that lacks one is left out with its other results,
    and so is a result that follows no call.
    """
    results: dict[str, tuple[int, Json]] = {}
    for age, message in enumerate(newest_first):
        if message["role"] == "tool":
            if isinstance(message.get("tool_call_id"), str):
                results[message["tool_call_id"]] = (age, message)
        elif message["role"] != "assistant" or not message.get("tool_calls"):
            yield [message]
        elif answers := _answers(message["tool_calls"], results):
            yield [message, *answers]


def _answers(calls: object, results: dict[str, tuple[int, Json]]) -> list[Json]:
    """Take out the results of these calls. Gives one for each, in their order, or none at all."""
    if not isinstance(calls, list):
        return []
    ids = [call.get("id") for call in calls if isinstance(call, dict)]
    found = dict(results.pop(each) for each in ids if isinstance(each, str) and each in results)
    return [found[age] for age in sorted(found, reverse=True)] if len(found) == len(calls) else []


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
