"""Retiring a root key, once nothing in this database can still need it. For superusers."""

from chat_memory.core.errors import BAD_ARGUMENT, NOT_SET_UP, Failure
from chat_memory.core.keys.keyring import KeyRing
from chat_memory.store import db, transactions
from chat_memory.store.buckets import sweep
from chat_memory.store.buckets.bucket import Bucket, every_bucket
from chat_memory.store.keys import key_state

# Set until the transaction ends: other transactions do not know of the new key yet.
_JUST_ACTIVATED = "chat_memory.just_activated"


def note_activation() -> None:
    db.query("SELECT set_config($1, 'on', true)", _JUST_ACTIVATED)


def retire(ring: KeyRing, key_id: str) -> None:
    """Call `key_state.lock_state` first."""
    if db.value("SELECT current_setting($1, true)", _JUST_ACTIVATED) or not transactions.outlast(
        transactions.with_older_settings()
    ):
        raise Failure(
            NOT_SET_UP,
            f'an open transaction may still write under key "{key_id}"',
            "Commit the new key's activation, let older transactions end, and try again.",
        )
    buckets = every_bucket(ring)
    for bucket in buckets:
        if sweep.needs_key(bucket, key_id):
            raise Failure(
                BAD_ARGUMENT,
                f'bucket "{bucket.name}" still needs key "{key_id}"',
                f"First run: {sweep.steps(bucket)}",
            )
    if key := ring.unlocked.get(key_id) or ring.from_file().get(key_id):
        key_state.register(key_id, key)
    key_state.retire(key_id)
    _warn_of_backups(buckets, key_id, ring.active_id)
    db.notice(
        f'Once no table of your own and no other database needs key "{key_id}", remove its secret '
        "from the key file and from every copy of that."
    )


def _warn_of_backups(buckets: list[Bucket], key_id: str, active_id: str | None) -> None:
    for bucket in buckets:
        lost = f'Without key "{key_id}", older backups of bucket "{bucket.name}" open for nobody'
        exported = "SELECT exported_under FROM chat_memory.buckets WHERE bucket = $1"
        if bucket.stores_keys and db.value(exported, bucket.name) != active_id:
            db.warning(
                f"{lost}, as no export was taken since the rotation. "
                f"Keep the result of: SELECT memory_export_user_keys('{bucket.name}');"
            )
        elif not bucket.stores_keys and bucket.encryption != "off":
            db.warning(f"{lost}, as it does not store user keys. Take a new backup first.")
