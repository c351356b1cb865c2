"""Messages as lines of text."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

_LINE_BREAK = "\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]"


class Include(NamedTuple):
    id: bool
    chat_id: bool
    user_id: bool
    time: bool
    role: bool
    message: bool


def render(rows: Iterable[Mapping[str, Any]], include: Include) -> str:
    """One entry a row. Further lines are indented, so no message can pose as another entry."""
    return "\n".join(re.sub(_LINE_BREAK, "\n  ", _entry(row, include)) for row in rows)


def _entry(row: Mapping[str, Any], include: Include) -> str:
    words = []
    if include.id:
        words.append(f"(#{row['id']})")
    if include.chat_id:
        words.append(f"[Chat: {row['chat_id']}]")
    if include.user_id:
        words.append(f"[User: {row['user_id']}]")
    if include.time:
        words.append(re.sub(r"(\d+)-(\d+)-(\d+) (\d+:\d+).*", r"\3.\2.\1 \4", row["created_at"]))
    if include.role:
        words.append(row["role"].capitalize() + (":" if include.message else ""))
    if include.message:
        words.append(row["message"])
    return " ".join(words)
