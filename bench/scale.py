"""A long chat in a large bucket, against a short chat in a small one."""

import json
from collections.abc import Iterator

from bench.measure import Result, compare
from bench.stage import Stage, turns

_FETCHES = {
    "by chat": "chat_id => 'long'",
    "by user": "user_id => 'long'",
    "idle for a month": "chat_id => 'idle', max_age_hours => 0",
}


def _fill(stage: Stage, bucket: str, chat_length: int, total: int) -> None:
    """Two real chats. The rest, never read and newer, are copies of one encrypted row."""
    batch = json.dumps(turns(100))
    stage.run("SELECT memory_create_bucket(%s)", bucket)
    for chat in ("idle", "long"):
        append = """SELECT count(*) FROM generate_series(1, %s) AS n,
                    memory_append(%s, %s || left('', n), %s, %s)"""
        stage.run(append, max(chat_length // 100, 1), bucket, chat, chat, batch)
        if chat == "idle":
            stage.run(
                f"UPDATE conversation_{bucket} SET created_at = created_at - interval '30 days'"
            )
    stage.run(
        f"""INSERT INTO conversation_{bucket} (chat_id, user_id, message, role, encrypted)
            SELECT md5((n / 50)::text)::uuid, md5((n / 500)::text)::uuid, message, role, true
            FROM (SELECT * FROM conversation_{bucket} LIMIT 1) AS one,
                 generate_series(1, %s) AS n""",
        total - 2 * chat_length,
    )
    stage.run(f"VACUUM ANALYZE conversation_{bucket}")


def scale(stage: Stage) -> Iterator[Result]:
    length, total = stage.scaled(100_000), stage.scaled(5_000_000)
    _fill(stage, "large", length, total)
    _fill(stage, "small", 100, 1000)
    stage.run("CHECKPOINT")
    for how, filters in _FETCHES.items():
        large, small = (
            stage.prepared(
                f"SELECT * FROM memory_fetch(%s, {filters}, max_messages => 50)", 50, name
            )
            for name in ("large", "small")
        )
        work = f"50 of {length:,} in {total:,} rows, {how}"
        yield compare(work, large, "a small bucket", small, stage.scaled(2000))
    sizes = "SELECT pg_table_size(oid), pg_indexes_size(oid) FROM pg_class WHERE relname = %s"
    ((table, indexes),) = stage.run(sizes, "conversation_large")
    print(
        f"Size: {table / total:.0f} bytes a row in the table, and {indexes / total:.0f} in indexes."
    )
    stage.run("SELECT memory_drop_bucket('large', true)")
