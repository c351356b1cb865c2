"""Destroying users' stored keys, with all that lies under them."""

from collections.abc import Sequence

from chat_memory.core import jsontext
from chat_memory.core.buckets.tables import KEYS, TOMBSTONES, Row
from chat_memory.core.keys.keyring import EXTERNAL
from chat_memory.store import db, doors
from chat_memory.store.buckets.bucket import Bucket
from chat_memory.store.keys import stored
from chat_memory.store.messages import eraser


class _KeyAppeared(Exception):
    """A key was committed meanwhile. It cannot be locked after a chat, so all starts again."""


def forget(bucket: Bucket, user_id: str) -> int:
    """Gives the number of rows deleted. The keys go first, which waits for writers under way."""
    if not bucket.has(KEYS):
        return eraser.erase(bucket, [user_id])
    if bucket.stores_keys:  # an older snapshot would miss rows, and leave them without their key
        db.require_read_committed()
    while True:
        try:
            with db.all_or_nothing():
                destroyed = _destroy(bucket, "user_id = $1", user_id)
                count = eraser.erase(bucket, [user_id])
                if _keys_of(bucket, [user_id]):
                    raise _KeyAppeared
        except _KeyAppeared:
            continue
        key_ids = [row["id"] for row in destroyed]
        if not key_ids and count and bucket.stores_keys:  # backups hold those rows all the same
            key_ids = [stored.new_id()]
        known = [each for each in bucket.ring.check_values if not each.startswith(EXTERNAL)]
        _bury(bucket, [{"id": key_id, "roots": known} for key_id in key_ids])
        return count


def apply(bucket: Bucket, tombstones: Sequence[Row]) -> tuple[int, int]:
    """Forget here who was forgotten later or elsewhere. Gives the users and rows deleted."""
    destroyed = _destroy(bucket, "id = ANY ($1::text[])", [each["id"] for each in tombstones])
    users = sorted({row["user_id"] for row in destroyed})
    count = eraser.erase(bucket, users, spared_keys=_keys_of(bucket, users)) if users else 0
    _bury(bucket, tombstones)
    return len(users), count


def roots(bucket: Bucket) -> set[str]:
    """The root keys that tombstones name, which a restored database may never have known."""
    if not bucket.has(TOMBSTONES):
        return set()
    query = f"SELECT DISTINCT unnest(roots) AS root FROM {bucket.table(TOMBSTONES)}"
    return {row["root"] for row in db.query(query)}


def _destroy(bucket: Bucket, where: str, value: object) -> list[Row]:
    table = bucket.table(KEYS)
    statement = f"""
        DELETE FROM {table} WHERE id = ANY (ARRAY(
            SELECT id FROM {table} WHERE {where} ORDER BY id FOR UPDATE))
        RETURNING id, user_id"""
    return doors.as_owner(lambda: db.query(statement, value))


def _keys_of(bucket: Bucket, user_ids: list[str]) -> list[str]:
    query = f"SELECT id FROM {bucket.table(KEYS)} WHERE user_id = ANY ($1::text[])"
    return [row["id"] for row in doors.as_owner(lambda: db.query(query, user_ids))]


def _bury(bucket: Bucket, tombstones: Sequence[Row]) -> None:
    table = bucket.table(TOMBSTONES)
    statement = f"""
        INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, $1::json)
        ON CONFLICT DO NOTHING"""
    if tombstones:
        doors.as_owner(lambda: db.change(statement, jsontext.dump(tombstones)))
