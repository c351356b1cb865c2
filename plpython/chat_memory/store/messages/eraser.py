"""Deleting messages, and the summaries that must go with them. No key is needed.

Each way first finds its chats, then takes their locks, and then deletes only in those.
"""

from collections.abc import Sequence
from typing import NamedTuple

from chat_memory.core import planner
from chat_memory.core.buckets.tables import MESSAGES, SUMMARIES, Row, Table
from chat_memory.core.keys import payload
from chat_memory.store import db
from chat_memory.store.buckets.bucket import Bucket, with_rights_on
from chat_memory.store.chats import owners, records
from chat_memory.store.checkpoints import entries
from chat_memory.store.messages import locks, summaries
from chat_memory.store.messages.selection import Position, Selection, of_chat, of_user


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
                RETURNING chat_id, user_id, created_at, id, idempotency_key)
            SELECT chat_id, count(*) AS count, array_agg(DISTINCT user_id) AS users,
                   min(created_at) AS created_at, min(id) AS id,
                   max(created_at) FILTER (WHERE idempotency_key ^@ '{entries.MESSAGE_KEY}')
                   AS quoted_at
            FROM gone GROUP BY chat_id""",
        *selection.values,
    )


def _drop_summaries(bucket: Bucket, chat_ids: list[str], where: str = "true") -> int:
    return db.change(
        f"DELETE FROM {bucket.table(SUMMARIES)} WHERE chat_id = ANY ($1::text[]) AND {where}",
        chat_ids,
    )


def _clear_empty(bucket: Bucket, locked: list[str]) -> list[str]:
    """Give the chats that now have no message. Of those, only title and record are left."""
    newest = f"SELECT id {Selection('chat_id = $1').newest(bucket.table(), 1)}"
    empty = [chat_id for chat_id in locked if not db.query(newest, chat_id)]
    if empty:
        _drop_summaries(bucket, empty, "kind <> 'title'")
        locks.remove(bucket, empty)
    return empty


def _drop_names(bucket: Bucket, chat_ids: list[str]) -> None:
    """Their titles and records, and any other summary."""
    if chat_ids:
        _drop_summaries(bucket, chat_ids)
        records.remove(bucket, chat_ids)


class _Removed(NamedTuple):
    messages: int
    empty_chats: list[str]


def _remove(
    bucket: Bucket, selection: Selection, locked: list[str], *, retracting: bool
) -> _Removed:
    if not locked:
        return _Removed(0, [])
    locks.take(bucket, locked, retracting=retracting)
    chats = _delete(bucket, selection, locked)
    for chat in chats:
        if retracting:
            summaries.drop_covering(bucket, chat["chat_id"], Position.of(chat))
        locks.add_former_users(bucket, chat["chat_id"], chat["users"])
        _note_former_users(bucket, chat)
        if chat["quoted_at"]:
            entries.drop_quotes(bucket, chat["chat_id"], chat["quoted_at"])
    return _Removed(sum(chat["count"] for chat in chats), _clear_empty(bucket, locked))


def _note_former_users(bucket: Bucket, gone: Row) -> None:
    db.change(
        f"""UPDATE {bucket.table(SUMMARIES)}
            SET former_users = ARRAY(SELECT DISTINCT unnest(former_users || $2::text[]))
            WHERE chat_id = $1 AND NOT $2 <@ (former_users || user_id)""",
        gone["chat_id"],
        gone["users"],
    )


def trim(bucket: Bucket, selection: Selection) -> int:
    """Delete old messages. Summaries outlive them, but a chat that is left empty is deleted.

    A thread keeps its checkpoints even then, and so its owner.
    """
    removed = _remove(bucket, selection, _chats(bucket, selection), retracting=False)
    threads = entries.threads(bucket, removed.empty_chats) if removed.empty_chats else set()
    _drop_names(bucket, [each for each in removed.empty_chats if each not in threads])
    for chat_id in threads:
        _drop_summaries(bucket, [chat_id])
        records.drop_metadata(bucket, chat_id)
    return removed.messages


def retract(bucket: Bucket, selection: Selection) -> int:
    """Delete messages of one chat that should not have been, and the summaries covering them."""
    return _remove(bucket, selection, _chats(bucket, selection), retracting=True).messages


def hold_off(bucket: Bucket, chat: Selection) -> None:
    """Delete no message, and keep others from deleting in the chat until the transaction ends."""
    if locked := _chats(bucket, chat):
        owners = f"SELECT DISTINCT user_id FROM {bucket.table(SUMMARIES)} WHERE {chat.where}"
        locks.hold_keys(bucket, [row["user_id"] for row in db.query(owners, *chat.values)])
        locks.take(bucket, locked)
        _clear_empty(bucket, locked)


def retract_through_view(bucket: Bucket, chat_id: str, row_id: int, next_user: str) -> int:
    """A view clears a chat row by row, and may fill it again. So an emptied chat keeps its owner.

    That is not needed if it is `next_user`, whom the view would give new messages to anyway.
    """
    locks.take(bucket, [chat_id], retracting=True)
    records.keep_owner(bucket, chat_id)
    removed = _remove(bucket, of_chat(chat_id).among([row_id]), [chat_id], retracting=True)
    if removed.empty_chats and owners.recorded(bucket, chat_id) in (None, next_user):
        _drop_names(bucket, [chat_id])
    elif removed.empty_chats:
        _drop_summaries(bucket, [chat_id])
        records.drop_metadata(bucket, chat_id)
    return removed.messages


def clear(bucket: Bucket, chat_id: str) -> int:
    """Delete a chat, which may have a record or summaries but no message."""
    deleted = retract(bucket, of_chat(chat_id))
    summarized = f"SELECT 1 FROM {bucket.table(SUMMARIES)} WHERE chat_id = $1 LIMIT 1"
    if (
        deleted
        or records.find(bucket, "chat_id = $1", chat_id)
        or (not bucket.unguarded(SUMMARIES) and db.query(summarized, chat_id))
    ):
        locks.take(bucket, [chat_id], retracting=True)
        _drop_names(bucket, [chat_id])
        _clear_empty(bucket, [chat_id])
    return deleted


def _of_user(table: Table, user_id: str, spared_keys: Sequence[str]) -> Selection:
    if not spared_keys:
        return of_user(user_id)
    start = len(payload.STORED) + 1
    key = f"substr(coalesce({table.sealed[0]}, ''), {start}, {payload.STORED_ID_LENGTH})"
    return of_user(user_id).also(f"{key} <> ALL ({{}}::text[])", list(spared_keys))


def _chats_of(bucket: Bucket, user_id: str, messages: Selection) -> set[str]:
    """The messages come first: a trim that commits in between is then seen in what follows."""
    written = _chats(bucket, messages)
    summarized = db.query(
        f"""SELECT chat_id FROM {bucket.table(SUMMARIES)} WHERE former_users @> ARRAY[$1]
            UNION SELECT chat_id FROM {bucket.table(SUMMARIES)} WHERE user_id = $1""",
        user_id,
    )
    named = records.find(bucket, "user_id = $1", user_id)
    return {
        *written,
        *(row["chat_id"] for row in summarized + named),
        *locks.former_chats(bucket, user_id),
        *entries.threads_of(bucket, user_id),
    }


def erase(bucket: Bucket, user_ids: Sequence[str], spared_keys: Sequence[str] = ()) -> int:
    """Delete all of these users, and each of their chats' summaries and checkpoints. Counts rows.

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
    count += _drop_summaries(bucket, locked) + entries.drop_threads(bucket, locked)
    _clear_empty(bucket, locked)
    return count


def _delete_rows(bucket: Bucket, table: Table, rows: Selection) -> int:
    statement = f"DELETE FROM {bucket.table(table)} WHERE {rows.where}"
    return with_rights_on(table, lambda: db.change(statement, *rows.values))
