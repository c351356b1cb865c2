"""The far side of `db.as_owner` and `db.read_only`."""

from chat_memory.store import db


def run_pending(door: str) -> None:
    db.run_pending(door)
