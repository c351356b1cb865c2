"""Walking every row of a bucket's table, and rewriting rows under the active key."""

from collections.abc import Sequence

from chat_memory.core import limits, planner
from chat_memory.core.buckets.tables import PlainRow, Row, StoredRow, Table
from chat_memory.core.keys import payload
from chat_memory.store import db
from chat_memory.store.buckets.bucket import Bucket


def outdated(bucket: Bucket, table: Table) -> str:
    """SQL that is true for a row with plaintext or with a value under another key."""
    prefix = payload.prefix(bucket.ring.active()[0])
    others = [f"NOT {planner.starts_with(column, prefix)}" for column in table.sealed]
    return f"(NOT encrypted OR {' OR '.join(others)})"


def _fingerprint(table: Table) -> str:
    return f"hashtextextended({table.sealed[0]}, encrypted::int4)"


def page(bucket: Bucket, table: Table, after: Row | None, size: int, where: str) -> list[StoredRow]:
    """The next stored rows in key order: at most `size`, and about one batch's bytes."""
    key = ", ".join(table.key)
    values = [after[column] for column in table.key] if after else []
    if after:
        marks = ", ".join(
            f"${n}::{table.columns[each].type}" for n, each in enumerate(table.key, 1)
        )
        where += f" AND ({key}) > ({marks})"
    columns = ", ".join(table.needed_to_open)
    return db.stored_rows(
        f"""SELECT {columns}, {_fingerprint(table)} AS fingerprint FROM (
                SELECT *, sum({table.size}) OVER (
                           ORDER BY {key} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
                       ) - ({table.size}) AS bytes_before
                FROM (SELECT {columns} FROM {bucket.table(table)} WHERE {where}
                      ORDER BY {key} {planner.constant_limit(size)}) AS next_rows) AS measured
            WHERE bytes_before < {limits.BATCH_BYTES} ORDER BY {key}""",
        *values,
    )


def rewrite(bucket: Bucket, table: Table, opened: Sequence[PlainRow]) -> int:
    """Store the rows under the active key. One that changed or went meanwhile is left alone."""
    if not opened:
        return 0
    same = (*table.key, *table.bound)
    types = {each: table.columns[each].type for each in (*same, *table.sealed)}
    types["fingerprint"] = "int8"
    stored = [bucket.seal(table, row) for row in opened]
    arrays = ", ".join(f"${n}::{kind}[]" for n, kind in enumerate(types.values(), 1))
    return db.change(
        f"""UPDATE {bucket.table(table)}
            SET encrypted = true, {", ".join(f"{each} = new_{each}" for each in table.sealed)}
            FROM unnest({arrays}) AS fresh ({", ".join(f"new_{each}" for each in types)})
            WHERE {" AND ".join(f"{each} = new_{each}" for each in same)}
              AND {_fingerprint(table)} = new_fingerprint""",
        *([row[column] for row in stored] for column in types),
    )
