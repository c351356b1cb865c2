"""Finding the columns that a mapping leaves out. Each choice comes with its reason."""

import re
from collections.abc import Collection, Sequence

from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.core.mapped.presets import PRESETS
from chat_memory.core.mapped.relation import INTEGERS, TIMES, Column, Relation

_CREATED = r"(date|time)?(created?|creation|inserted)(at|on|date|time|timestamp|ts)?"
_SENT = r"(message|msg)?(timestamp|datetime|time|ts|date)|(sent|posted|received)(at|on)?"
_CHANGED = r"updat|delet|modif|edit|chang|expir|archiv|remov|^(read|seen)(at|on)?$"
_CONTENT = r"content|message|text|body"
_ROLE = r"role|sender|senderrole|sendertype|speaker|author|authorrole|messagetype|type|is(bot|user)"
_ID = r"(?i:(^|[\W_])(id|uuid))$|[a-z]I[dD]$"
_SESSION = r"(session|chat|conversation|thread)(id|key|uuid)?"


def _plain(column: Column) -> str:
    return re.sub(r"[\W_]", "", column.name.lower())


def _named(columns: Sequence[Column], pattern: str) -> list[Column]:
    return [column for column in columns if re.fullmatch(pattern, _plain(column))]


def _first(
    relation: Relation, argument: str, *options: tuple[Sequence[Column], str]
) -> tuple[Column, str]:
    """The first option that has a candidate; it must have only one."""
    for candidates, reason in options:
        if len(candidates) == 1:
            return candidates[0], reason
        if candidates:
            names = ", ".join(column.name for column in candidates)
            raise Failure(
                BAD_ARGUMENT,
                f"{argument} is ambiguous for {relation.name}: it could be {names}",
                f"Pass {argument}.",
            )
    raise Failure(BAD_ARGUMENT, f"found no {argument} in {relation.name}", f"Pass {argument}.")


def serial_key(relation: Relation) -> Column | None:
    """A column that counts up with each row. Views and foreign tables show no defaults."""
    integers = [column for column in relation.columns if column.type in INTEGERS]
    serials = [column for column in integers if column.serial]
    candidates = (
        [column for column in serials if column.name in relation.primary_key]
        or serials
        or [column for column in integers if (column.name,) == relation.primary_key]
        or ([] if relation.primary_key else _named(integers, "id"))
    )
    return candidates[0] if candidates else None


def _creation_times(relation: Relation) -> list[tuple[Sequence[Column], str]]:
    """Times, and numbers that count from 1970, whose names say when a message was written."""
    times = [column for column in relation.columns if column.type in TIMES]
    numbers = [column for column in relation.columns if column.category == "N"]
    reason = "its name says that it is the creation time"
    return [
        (_named(times, _CREATED), reason),
        (_named(_steady(times), ".*(creat|insert).*"), reason),
        (_named(numbers, f"{_CREATED}|timestamp"), reason),
        (_named(times, _SENT), "its name says that it is the time of the message"),
    ]


def _steady(columns: Sequence[Column]) -> list[Column]:
    return [
        each for each in columns if each.type in TIMES and not re.search(_CHANGED, _plain(each))
    ]


def creation_time(relation: Relation) -> Column | None:
    always_set = [column for column in _steady(relation.columns) if column.not_null]
    candidates = next((found for found, _ in _creation_times(relation) if found), always_set)
    return candidates[0] if len(candidates) == 1 else None


def order(relation: Relation) -> tuple[Column, str]:
    serial = serial_key(relation)
    texts = [column for column in relation.columns if column.is_text]
    return _first(
        relation,
        "order_column",
        *_creation_times(relation),
        ([serial] if serial else [], "it is the serial key, and there is no creation time"),
        (_named(texts, _CREATED), "its name says that it is the creation time"),
        (_steady(relation.columns), "it is the only time that is not one of change"),
        ([each for each in relation.columns if each.type in TIMES], "it is the only time"),
    )


def content(relation: Relation, used: Collection[str], in_json: bool) -> tuple[Column, str]:
    """With `in_json`, a path will reach into the column, which may hold the role too."""
    left = [
        column
        for column in relation.columns
        if column.name not in used and column.name not in relation.primary_key
    ]
    texts = [column for column in left if column.is_text]
    documents = [column for column in left if column.is_json]
    return _first(
        relation,
        "content_column",
        (documents if in_json and len(documents) == 1 else [], "it is the only JSON column left"),
        (_named(texts, _CONTENT), "its name says so"),
        (_named(documents, _CONTENT), "its name says so"),
        ([each for each in texts if not re.search(_ID, each.name)], "it is the only text left"),
        (documents, "it is the only JSON column left"),
    )


def guess_role(relation: Relation) -> str | None:
    candidates = _named(relation.columns, "role") or _named(relation.columns, _ROLE)
    return candidates[0].name if candidates else None


def guess_session(relation: Relation) -> str | None:
    candidates = _named(relation.columns, _SESSION)
    return candidates[0].name if len(candidates) == 1 else None


def fitting_presets(relation: Relation) -> list[str]:
    """The presets whose columns the table has. Only its rows tell some of them apart."""
    return [
        name
        for name, preset in PRESETS.items()
        if all(map(relation.find, (preset.session, preset.role, preset.content)))
        and any(map(relation.find, preset.order))
        and all(relation.find(column) for column, _ in preset.where)
        and (relation.column(preset.content).is_json or not (preset.langchain or preset.field))
    ]
