"""What the names of a table's other columns suggest. It is told to the user, and never applied."""

from typing import Any

from chat_memory.core.mapped.detection import named
from chat_memory.core.mapped.layout import Layout
from chat_memory.core.mapped.relation import TIMES, Column

_USER = r"(user|owner|resource)id"
_SCOPE = r"(app|(chat|work)?flow|tenant|workspace)(id|name)"
_HIDDEN = r"(is)?(private|internal|hidden|deleted|error|partial)"
_PARENT = r"parent(message)?id|parentmessage"


def _unused(layout: Layout) -> list[Column]:
    used = {layout.session, layout.role, layout.content, *(each.column for each in layout.where)}
    return [column for column in layout.relation.columns if column not in used]


def users(layout: Layout) -> list[Column]:
    return named(layout.relation.columns, _USER)


def scopes(layout: Layout) -> list[Column]:
    """Columns under each of whose values a session id may name another chat."""
    if layout.session is None:
        return []
    key, unused = layout.relation.primary_key, _unused(layout)
    keyed = [column for column in unused if {column.name, layout.session.name} <= set(key)]
    return named(unused, _SCOPE) + named(keyed, _USER)


def shared_sessions(columns: list[Column]) -> str:
    names = " and ".join(column.name for column in columns)
    return f"the same session id occurs under several values of {names}, and is read as one chat"


def branches(layout: Layout) -> list[Column]:
    return [] if layout.preset else named(_unused(layout), _PARENT)


def unwanted(layout: Layout) -> dict[str, Any]:
    """`where_equals` that leaves out notes, errors and deleted rows."""
    unused = _unused(layout)
    flags = [column for column in named(unused, _HIDDEN) if column.type == "bool"]
    times = [column for column in named(unused, "deleted(at|on)") if column.type in TIMES]
    return {column.name: {"not": [True]} for column in flags} | {each.name: None for each in times}
