"""Running work with the owner's rights, or read-only, by way of a SQL function."""

from collections.abc import Callable
from typing import TypeVar

from chat_memory.core.errors import NOT_ALLOWED, Failure
from chat_memory.store import db, predecessor

T = TypeVar("T")

_pending: dict[str, Callable[[], None]] = {}


def as_owner(work: Callable[[], T]) -> T:
    """Run `work` with the rights of the extension's owner. Check the caller's rights first.

    A definer function cannot tell who called it. So the checks run outside, as the real
    caller, and the work is handed over in Python's memory, which no SQL can reach.
    """
    return _through("as_owner", work)


def read_as_owner(work: Callable[[], T]) -> T:
    """Like `as_owner`, for work that only reads, and must see what the caller's query sees."""
    return _through("read_as_owner", work)


def with_own_settings(work: Callable[[], T]) -> T:
    """Run `work`, which only reads, from a function that has no SET clause of its own."""
    return _through("with_own_settings", work)


def read_only(work: Callable[[], T]) -> T:
    """Run `work` in a read-only subtransaction that is always rolled back."""
    return _through("read_only", work)


def _through(door: str, work: Callable[[], T]) -> T:
    results: list[T] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)
            raise

    _pending[door] = run
    try:
        db.query(f"SELECT chat_memory.{door}()")
    except Failure:
        if errors:
            raise errors.pop() from None
        raise
    finally:
        _pending.pop(door, None)
    return results[0]


def run_pending(door: str) -> None:
    work = _pending.pop(door, None) or predecessor.take_pending(door)
    if work is None:
        raise Failure(NOT_ALLOWED, "this function is internal to chat_memory")
    work()
