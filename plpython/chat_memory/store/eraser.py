"""Deleting messages, and the summaries that must go with them. No key is needed."""

from chat_memory.core.tables import SUMMARIES, Row
from chat_memory.store import db, reader
from chat_memory.store.bucket import Bucket
from chat_memory.store.selection import Selection


def _delete(bucket: Bucket, selection: Selection) -> list[Row]:
    """For each chat: how many rows went, and a position that none of them precedes."""
    return db.query(
        f"""WITH gone AS (
                DELETE FROM {bucket.table()} WHERE {selection.where}
                RETURNING chat_id, created_at, id)
            SELECT chat_id, count(*) AS count, min(created_at) AS created_at, min(id) AS id
            FROM gone GROUP BY chat_id""",
        *selection.values,
    )


def _drop_summaries_of_empty_chats(bucket: Bucket, chats: list[Row]) -> None:
    summaries = bucket.table(SUMMARIES)
    summarized = db.query(
        f"SELECT DISTINCT chat_id FROM {summaries} WHERE chat_id = ANY ($1::text[])",
        [chat["chat_id"] for chat in chats],
    )
    for chat in summarized:
        newest = reader.source(bucket.table(), "chat_id = $1", 1, oldest=False)
        if not db.query(f"SELECT id {newest}", chat["chat_id"]):
            drop_summaries(bucket, [chat["chat_id"]])


def drop_summaries(bucket: Bucket, chat_ids: list[str]) -> int:
    return db.change(
        f"DELETE FROM {bucket.table(SUMMARIES)} WHERE chat_id = ANY ($1::text[])", chat_ids
    )


def trim(bucket: Bucket, selection: Selection) -> int:
    """Delete old messages. A summary outlives them, unless its chat is left empty."""
    chats = _delete(bucket, selection)
    if chats:
        _drop_summaries_of_empty_chats(bucket, chats)
    return sum(chat["count"] for chat in chats)


def retract(bucket: Bucket, selection: Selection) -> int:
    """Delete messages of one chat that should not have been, and the summaries covering them."""
    chats = _delete(bucket, selection)
    for chat in chats:
        db.change(
            f"""DELETE FROM {bucket.table(SUMMARIES)} WHERE chat_id = $1
                AND (through_at, through_id) >= ($2::timestamptz, $3::int8)""",
            chat["chat_id"],
            chat["created_at"],
            chat["id"],
        )
        _drop_summaries_of_empty_chats(bucket, chats)
    return sum(chat["count"] for chat in chats)


def erase(bucket: Bucket, selection: Selection) -> int:
    """Delete messages and every summary of their chats; counts both."""
    chats = _delete(bucket, selection)
    summaries = drop_summaries(bucket, [chat["chat_id"] for chat in chats])
    return summaries + sum(int(chat["count"]) for chat in chats)
