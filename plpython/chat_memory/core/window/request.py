"""A window as a provider's request, or as the messages that were appended."""

from collections.abc import Iterable

from chat_memory.core.messages.dialects import (
    FORMATS,
    Dialect,
    anthropic,
    gemini,
    openai_chat,
    openai_responses,
)
from chat_memory.core.messages.neutral import ENVELOPE, Call, Json, Neutral, Part, Result, field
from chat_memory.core.window.units import Unit

# These refuse a request in which two calls have one id.
_UNIQUE_IDS = (anthropic.NAME, openai_responses.NAME)


def request(window: Iterable[Unit], dialect: Dialect) -> Json:
    ids: set[str] = set()
    return dialect.request([sent for unit in window for sent in _written(unit, dialect, ids)])


def converted(message: Neutral, dialect: Dialect) -> list[Json]:
    """What one message becomes, whatever stands around it."""
    return (
        [dialect.as_it_came(message)] if message.dialect == dialect.NAME else dialect.write(message)
    )


def _written(unit: Unit, dialect: Dialect, ids: set[str]) -> list[Json]:
    """`ids` has those of the calls so far, and gets this unit's."""
    if not unit.answers:
        return [sent for message in unit.spoken for sent in converted(message, dialect)]
    if dialect.NAME not in _UNIQUE_IDS:
        ids.clear()
    calls = [call for message in unit.spoken for call in message.calls]
    results = [result for message in unit.answers for result in message.results]
    if _can_stay(unit, calls, dialect, ids):
        ids.update(call.id for call in calls)
        sent = list(map(dialect.as_it_came, unit.spoken))
        if all(each.dialect == dialect.NAME for each in unit.answers) and all(map(_fits, results)):
            return sent + dialect.join_answers(list(map(dialect.as_it_came, unit.answers)))
        final = calls
    else:
        final = [
            _with_usable_id(call, f"{unit.spoken[0].id}_{n}", dialect, ids)
            for n, call in enumerate(calls)
        ]
        words = [part for message in unit.spoken for part in message.content]
        sent = dialect.write(unit.spoken[0].changed([*words, *final]))
    result_of = {id(result.call): result for result in results}
    parts: list[Part] = [
        result_of[id(call)]._replace(id=new.id, call=new)
        for call, new in zip(calls, final, strict=True)
    ]
    parts += [part for message in unit.answers for part in message.content]
    return sent + dialect.write(Neutral("tool", parts, {}))


def _can_stay(unit: Unit, calls: list[Call], dialect: Dialect, ids: set[str]) -> bool:
    """Whether the calls are of this dialect, with ids and results that it takes."""
    if any(message.dialect != dialect.NAME for message in unit.spoken):
        return False
    if dialect.NAME in _UNIQUE_IDS:
        fresh = {call.id for call in calls if dialect.takes_id(call.id)} - ids
        special = any(call.answer_type not in (None, "custom_tool_call_output") for call in calls)
        same = all(message.dialect == dialect.NAME for message in unit.answers)
        return len(fresh) == len(calls) and (same or not special)
    results = [result for message in unit.answers for result in message.results]
    as_they_came = all(each.dialect == dialect.NAME for each in unit.answers) and all(
        map(_fits, results)
    )
    return as_they_came or dialect.NAME == gemini.NAME or all(call.id for call in calls)


def _fits(result: Result) -> bool:
    return result.call is not None and result.id == result.call.id


def _with_usable_id(call: Call, place: str, dialect: Dialect, ids: set[str]) -> Call:
    """A made-up id depends only on the stored row, so a provider's cache keeps matching."""
    usable = dialect.takes_id(call.id) and not (call.id and call.id in ids)
    final = call._replace(id=call.id if usable else f"call_{place}", answer_type=None)
    ids.add(final.id)
    return final


def as_appended(unit: Unit) -> list[Json]:
    """The items of the Agents SDK's session come as chat completions, like all adapters' rows."""
    originals = [message.stored for message in unit.messages]
    if any("openai_agents" in field(each.get(ENVELOPE)) for each in originals):
        return _written(unit, openai_chat, set())
    sent: list[Json] = []
    for message, original in zip(unit.messages, originals, strict=True):
        if message.taken_from is None:
            sent.append({key: item for key, item in original.items() if key != ENVELOPE})
        else:
            sent += FORMATS.get(message.taken_from, openai_chat).write(message)
    return sent
