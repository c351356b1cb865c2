"""The table of checkpoints. A row is one entry of a checkpoint:

''                      the checkpoint itself, with its small values
value/<n>               a larger value, which later checkpoints refer to while it is unchanged
write/<task>/<place>    a pending write
"""

from collections.abc import Iterable
from typing import NamedTuple

from chat_memory.core import jsontext, limits
from chat_memory.core.buckets.tables import CHECKPOINTS, PlainRow, Row, StoredRow
from chat_memory.core.messages.neutral import Json
from chat_memory.store import db, doors
from chat_memory.store.buckets import inserts, tenancy
from chat_memory.store.buckets.bucket import Bucket

HEAD, VALUE, WRITE = "", "value/", "write/"
# A message's idempotency key is this and its own id. Its position there counts its edits.
MESSAGE_KEY = "checkpoint:"
_KEEP = "ON CONFLICT DO NOTHING"
_REPLACE = """ON CONFLICT (chat_id, namespace, checkpoint_id, entry) DO UPDATE SET
    user_id = excluded.user_id, state = excluded.state, quotes = excluded.quotes,
    encrypted = excluded.encrypted"""


class Address(NamedTuple):
    chat_id: str
    namespace: str
    checkpoint_id: str


class Entry(NamedTuple):
    name: str
    state: Json
    quotes: bool = False


def write(
    bucket: Bucket, at: Address, user_id: str, entries: Iterable[Entry], *, replace: bool
) -> None:
    rows = []
    for name, state, quotes in entries:
        text = jsontext.dump(state)
        limits.check_text(text, limits.MESSAGE_BYTES, "a value of the state")
        rows.append(
            PlainRow(
                {**at._asdict(), "entry": name, "user_id": user_id, "state": text, "quotes": quotes}
            )
        )
    if rows:
        doors.as_owner(
            lambda: inserts.insert(bucket, CHECKPOINTS, rows, _REPLACE if replace else _KEEP)
        )


def find(bucket: Bucket, rest: str, *values: object) -> list[Row]:
    """The entries that `rest`, which follows WHERE, selects. Their `state` is parsed."""
    query = f"SELECT * FROM {bucket.table(CHECKPOINTS)} WHERE {rest}"
    return opened(bucket, doors.as_owner(lambda: db.stored_rows(query, *values)))


def opened(bucket: Bucket, rows: list[StoredRow]) -> list[Row]:
    """Those that the caller may see."""
    visible = bucket.open(CHECKPOINTS, tenancy.allowed(bucket, rows))
    return [{**row, "state": jsontext.load(row["state"])} for row in visible]


def one(bucket: Bucket, at: Address, name: str) -> Json | None:
    where = "chat_id = $1 AND namespace = $2 AND checkpoint_id = $3 AND entry = $4"
    return next(
        (
            row["state"]
            for row in find(bucket, where, at.chat_id, at.namespace, at.checkpoint_id, name)
        ),
        None,
    )


def threads(bucket: Bucket, chat_ids: list[str]) -> set[str]:
    """Those of the chats that have checkpoints."""
    found = bucket.private(
        CHECKPOINTS,
        """SELECT id FROM unnest($1::text[]) AS id
           WHERE (SELECT true FROM {} WHERE chat_id = id LIMIT 1)""",
        chat_ids,
    )
    return {row["id"] for row in found}


def threads_of(bucket: Bucket, user_id: str) -> set[str]:
    found = bucket.private(
        CHECKPOINTS, "SELECT DISTINCT chat_id FROM {} WHERE user_id = $1", user_id
    )
    return {row["chat_id"] for row in found}


def drop_threads(bucket: Bucket, chat_ids: list[str]) -> int:
    found = bucket.private(
        CHECKPOINTS,
        """WITH gone AS (DELETE FROM {} WHERE chat_id = ANY ($1::text[]) RETURNING 1)
           SELECT count(*) FROM gone""",
        chat_ids,
    )
    return sum(row["count"] for row in found)


def drop_quotes(bucket: Bucket, chat_id: str, time: str) -> None:
    """For deleted messages, the last of that time. What the newest checkpoint needs stays.

    A write may reach the server a little after the message that it repeats.
    """
    bucket.private(
        CHECKPOINTS,
        """DELETE FROM {0} WHERE chat_id = $1 AND quotes
           AND created_at <= $2::timestamptz + interval '1 minute' AND checkpoint_id COLLATE "C" < (
               SELECT max(checkpoint_id COLLATE "C") FROM {0}
               WHERE chat_id = $1 AND namespace = '' AND entry = '')""",
        chat_id,
        time,
    )


def drop_checkpoints(
    bucket: Bucket, chat_id: str, namespace: str, checkpoint_ids: list[str]
) -> int:
    """Their values stay while another checkpoint refers to them. Take the chat's lock first."""
    thread = "chat_id = $1 AND namespace = $2"
    gone = bucket.private(
        CHECKPOINTS,
        f"""DELETE FROM {{}} WHERE {thread} AND checkpoint_id = ANY ($3::text[])
            AND NOT entry ^@ '{VALUE}' RETURNING entry""",
        chat_id,
        namespace,
        checkpoint_ids,
    )
    query = f"SELECT * FROM {bucket.table(CHECKPOINTS)} WHERE {thread} AND entry = ''"

    def in_use() -> set[str]:
        heads = (
            bucket.open(CHECKPOINTS, [StoredRow(row)])
            for row in db.stream(query, chat_id, namespace)
        )
        channels = (
            each for (head,) in heads for each in jsontext.load(head["state"])["channels"].values()
        )
        return {" ".join(each["at"]) for each in channels if "at" in each}

    bucket.private(
        CHECKPOINTS,
        f"""DELETE FROM {{}} WHERE {thread} AND entry ^@ '{VALUE}'
            AND (checkpoint_id || ' ' || entry IN (SELECT unnest($3::text[]))) IS NOT TRUE""",
        chat_id,
        namespace,
        list(doors.as_owner(in_use)),
    )
    return sum(row["entry"] == HEAD for row in gone)
