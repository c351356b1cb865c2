"""Summaries and titles, and a user's list of chats."""

from chat_memory.core import arguments, limits
from chat_memory.core.buckets.tables import SUMMARIES, PlainRow, Row
from chat_memory.store import db
from chat_memory.store.buckets.bucket import open_bucket
from chat_memory.store.messages import selection, summaries

KINDS = ("thread", "conversation", "title")


def set_summary(
    bucket: str | None,
    chat_id: str | None,
    summary: str | None,
    kind: str | None,
    through_id: int | None,
) -> bool:
    opened, chat = open_bucket(bucket, "write"), selection.of_chat(chat_id)
    text, chosen = arguments.text(summary, "summary"), arguments.choice(kind, "kind", KINDS)
    opened.require_guarded(SUMMARIES)
    return summaries.store(opened, chat, chosen, text, through_id)


def summary(bucket: str | None, chat_id: str | None, kind: str | None) -> list[PlainRow]:
    opened = open_bucket(bucket, "read")
    opened.require_guarded(SUMMARIES)
    row = summaries.read(
        opened, arguments.identifier(chat_id, "chat_id"), arguments.choice(kind, "kind", KINDS)
    )
    return [row] if row else []


def chats(
    bucket: str | None, user_id: str | None, max_chats: int | None, before: str | None
) -> list[Row]:
    opened = open_bucket(bucket, "read")
    rows = db.query(
        f"""SELECT chat_id, max(created_at) AS last_at FROM {opened.table()} WHERE user_id = $1
            GROUP BY chat_id HAVING $2::timestamptz IS NULL OR max(created_at) < $2
            ORDER BY last_at DESC FETCH FIRST ($3::int4) ROWS WITH TIES""",
        arguments.identifier(user_id, "user_id"),
        before,
        arguments.count(max_chats, "max_chats"),
    )
    size = 0
    for row in rows:
        title = summaries.read(opened, row["chat_id"], "title")
        row["title"] = title and title["summary"]
        size += limits.utf8_size(row["title"] or "")
        limits.check_result(size)
    return rows
