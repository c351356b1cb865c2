"""Finding chats, at a cost that follows their number and not that of their messages."""

from collections.abc import Iterator

from chat_memory.core import planner
from chat_memory.core.buckets.tables import LIST_INDEX, MESSAGES, SUMMARIES, Row
from chat_memory.core.errors import Failure
from chat_memory.store import db
from chat_memory.store.buckets import schema
from chat_memory.store.buckets.bucket import Bucket
from chat_memory.store.chats import owners, records
from chat_memory.store.messages import summaries
from chat_memory.store.messages.selection import Selection

_NOT_SUPPORTED = "0A000"
_OF_CHAT = Selection("chat_id = $1")
_TIMES = "chat_id, last_at, extract(epoch FROM last_at) AS epoch"


def last_messages(bucket: Bucket, user_id: str | None, of_anybody: bool = False) -> list[Row]:
    """For each chat in which the user wrote (None: anybody), the time of their last message.

    With `of_anybody`, the time is that of the chat's last message. `epoch` is the same as a number.
    """
    table = bucket.table()
    of_user = f"user_id = $1 AND {planner.IN_A_LIST}"
    where, values = ("true", ()) if user_id is None else (of_user, (user_id,))
    if user_id is None or schema.has_index(bucket, MESSAGES, LIST_INDEX):
        newest = Selection("chat_id = found.chat_id").newest(table, 1)
        last = f"(SELECT created_at {newest})" if of_anybody and user_id else "created_at"
        try:
            return db.query(
                f"""{planner.last_of_each_chat(table, where)} SELECT {_TIMES}
                    FROM (SELECT chat_id, {last} AS last_at FROM found OFFSET 0) AS chats""",
                *values,
            )
        except Failure as failure:
            if failure.code != _NOT_SUPPORTED:  # Citus cannot recurse over shards
                raise
    if of_anybody and user_id:
        where = f"chat_id IN (SELECT chat_id FROM {table} WHERE {where})"
    return db.query(
        f"""SELECT {_TIMES} FROM (SELECT chat_id, max(created_at) AS last_at FROM {table}
                                  WHERE {where} GROUP BY chat_id) AS chats""",
        *values,
    )


def latest_first(bucket: Bucket, user_id: str | None, chat_id: str | None) -> list[Row]:
    """The chats that may be the user's, or the one chat, or all. Some may have another owner.

    A chat without messages counts from when it was named.
    """
    where, values = "true", []
    if chat_id is not None:
        where, values = "chat_id = $1", [chat_id]
    elif user_id is not None:
        where, values = "user_id = $1", [user_id]
    found: dict[str, Row] = {}
    if not bucket.unguarded(SUMMARIES):
        titled = f"""SELECT {_TIMES} FROM (
                         SELECT chat_id, updated_at AS last_at FROM {bucket.table(SUMMARIES)}
                         WHERE {where} AND kind = 'title') AS titles"""
        found.update((row["chat_id"], row) for row in db.query(titled, *values))
    for row in records.find(bucket, where, *values):
        if row["named"]:
            found[row["chat_id"]] = {**row, "last_at": row["created_at"]}
    written = [] if chat_id is not None else last_messages(bucket, user_id, of_anybody=True)
    newest = f"SELECT chat_id, created_at AS last_at {_OF_CHAT.newest(bucket.table(), 1)}"
    for unwritten in {*found, *filter(None, [chat_id])} - {row["chat_id"] for row in written}:
        written += db.query(f"SELECT {_TIMES} FROM ({newest}) AS newest", unwritten)
    found.update((row["chat_id"], row) for row in written)
    return in_order(list(found.values()))


def in_order(chats: list[Row]) -> list[Row]:
    return sorted(chats, key=lambda row: (-row["epoch"], row["chat_id"]))


def before(chats: list[Row], time: str | None) -> Iterator[Row]:
    limit = time and db.value("SELECT extract(epoch FROM $1::timestamptz)", time)
    return (row for row in chats if time is None or row["epoch"] < limit)


def owned(bucket: Bucket, found: Row) -> Row:
    """The chat with its owner, and its metadata as JSON."""
    record = records.read(bucket, found["chat_id"])
    owner = record["user_id"] if record else owners.unrecorded(bucket, found["chat_id"])
    named = record if record and record["metadata"] is not None else {}
    return {
        **found,
        "user_id": owner,
        "metadata": named.get("metadata", "{}"),
        "named_at": named.get("created_at"),
    }


def described(bucket: Bucket, chat: Row) -> Row:
    """The same with its title, and the time of its record or first message."""
    first = f"SELECT created_at {_OF_CHAT.oldest(bucket.table(), 1)}"
    created_at = db.value(
        "SELECT least($1::timestamptz, $2::timestamptz, $3::timestamptz)",
        db.value(first, chat["chat_id"]),
        chat["named_at"],
        chat["last_at"],
    )
    return {**chat, "title": summaries.title(bucket, chat["chat_id"]), "created_at": created_at}
