"""Deleting messages, and the summaries that must go with them. No key is needed."""

from chat_memory.core.buckets.tables import SUMMARIES, Row
from chat_memory.store import db
from chat_memory.store.buckets.bucket import Bucket
from chat_memory.store.messages.selection import Selection, of_chat, of_user


def _delete(bucket: Bucket, selection: Selection) -> list[Row]:
    """For each chat: how many rows went, whose, and a position that none of them precedes."""
    return db.query(
        f"""WITH gone AS (
                DELETE FROM {bucket.table()} WHERE {selection.where}
                RETURNING chat_id, user_id, created_at, id)
            SELECT chat_id, count(*) AS count, array_agg(DISTINCT user_id) AS users,
                   min(created_at) AS created_at, min(id) AS id
            FROM gone GROUP BY chat_id""",
        *selection.values,
    )


def _drop_summaries(bucket: Bucket, chat_ids: list[str]) -> int:
    return db.change(
        f"DELETE FROM {bucket.table(SUMMARIES)} WHERE chat_id = ANY ($1::text[])", chat_ids
    )


def _still_summarized(bucket: Bucket, chats: list[Row]) -> list[Row]:
    """Drop the summaries of the chats that are now empty, and give the others that have one.

    The lock makes the second of two deletes that empty a chat together see the first.
    """
    by_id = {chat["chat_id"]: chat for chat in chats}
    locked = db.query(
        f"""SELECT chat_id FROM {bucket.table(SUMMARIES)} WHERE chat_id = ANY ($1::text[])
            ORDER BY chat_id, kind FOR UPDATE""",
        list(by_id),
    )
    newest, left = Selection("chat_id = $1").newest(bucket.table(), 1), []
    for chat_id in {row["chat_id"] for row in locked}:
        if db.query(f"SELECT id {newest}", chat_id):
            left.append(by_id[chat_id])
        else:
            _drop_summaries(bucket, [chat_id])
    return left


def trim(bucket: Bucket, selection: Selection) -> int:
    """Delete old messages. A summary outlives them, unless its chat is left empty."""
    chats = _delete(bucket, selection)
    for chat in _still_summarized(bucket, chats):
        db.change(
            f"""UPDATE {bucket.table(SUMMARIES)}
                SET former_users = ARRAY(SELECT DISTINCT unnest(former_users || $2::text[]))
                WHERE chat_id = $1 AND NOT $2 <@ (former_users || user_id)""",
            chat["chat_id"],
            chat["users"],
        )
    return sum(chat["count"] for chat in chats)


def retract(bucket: Bucket, selection: Selection) -> int:
    """Delete messages of one chat that should not have been, and the summaries covering them."""
    chats = _delete(bucket, selection)
    for chat in _still_summarized(bucket, chats):
        db.change(
            f"""DELETE FROM {bucket.table(SUMMARIES)} WHERE chat_id = $1
                AND (through_at, through_id) >= ($2::timestamptz, $3::int8)""",
            chat["chat_id"],
            chat["created_at"],
            chat["id"],
        )
    return sum(chat["count"] for chat in chats)


def clear(bucket: Bucket, chat_id: str) -> int:
    """Delete a chat. Its summaries go even if plain SQL has taken its messages."""
    deleted = retract(bucket, of_chat(chat_id))
    if not deleted and not bucket.unguarded(SUMMARIES):
        _drop_summaries(bucket, [chat_id])
    return deleted


def erase(bucket: Bucket, user_id: str) -> int:
    """Delete a user's messages, and the summaries of each chat they wrote in; counts both."""
    chats = _delete(bucket, of_user(user_id))
    trimmed = db.query(
        f"SELECT chat_id FROM {bucket.table(SUMMARIES)} WHERE former_users @> ARRAY[$1]", user_id
    )
    summaries = _drop_summaries(bucket, [chat["chat_id"] for chat in chats + trimmed])
    return summaries + sum(int(chat["count"]) for chat in chats)
