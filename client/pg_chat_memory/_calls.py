"""A call of one SQL function, as a statement with bound parameters."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from psycopg import sql
from psycopg.adapt import PyFormat, Transformer

from pg_chat_memory._arguments import DEFAULT
from pg_chat_memory.errors import InvalidArgument

_PROCEDURES = ("import", "reencrypt", "upgrade")


def to_json(value: object, default: Callable[[object], str] | None = None) -> str:
    """JSON in which NUL and lone surrogates travel as escapes."""
    text = (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=default)
    )
    return text.encode(errors="backslashreplace").decode()


def fits_text(text: str) -> bool:
    """Whether PostgreSQL's text can hold it."""
    try:
        return b"\0" not in text.encode()
    except UnicodeEncodeError:
        return False


def _as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict):
        return to_json(value)
    return bytes(Transformer().get_dumper(value, PyFormat.TEXT).dump(value) or b"").decode()


def _texts(values: Iterable[object]) -> list[str | None]:
    if isinstance(values, str):
        raise InvalidArgument("a path, ids or params must be a list, not one string")
    return list(map(_as_text, values))


def _id(value: object) -> str:
    if not isinstance(value, (str, int, UUID)):
        raise InvalidArgument(
            f"an id must be text, an integer or a UUID, not {type(value).__name__}"
        )
    return str(value)


def _array(numbers: Iterable[float]) -> str:
    return "{" + ",".join(map(repr, map(float, numbers))) + "}"


# Text is sent untyped, and so takes the type of the argument.
_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(("chat_id", "user_id", "session_id", "thread_id", "idempotency_key"), _id),
    **dict.fromkeys(("messages", "metadata", "role_map", "keys"), to_json),
    "where_equals": lambda value: to_json(value, str),
    **dict.fromkeys(("params", "role_path", "content_path", "ids"), _texts),
    "embedding": _array,
}


class Call(NamedTuple):
    statement: bytes
    values: list[object]
    is_procedure: bool


def call(schema: str | None, function: str, arguments: Mapping[str, Any]) -> Call:
    names, values = [], []
    for name, value in arguments.items():
        if value is DEFAULT:
            continue
        if value is not None and name in _CONVERSIONS:
            value = _CONVERSIONS[name](value)
        elif isinstance(value, (int, float)):
            value = str(value).removesuffix(".0")
        if isinstance(value, str) and not fits_text(value):
            raise InvalidArgument(
                f"{name} holds NUL or half a surrogate pair, as only messages may"
            )
        names.append(name)
        values.append(value)
    return Call(_statement(schema, function, tuple(names)), values, function in _PROCEDURES)


@lru_cache(maxsize=256)
def _statement(schema: str | None, function: str, names: tuple[str, ...]) -> bytes:
    path = (*([schema] if schema else []), f"memory_{function}")
    arguments = [
        sql.SQL("{} => ${}").format(sql.Identifier(name), sql.SQL(str(number)))
        for number, name in enumerate(names, 1)
    ]
    form = sql.SQL("CALL {}({})" if function in _PROCEDURES else "SELECT * FROM {}({})")
    return form.format(sql.Identifier(*path), sql.SQL(", ").join(arguments)).as_bytes()
