"""Raising a bucket to the newest format. Run this as the extension's owner."""

from chat_memory.core.buckets.tables import FACTS, FORMAT
from chat_memory.store import db
from chat_memory.store.buckets import schema
from chat_memory.store.buckets.bucket import Bucket


def upgrade(bucket: Bucket) -> None:
    """Add what the bucket lacks. No stored row is rewritten, so the locks are short."""
    schema.lock(bucket)
    add_embeddings(bucket)
    db.change(
        "UPDATE chat_memory.buckets SET format = $2::int4 WHERE bucket = $1", bucket.name, FORMAT
    )


def add_embeddings(bucket: Bucket) -> None:
    """In format 1, the first fact added the column. One of the type vector(n) stays as it is."""
    column = FACTS.columns["embedding"]
    db.execute(f"ALTER TABLE {bucket.table(FACTS)} ADD IF NOT EXISTS embedding {column.definition}")
    schema.keep_embeddings_inline(bucket)
