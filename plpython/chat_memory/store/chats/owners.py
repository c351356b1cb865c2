"""Who owns a chat."""

from chat_memory.core.buckets.tables import CHATS, SUMMARIES
from chat_memory.store import db, doors
from chat_memory.store.buckets.bucket import Bucket
from chat_memory.store.messages.selection import Selection


def recorded(bucket: Bucket, chat_id: str) -> str | None:
    if not bucket.has(CHATS):
        return None
    query = f"SELECT user_id FROM {bucket.table(CHATS)} WHERE chat_id = $1"
    owner: str | None = doors.read_as_owner(lambda: db.value(query, chat_id))
    return owner


def unrecorded(bucket: Bucket, chat_id: str) -> str | None:
    """The user of the first message. A summary remembers that, as the message may go."""
    summary = f"SELECT user_id FROM {bucket.table(SUMMARIES)} WHERE chat_id = $1 LIMIT 1"
    first = f"SELECT user_id {Selection('chat_id = $1').oldest(bucket.table(), 1)}"
    owner: str | None = db.value(summary, chat_id) or db.value(first, chat_id)
    return owner


def of(bucket: Bucket, chat_id: str) -> str | None:
    """None for a chat that does not exist yet."""
    return recorded(bucket, chat_id) or unrecorded(bucket, chat_id)
