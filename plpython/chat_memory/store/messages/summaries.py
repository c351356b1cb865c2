"""Reading a bucket's summaries."""

from chat_memory.core.buckets.tables import SUMMARIES, PlainRow
from chat_memory.store import db
from chat_memory.store.buckets.bucket import Bucket


def read(bucket: Bucket, chat_id: str, kind: str, user_id: str | None = None) -> PlainRow | None:
    """The decrypted summary, if the caller may see it and, given a user, it is that user's."""
    rows = db.stored_rows(
        f"""SELECT * FROM {bucket.table(SUMMARIES)} WHERE chat_id = $1 AND kind = $2""",
        chat_id,
        kind,
    )
    if not rows or user_id not in (None, rows[0]["user_id"]) or bucket.unguarded(SUMMARIES):
        return None
    return bucket.open(SUMMARIES, rows)[0]
