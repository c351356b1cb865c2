"""Finding other open transactions, and waiting for them without holding anybody up."""

import time

from chat_memory.store import db, doors

_WAIT_SECONDS = 2


def holding(condition: str, *values: object) -> list[str]:
    """The other transactions of this database that meet a condition.

    It may use the columns of pg_locks and pg_stat_activity; a prepared one has only the first.
    """

    def find() -> list[str]:
        db.query("SELECT pg_stat_clear_snapshot()")
        rows = db.query(
            f"""SELECT DISTINCT virtualtransaction
                FROM pg_locks LEFT JOIN pg_stat_activity USING (pid)
                WHERE coalesce(database, datid)
                      = (SELECT oid FROM pg_database WHERE datname = current_database())
                  AND pid IS DISTINCT FROM pg_backend_pid() AND ({condition})""",
            *values,
        )
        return [row["virtualtransaction"] for row in rows]

    return doors.as_owner(find)


def with_older_settings() -> list[str]:
    """Those that have read the settings of keys and buckets, or could still see old ones."""
    return holding(
        """relation = 'chat_memory.key_settings'::regclass
           OR backend_type = 'client backend' AND backend_xmin IS NOT NULL"""
    )


def outlast(others: list[str]) -> bool:
    """Wait a short while for them to end. False if one is still open."""
    deadline = time.monotonic() + _WAIT_SECONDS
    still_open = "SELECT 1 FROM pg_locks WHERE virtualtransaction = ANY ($1::text[]) LIMIT 1"
    while others and db.query(still_open, others):
        if time.monotonic() > deadline:
            return False
        db.query("SELECT pg_sleep(0.01)")
    return True
