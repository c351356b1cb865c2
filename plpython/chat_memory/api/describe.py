"""The set-up aid: how a table would be read, and what is still missing."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, Unpack

from chat_memory.core import jsontext
from chat_memory.core.buckets.tables import Row
from chat_memory.core.errors import BAD_ARGUMENT, UNDECRYPTABLE, Failure
from chat_memory.core.keys import payload
from chat_memory.core.mapped import detection, selects
from chat_memory.core.mapped.layout import Layout, resolve, shown
from chat_memory.core.mapped.relation import Mapping, MappingArguments, Relation
from chat_memory.core.quoting import literal, quote
from chat_memory.store import doors
from chat_memory.store.mapped import user_tables

_SAMPLE = 1000
_SAMPLE_FOR_PRESETS = 50
_LISTED_ROLES = 20
_LIKELY = {
    "user": ("human", "customer", "client", "visitor", "question"),
    "assistant": ("ai", "bot", "agent", "model", "chatbot", "gpt", "answer"),
    "system": ("developer",),
}


class Line(NamedTuple):
    item: str
    value: str | None
    note: str | None = None


def describe(source: str | None, **mapping: Unpack[MappingArguments]) -> list[Line]:
    table, given = user_tables.look_up(source), Mapping.of(mapping)
    return doors.read_only(lambda: list(_report(table, given)))


def _report(relation: Relation, given: Mapping) -> Iterator[Line]:
    mapping = _suggest(relation, given)
    try:
        layout = resolve(relation, mapping)
    except Failure as failure:
        if failure.code != BAD_ARGUMENT:
            raise
        if mapping.role_column is None and mapping.layout is None:
            yield Line("problem", "no column looks like the role", "Pass role_column.")
        else:
            yield Line("problem", failure.message, failure.hint)
        yield Line("columns", ", ".join(f"{each.name} {each.type}" for each in relation.columns))
        return
    yield from _choices(layout, given, mapping)
    rows = list(user_tables.rows(selects.sample(layout, _SAMPLE)))
    encrypted = any(payload.key_id((row["content"] or "").strip('"')) for row in rows)
    found = Counter(_role(layout, row) for row in rows)
    unmapped = [value for value in found if value not in layout.roles]
    for value, count in found.most_common(_LISTED_ROLES):
        meaning = "has no mapping" if value in unmapped else layout.roles[value] or "is skipped"
        yield Line("role value", shown(value), f"{meaning} ({count} of {len(rows)} rows sampled)")
    if len(found) > _LISTED_ROLES:
        yield Line("problem", f"{len(found)} distinct roles", "role_column may be the wrong one.")
        unmapped = []
    yield _call(layout, mapping, rows, [each for each in unmapped if each is not None], encrypted)
    yield _index(layout)


def _suggest(relation: Relation, given: Mapping) -> Mapping:
    """Fill in what a load would insist on being told."""
    if given.layout is not None:
        return given
    if given.role_column is None:
        for name in detection.fitting_presets(relation):
            if _reads_well(resolve(relation, given._replace(layout=name))):
                return given._replace(layout=name)
    return given._replace(
        role_column=given.role_column or detection.guess_role(relation),
        session_column=given.session_column or detection.guess_session(relation),
    )


def _reads_well(layout: Layout) -> bool:
    turns = []
    for row in list(user_tables.rows(selects.sample(layout, _SAMPLE_FOR_PRESETS))):
        try:
            turns.append(layout.turn(row["role"], row["content"], None))
        except Failure as failure:
            if failure.code.startswith("CM"):
                return failure.code == UNDECRYPTABLE and layout.field is not None
            return False
    return not turns or any(turn and turn[1] for turn in turns)


def _choices(layout: Layout, given: Mapping, mapping: Mapping) -> Iterator[Line]:
    def why(argument: str) -> str | None:
        if getattr(mapping, argument) != getattr(given, argument):
            return "it fits the table" if argument == "layout" else "guessed from its name"
        return layout.reasons.get(argument)

    if mapping.layout:
        yield Line("layout", mapping.layout, why("layout"))
    session = layout.session.name if layout.session else None
    yield Line("session_column", session, why("session_column") or "the table is one conversation")
    ties = layout.serial.name if layout.serial else "system, user, assistant"
    ties = "" if layout.serial == layout.order else f"; ties fall to {ties}"
    yield Line("order_column", layout.order.name, f"{why('order_column')}{ties}")
    for name, column, path in (
        ("role_column", layout.role, layout.role_path),
        ("content_column", layout.content, layout.content_path),
    ):
        yield Line(name, " → ".join([column.name, *path]), why(name))


def _role(layout: Layout, row: Row) -> str | None:
    try:
        value, _ = layout.role_value(row["role"], row["content"], None)
    except Failure:
        return "(unreadable)"
    return value and value.strip().lower()


def _call(
    layout: Layout, mapping: Mapping, rows: list[Row], unmapped: list[str], encrypted: bool
) -> Line:
    notes = []
    values: dict[str, Any] = mapping._asdict()
    # A long value is no role, and may be a message.
    if guesses := {each: _likely(layout, each) for each in unmapped if each in shown(each)}:
        given = jsontext.parse(mapping.role_map or "{}", "role_map")
        values["role_map"] = jsontext.storable(jsontext.dump({**guesses, **given}))
        notes.append("Check role_map: it is a guess, and null skips those rows.")
    if layout.session:
        sessions = (row["session"] for row in rows if row["session"])
        values["session_id"] = next(sessions, "<session id>")
    if encrypted or mapping.field:
        values.update(user_id="<user id>", field=layout.field or "<field>")
        notes.append("The content is encrypted: fill in user_id and field.")
    named = [f"{name} => {_constant(value)}" for name, value in values.items() if value is not None]
    call = (
        f"SELECT * FROM memory_load_mapped({', '.join([literal(layout.relation.name), *named])});"
    )
    return Line("call", call, " ".join(notes) or None)


def _likely(layout: Layout, value: str) -> str | None:
    if value in ("true", "false"):
        about_user = any(word in layout.role.name.lower() for word in ("user", *_LIKELY["user"]))
        return "user" if (value == "true") == about_user else "assistant"
    return next((role for role, values in _LIKELY.items() if value in values), None)


def _constant(value: str | tuple[str, ...]) -> str:
    if isinstance(value, str):
        return literal(value)
    return f"ARRAY[{', '.join(map(literal, value))}]" if value else "'{}'"


def _index(layout: Layout) -> Line:
    columns = ", ".join(quote(each.name) for each in (layout.session, layout.order) if each)
    if not layout.relation.stored:
        return Line("index", None, f"the table behind it should have one on ({columns})")
    if selects.has_index(layout):
        return Line("index", None, f"one on ({columns}) exists")
    statement = f"CREATE INDEX ON {layout.relation.name} ({columns});"
    return Line("index", statement, "without it, a load reads more rows than it returns")
