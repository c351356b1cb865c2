"""Listing a user's chats when they are long, against when they are short."""

import json
from collections.abc import Iterator

from bench.measure import Result, compare
from bench.stage import Stage, turns

_CHATS = 100


def _fill(stage: Stage, bucket: str, total: int) -> None:
    """Each chat has a title, metadata and one real message. The rest are copies, never opened."""
    stage.run("SELECT memory_create_bucket(%s)", bucket)
    stage.run(
        """SELECT memory_set_chat(%s, 'chat' || n, 'u', 'A title', '{"pinned": true}'),
                  memory_append(%s, 'chat' || n, 'u', %s)
           FROM generate_series(1, %s) AS n""",
        bucket, bucket, json.dumps(turns(1)), _CHATS,
    )  # fmt: skip
    stage.run(
        f"""INSERT INTO conversation_{bucket} (chat_id, user_id, message, role, encrypted)
            SELECT chat_id, user_id, message, role, true
            FROM generate_series(2, %s), conversation_{bucket}""",
        total // _CHATS,
    )
    stage.run(f"VACUUM ANALYZE conversation_{bucket}")


def listing(stage: Stage) -> Iterator[Result]:
    total = stage.scaled(200_000)
    _fill(stage, "long_chats", total)
    _fill(stage, "short_chats", 1000)
    for function in ("memory_list_chats", "memory_chats"):
        long, short = (
            stage.prepared(f"SELECT * FROM {function}(%s, 'u')", 20, bucket)
            for bucket in ("long_chats", "short_chats")
        )
        work = f"`{function}`, 20 of {_CHATS} chats with {total:,} messages"
        yield compare(work, long, "1,000 messages", short, stage.scaled(200))
