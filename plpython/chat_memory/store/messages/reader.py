"""The one read path for messages."""

from functools import lru_cache

from chat_memory.core import limits
from chat_memory.core.buckets.tables import MESSAGES, PlainRow
from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.store import db
from chat_memory.store.buckets.bucket import Bucket
from chat_memory.store.messages.selection import Position, Selection

_COLUMNS = ", ".join(
    each for each in (*MESSAGES.needed_to_open, "created_at") if each not in MESSAGES.sealed
)


@lru_cache(maxsize=256)
def _select(rows: str, row_bytes: int) -> str:
    """A row that may be larger than `row_bytes` comes without its message."""
    half = row_bytes // 2
    return f"""
        SELECT {_COLUMNS},
               CASE WHEN octet_length(message) > {half} OR octet_length(data) > {half}
                    THEN NULL ELSE message END AS message,
               CASE WHEN octet_length(data) <= {half} THEN data END AS data
        {rows}"""


def read(bucket: Bucket, selection: Selection, limit: int, oldest: bool = False) -> list[PlainRow]:
    """The newest matches, newest first, or the oldest, oldest first.

    If every row keeps to its share of the largest result, one query does. Otherwise the
    rows are measured before any of the large ones is loaded.
    """
    wanted = (selection.oldest if oldest else selection.newest)(bucket.table(), limit)
    rows = db.stored_rows(_select(wanted, limits.RESULT_BYTES // limit), *selection.values)
    if None in [row["message"] for row in rows]:
        sizes = f"SELECT {MESSAGES.plain_size} AS size {wanted}"
        total = db.value(f"SELECT sum(size) FROM ({sizes}) AS sizes", *selection.values)
        limits.check_result(total or 0)
        rows = db.stored_rows(_select(wanted, 8 * limits.RESULT_BYTES), *selection.values)
    return bucket.open(MESSAGES, rows)


def position(bucket: Bucket, selection: Selection, row_id: int, argument: str) -> Position:
    one = selection.among([row_id])
    created_at = db.value(f"SELECT created_at FROM {bucket.table()} WHERE {one.where}", *one.values)
    if created_at is None:
        raise no_such_message(argument, row_id)
    return Position(created_at, row_id)


def no_such_message(argument: str, row_id: int) -> Failure:
    return Failure(
        BAD_ARGUMENT,
        f"{argument}: there is no message {row_id} here",
        "It was deleted, or belongs to another chat.",
    )
