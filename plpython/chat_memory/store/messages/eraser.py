"""Deleting messages, and the summaries that must go with them. No key is needed.

Each way first finds its chats, then takes their locks, and then deletes only in those.
"""

from collections.abc import Sequence

from chat_memory.core import planner
from chat_memory.core.buckets.tables import MESSAGES, SUMMARIES, Row, Table
from chat_memory.core.keys import payload
from chat_memory.store import db
from chat_memory.store.buckets.bucket import Bucket, with_rights_on
from chat_memory.store.messages import locks
from chat_memory.store.messages.selection import Selection, of_chat, of_user


def _chats(bucket: Bucket, selection: Selection) -> list[str]:
    rows = f"FROM {bucket.table()} WHERE {selection.where}"
    query = (
        f"SELECT chat_id {rows} LIMIT 1" if selection.chat_id else f"SELECT DISTINCT chat_id {rows}"
    )
    return [row["chat_id"] for row in db.query(query, *selection.values)]


def _delete(bucket: Bucket, selection: Selection, locked: list[str]) -> list[Row]:
    """For each chat: how many rows went, whose, and a position that none of them precedes."""
    if not selection.chat_id:
        selection = selection.also(planner.hashed_among("chat_id"), locked)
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


def _clear_empty(bucket: Bucket, locked: list[str]) -> set[str]:
    """Remove what is left of the chats that now have no message, and give them."""
    newest = f"SELECT id {Selection('chat_id = $1').newest(bucket.table(), 1)}"
    empty = [chat_id for chat_id in locked if not db.query(newest, chat_id)]
    if empty:
        _drop_summaries(bucket, empty)
        locks.remove(bucket, empty)
    return set(empty)


def _remove(
    bucket: Bucket, selection: Selection, *, retracting: bool, locked: list[str] | None = None
) -> int:
    locked = locked or _chats(bucket, selection)
    if not locked:
        return 0
    locks.take(bucket, locked, retracting=retracting)
    chats = _delete(bucket, selection, locked)
    empty = _clear_empty(bucket, locked)
    for chat in chats:
        if chat["chat_id"] not in empty:
            locks.add_former_users(bucket, chat["chat_id"], chat["users"])
            (_drop_covering if retracting else _note_former_users)(bucket, chat)
    return sum(chat["count"] for chat in chats)


def _note_former_users(bucket: Bucket, gone: Row) -> None:
    db.change(
        f"""UPDATE {bucket.table(SUMMARIES)}
            SET former_users = ARRAY(SELECT DISTINCT unnest(former_users || $2::text[]))
            WHERE chat_id = $1 AND NOT $2 <@ (former_users || user_id)""",
        gone["chat_id"],
        gone["users"],
    )


def _drop_covering(bucket: Bucket, gone: Row) -> None:
    db.change(
        f"""DELETE FROM {bucket.table(SUMMARIES)} WHERE chat_id = $1
            AND (through_at, through_id) >= ($2::timestamptz, $3::int8)""",
        gone["chat_id"],
        gone["created_at"],
        gone["id"],
    )


def trim(bucket: Bucket, selection: Selection) -> int:
    """Delete old messages. A summary outlives them, unless its chat is left empty."""
    return _remove(bucket, selection, retracting=False)


def retract(bucket: Bucket, selection: Selection) -> int:
    """Delete messages of one chat that should not have been, and the summaries covering them."""
    return _remove(bucket, selection, retracting=True)


def hold_off(bucket: Bucket, chat: Selection) -> None:
    """Delete no message, and keep others from deleting in the chat until the transaction ends."""
    if locked := _chats(bucket, chat):
        owners = f"SELECT DISTINCT user_id FROM {bucket.table(SUMMARIES)} WHERE {chat.where}"
        locks.hold_keys(bucket, [row["user_id"] for row in db.query(owners, *chat.values)])
        locks.take(bucket, locked)
        _clear_empty(bucket, locked)


def retract_seen(bucket: Bucket, chat_id: str, row_id: int) -> int:
    """The same for one message that the caller has just read."""
    return _remove(bucket, of_chat(chat_id).among([row_id]), retracting=True, locked=[chat_id])


def clear(bucket: Bucket, chat_id: str) -> int:
    """Delete a chat. Its summaries go even if plain SQL has taken its messages."""
    deleted = retract(bucket, of_chat(chat_id))
    summarized = f"SELECT 1 FROM {bucket.table(SUMMARIES)} WHERE chat_id = $1 LIMIT 1"
    if not deleted and not bucket.unguarded(SUMMARIES) and db.query(summarized, chat_id):
        locks.take(bucket, [chat_id], retracting=True)
        _clear_empty(bucket, [chat_id])
    return deleted


def _of_user(table: Table, user_id: str, spared_keys: Sequence[str]) -> Selection:
    if not spared_keys:
        return of_user(user_id)
    start = len(payload.STORED) + 1
    key = f"substr({table.sealed[0]}, {start}, {payload.STORED_ID_LENGTH})"
    return of_user(user_id).also(f"{key} <> ALL ({{}}::text[])", list(spared_keys))


def _chats_of(bucket: Bucket, user_id: str, messages: Selection) -> set[str]:
    """The messages come first: a trim that commits in between is then seen in what follows."""
    written = _chats(bucket, messages)
    summarized = db.query(
        f"""SELECT chat_id FROM {bucket.table(SUMMARIES)} WHERE former_users @> ARRAY[$1]
            UNION SELECT chat_id FROM {bucket.table(SUMMARIES)} WHERE user_id = $1""",
        user_id,
    )
    return {*written, *(row["chat_id"] for row in summarized), *locks.former_chats(bucket, user_id)}


def erase(bucket: Bucket, user_ids: Sequence[str], spared_keys: Sequence[str] = ()) -> int:
    """Delete all of these users, and the summaries of each chat they wrote in; counts the rows.

    Rows under one of the stored keys `spared_keys` stay.
    """
    messages = {user: _of_user(MESSAGES, user, spared_keys) for user in user_ids}
    chats = {user: sorted(_chats_of(bucket, user, messages[user])) for user in user_ids}
    locked = sorted({chat_id for some in chats.values() for chat_id in some})
    locks.take(bucket, locked, retracting=True)
    count = 0
    for user in user_ids:
        count += sum(chat["count"] for chat in _delete(bucket, messages[user], chats[user]))
        locks.drop_former_user(bucket, chats[user], user)
        for table in bucket.content_tables:
            if table not in (MESSAGES, SUMMARIES):
                count += _delete_rows(bucket, table, _of_user(table, user, spared_keys))
    count += _drop_summaries(bucket, locked)
    _clear_empty(bucket, locked)
    return count


def _delete_rows(bucket: Bucket, table: Table, rows: Selection) -> int:
    statement = f"DELETE FROM {bucket.table(table)} WHERE {rows.where}"
    return with_rights_on(table, lambda: db.change(statement, *rows.values))
