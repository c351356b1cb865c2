"""Where a summary may end. The server has put each message in the format `langchain`."""

from collections.abc import Iterable, Sequence

from pg_chat_memory.results import Json


def questions(messages: Iterable[Json]) -> int:
    """How many of them are a user's own words."""
    return sum(each["type"] == "human" and bool(each["content"]) for each in messages)


def turn_starts(rows: Sequence[list[Json]]) -> list[int]:
    """The places of the users' messages that hold no result, and precede no earlier call's."""
    starts: list[int] = []
    called_at: dict[str, int] = {}
    for place, messages in enumerate(rows):
        if questions(messages) == len(messages) > 0:
            starts.append(place)
        for message in messages:
            for call in (*message.get("tool_calls", ()), *message.get("invalid_tool_calls", ())):
                # A result without an id may answer any call.
                called_at[call.get("id") or ""] = called_at[""] = place
            if message["type"] == "tool":
                call_place = called_at.get(message["tool_call_id"], place)
                while starts and starts[-1] > call_place:
                    starts.pop()
    return starts


def stages(rows: Sequence[list[Json]], kept_questions: int, size: int) -> list[int]:
    """The places at which to store a summary, `size` rows apart unless a turn is longer.

    After the last come the turns with the newest `kept_questions`, and at least one turn.
    """
    starts = turn_starts(rows)
    first_kept = len(rows)
    while first_kept and (kept_questions := kept_questions - questions(rows[first_kept - 1])) >= 0:
        first_kept -= 1
    ends = [0]
    last = 0
    for start in starts:
        if start - ends[-1] > size and last > ends[-1]:
            ends.append(last)
        last = start
        if start >= first_kept:
            break
    return [*ends[1:], last] if last else []
