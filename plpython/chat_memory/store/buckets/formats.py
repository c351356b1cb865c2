"""Raising a bucket to the newest format. Run this as the extension's owner."""

from chat_memory.core.buckets.tables import FACTS, FORMAT, TABLES
from chat_memory.store import db
from chat_memory.store.buckets import schema
from chat_memory.store.buckets.bucket import Bucket


def upgrade(old: Bucket) -> Bucket:
    """Add what the bucket lacks. No stored row is rewritten, so the locks are short."""
    bucket = Bucket(old.name, old.schema, old.encryption, old.ring, FORMAT, old.user_keys)
    for table in TABLES:
        if not schema.exists(bucket.table(table)):
            schema.create_table(bucket, table)
            continue
        if not old.has(table):  # as on a subscriber, which is upgraded before its publisher
            schema.require_superusers(bucket.table(table))
        for name, column in table.columns.items():
            if column.since > old.format:
                added = f"{name} {column.definition}"
                db.execute(f"ALTER TABLE {bucket.table(table)} ADD IF NOT EXISTS {added}")
    add_embeddings(bucket)
    schema.set_mode(bucket, bucket.encryption)
    db.change(
        "UPDATE chat_memory.buckets SET format = $2::int4 WHERE bucket = $1", bucket.name, FORMAT
    )
    return bucket


def add_embeddings(bucket: Bucket) -> None:
    """In format 1, the first fact added the column. One of the type vector(n) stays as it is."""
    column = FACTS.columns["embedding"]
    db.execute(f"ALTER TABLE {bucket.table(FACTS)} ADD IF NOT EXISTS embedding {column.definition}")
    schema.keep_embeddings_inline(bucket)
