"""Raising a bucket to the newest format. Run this as the extension's owner."""

import re

from chat_memory.core import limits
from chat_memory.core.buckets.tables import FACTS, FORMAT, LIST_INDEX, MESSAGES, TABLES
from chat_memory.store import db
from chat_memory.store.buckets import privileges, schema
from chat_memory.store.buckets.bucket import Bucket

# Building the index holds up writers, for about a second at this size.
_INDEXED_AT_ONCE = 128 * limits.MIB
# How a view of 0.1.0 reads a row: by bucket, layout, chat id, time and id.
_ROW_BY_ROW = r"chat_memory\.view_message\(([^,]+), ([^,]+), ([^,]+), [^,]+, ([^,)]+)\)"


def upgrade(old: Bucket) -> Bucket:
    """Add what the bucket lacks. No stored row is rewritten, so the locks are short."""
    bucket = Bucket(old.name, old.schema, old.encryption, old.ring, FORMAT, old.user_keys)
    for table in TABLES:
        if not schema.exists(bucket.table(table)):
            schema.create_table(bucket, table)
            continue
        if not old.has(table):  # as on a subscriber, which is upgraded before its publisher
            schema.require_superusers(bucket.table(table))
        if table is FACTS:  # before newer columns, so that their order is that of a new bucket
            _add_embedding_column(bucket)
        for name, column in table.columns.items():
            if column.since > old.format:
                added = f"{name} {column.definition}"
                db.execute(f"ALTER TABLE {bucket.table(table)} ADD IF NOT EXISTS {added}")
    schema.keep_embeddings_inline(bucket)
    privileges.let_writers_edit(bucket)
    if db.value("SELECT pg_relation_size($1::regclass)", bucket.table()) <= _INDEXED_AT_ONCE:
        definition = schema.index_definition(bucket, MESSAGES, LIST_INDEX)
        db.execute(f"CREATE {definition.replace('INDEX', 'INDEX IF NOT EXISTS', 1)}")
    elif steps := index_steps(bucket):
        db.warning(f'Bucket "{bucket.name}" is large, so build its new index yourself: {steps}')
    schema.set_mode(bucket, bucket.encryption)
    for view in schema.views(bucket):
        _read_by_the_page(view)
    db.change(
        "UPDATE chat_memory.buckets SET format = $2::int4 WHERE bucket = $1", bucket.name, FORMAT
    )
    return bucket


def _read_by_the_page(view: str) -> None:
    """Only that call changes, since an operator may have added conditions, columns or options."""
    (now,) = db.query(
        """SELECT pg_get_viewdef(oid) AS query,
                  'WITH (' || array_to_string(reloptions, ', ') || ')' AS options
           FROM pg_class WHERE oid = $1::regclass""",
        view,
    )
    query = re.sub(_ROW_BY_ROW, lambda call: schema.view_message(*call.groups()), now["query"])
    if query != now["query"]:
        db.execute(f"CREATE OR REPLACE VIEW {view} {now['options'] or ''} AS {query}")


def index_steps(bucket: Bucket) -> str | None:
    """The statements that build the index for lists of chats beside writers, if it is missing."""
    if schema.has_index(bucket, MESSAGES, LIST_INDEX):
        return None
    name = schema.index_name(bucket, MESSAGES, LIST_INDEX)
    definition = schema.index_definition(bucket, MESSAGES, LIST_INDEX)
    broken = f"DROP INDEX CONCURRENTLY {name}; " if schema.exists(name) else ""
    return f"{broken}CREATE {definition.replace('INDEX', 'INDEX CONCURRENTLY', 1)};"


def add_embeddings(bucket: Bucket) -> None:
    _add_embedding_column(bucket)
    schema.keep_embeddings_inline(bucket)


def _add_embedding_column(bucket: Bucket) -> None:
    """In format 1, the first fact added the column. One of the type vector(n) stays as it is."""
    column = FACTS.columns["embedding"]
    db.execute(f"ALTER TABLE {bucket.table(FACTS)} ADD IF NOT EXISTS embedding {column.definition}")
