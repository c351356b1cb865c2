"""Summaries and titles, and a user's list of chats."""

from chat_memory.core import arguments, limits
from chat_memory.core.buckets.tables import SUMMARIES, PlainRow, Row
from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.store import db
from chat_memory.store.buckets import inserts
from chat_memory.store.buckets.bucket import Bucket, open_bucket
from chat_memory.store.messages import reader, selection, summaries
from chat_memory.store.messages.selection import Selection

KINDS = ("thread", "conversation", "title")
_UNLESS_IT_COVERS_LESS = """
    ON CONFLICT (chat_id, kind) DO UPDATE SET
        user_id = excluded.user_id, summary = excluded.summary,
        through_id = excluded.through_id, through_at = excluded.through_at,
        encrypted = excluded.encrypted, updated_at = excluded.updated_at
    WHERE (kept.through_at, kept.through_id) <= (excluded.through_at, excluded.through_id)"""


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
    through = _lock_message(opened, chat, through_id)
    row = {
        "chat_id": chat_id,
        "kind": chosen,
        "user_id": _owner(opened, chat),
        "summary": text,
        "through_id": through["id"],
        "through_at": through["created_at"],
        "updated_at": db.value("SELECT clock_timestamp()"),
    }
    return bool(inserts.insert(opened, SUMMARIES, [PlainRow(row)], _UNLESS_IT_COVERS_LESS))


def _lock_message(bucket: Bucket, chat: Selection, row_id: int | None) -> Row:
    """The lock makes a racing delete wait, so that it finds this summary and removes it."""
    wanted = chat if row_id is None else chat.among([row_id])
    newest = wanted.newest(bucket.table(), 1)
    for row in db.query(f"SELECT id, created_at {newest} FOR KEY SHARE", *wanted.values):
        return row
    if row_id is None:
        raise Failure(BAD_ARGUMENT, "the chat has no message to summarize")
    raise reader.no_such_message("through_id", row_id)


def _owner(bucket: Bucket, chat: Selection) -> str:
    """The user of the chat's first message. Once stored it stays, as that message may go."""
    first = chat.oldest(bucket.table(), 1)
    owner: str = db.value(
        f"SELECT user_id FROM {bucket.table(SUMMARIES)} WHERE {chat.where} LIMIT 1", *chat.values
    ) or db.value(f"SELECT user_id {first}", *chat.values)
    return owner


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
