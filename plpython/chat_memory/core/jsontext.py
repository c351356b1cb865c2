"""JSON and text on their way to and from PostgreSQL, which holds no NUL or lone surrogate."""

import json
import re
from json.encoder import encode_basestring, encode_basestring_ascii
from typing import Any

from chat_memory.core import limits
from chat_memory.core.errors import BAD_ARGUMENT, TOO_LARGE, Failure

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def parse(text: str, what: str) -> Any:
    try:
        value = json.loads(text.removeprefix("\ufeff"))
    except RecursionError:
        raise _too_deep(what) from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Failure(BAD_ARGUMENT, f"{what} is not valid JSON: {error.msg} ({where})") from None
    except ValueError:
        raise Failure(BAD_ARGUMENT, f"{what} holds a number with too many digits") from None
    if text.count("[") + text.count("{") > limits.JSON_DEPTH:
        _check_depth(value, what)
    return value


def _check_depth(value: Any, what: str) -> None:
    level = [value]
    for _ in range(limits.JSON_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, (dict, list))
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise _too_deep(what)


def _too_deep(what: str) -> Failure:
    return Failure(TOO_LARGE, f"{what} is nested more than {limits.JSON_DEPTH} deep")


def dump(value: Any) -> str:
    """Compact JSON in which NUL and lone surrogates are escapes."""
    try:
        text = _encode(value)
    except ValueError:
        raise Failure(BAD_ARGUMENT, "JSON cannot hold NaN or an infinite number") from None
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def string(text: str) -> str:
    """Like `dump`, but quicker, for text that came from the database."""
    return encode_basestring_ascii(text) if text.isascii() else encode_basestring(text)


def storable(text: str) -> str:
    """The text with U+FFFD for each NUL and lone surrogate."""
    try:
        text.encode()
    except UnicodeEncodeError:
        text = re.sub("[\ud800-\udfff]", "\ufffd", text)
    return text.replace("\0", "\ufffd")
