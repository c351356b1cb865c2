"""A chat's record: its owner and its metadata. Take the chat's lock before changing one."""

from chat_memory.core.buckets.tables import CHATS, PlainRow, Row
from chat_memory.store import db, doors
from chat_memory.store.buckets import inserts, tenancy
from chat_memory.store.buckets.bucket import Bucket
from chat_memory.store.chats import owners
from chat_memory.store.checkpoints import entries

_REPLACE = """ON CONFLICT (chat_id) DO UPDATE
    SET metadata = excluded.metadata, encrypted = excluded.encrypted,
        created_at = CASE WHEN kept.metadata IS NULL THEN excluded.created_at
                          ELSE kept.created_at END
    WHERE kept.user_id = excluded.user_id"""


def read(bucket: Bucket, chat_id: str) -> PlainRow | None:
    query = f"SELECT * FROM {bucket.table(CHATS)} WHERE chat_id = $1"
    rows = tenancy.allowed(bucket, doors.as_owner(lambda: db.stored_rows(query, chat_id)))
    return next(iter(bucket.open(CHATS, rows)), None)


def find(bucket: Bucket, where: str, *values: object) -> list[Row]:
    """Without the metadata, so no key is needed. `named` tells if there is any."""
    if not bucket.has(CHATS):
        return []
    query = f"""SELECT chat_id, user_id, metadata IS NOT NULL AS named, created_at,
                       extract(epoch FROM created_at) AS epoch
                FROM {bucket.table(CHATS)} WHERE {where}"""
    return tenancy.allowed(bucket, doors.as_owner(lambda: db.query(query, *values)))


def write(bucket: Bucket, chat_id: str, user_id: str, metadata: str) -> None:
    row = PlainRow({"chat_id": chat_id, "user_id": user_id, "metadata": metadata})
    doors.as_owner(lambda: inserts.insert(bucket, CHATS, [row], _REPLACE))


def keep_owner(bucket: Bucket, chat_id: str, newcomer: str | None = None) -> None:
    """Write down the owner, whom the chat's messages may not tell. A new chat is `newcomer`'s."""
    if bucket.has(CHATS) and not owners.recorded(bucket, chat_id):
        statement = f"""INSERT INTO {bucket.table(CHATS)} (chat_id, user_id, encrypted)
                        VALUES ($1, $2, true) ON CONFLICT DO NOTHING"""
        if owner := owners.unrecorded(bucket, chat_id) or newcomer:
            doors.as_owner(lambda: db.change(statement, chat_id, owner))


def drop_metadata(bucket: Bucket, chat_id: str) -> None:
    statement = f"""UPDATE {bucket.table(CHATS)} SET metadata = NULL, encrypted = true
                    WHERE chat_id = $1"""
    if find(bucket, "chat_id = $1", chat_id):
        doors.as_owner(lambda: db.change(statement, chat_id))


def remove(bucket: Bucket, chat_ids: list[str]) -> None:
    """With their checkpoints. A chat that has any always has a record."""
    among = "chat_id = ANY ($1::text[])"
    if found := tenancy.allowed(bucket, find(bucket, among, chat_ids), tenancy.DELETE):
        statement = f"DELETE FROM {bucket.table(CHATS)} WHERE {among}"
        allowed = [row["chat_id"] for row in found]
        doors.as_owner(lambda: db.change(statement, allowed))
        entries.drop_threads(bucket, allowed)
