"""Sealing new rows and inserting them, in one statement."""

from collections.abc import Sequence
from functools import lru_cache

from chat_memory.core.buckets.tables import PlainRow, Table
from chat_memory.store import db
from chat_memory.store.buckets.bucket import Bucket


@lru_cache(maxsize=256)
def _statement(name: str, columns: tuple[str, ...], types: tuple[str, ...], many: bool) -> str:
    marks = ", ".join(f"${n}::{kind}{'[]' * many}" for n, kind in enumerate(types, 1))
    rows = f"SELECT * FROM unnest({marks})" if many else f"VALUES ({marks})"
    return f"INSERT INTO {name} AS kept ({', '.join(columns)}) {rows}"


def insert(bucket: Bucket, table: Table, rows: Sequence[PlainRow], on_conflict: str = "") -> int:
    """Gives how many were written. All rows have the same columns; a rival row is `kept`."""
    stored = [bucket.seal(table, row) for row in rows]
    columns, many = tuple(stored[0]), len(stored) > 1
    types = tuple([table.columns[column].type for column in columns])
    values = [[row[each] for row in stored] if many else stored[0][each] for each in columns]
    return db.change(
        f"{_statement(bucket.table(table), columns, types, many)} {on_conflict}", *values
    )


def new_id(bucket: Bucket, table: Table) -> int:
    """Ids are drawn before the INSERT, since a row's ciphertext is bound to its id."""
    return int(db.value("SELECT nextval($1::regclass)", bucket.sequence(table)))
