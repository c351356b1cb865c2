"""The door between the SQL functions and this package."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from chat_memory.core.errors import Failure
from chat_memory.store import db


@cache
def _function(name: str) -> Callable[..., Any]:
    module, function = name.split(".")
    found: Callable[..., Any] = getattr(
        __import__(f"chat_memory.api.{module}", fromlist=[function]), function
    )
    return found


def call(name: str, arguments: Sequence[Any]) -> Any:
    """Run the api function `module.function`. Only a `Failure`'s words reach the caller."""
    try:
        return _function(name)(*arguments)
    except Failure as failure:
        error = db.server_error(failure)
    except Exception as bug:
        error = db.server_error(_without_text(bug))
    raise error


def _without_text(bug: Exception) -> Failure:
    """Python's own exceptions quote the values that they choke on, so say only where."""
    from traceback import extract_tb

    frame = extract_tb(bug.__traceback__)[-1]
    return Failure(
        "38000",
        f"internal error: {type(bug).__name__} in {frame.name}, line {frame.lineno}",
        "This is a fault in chat_memory. Please report it.",
    )
