"""Long-term memory: a user's facts, found by the cosine similarity of their embeddings."""

from operator import itemgetter
from typing import Any, NamedTuple

from chat_memory.core import arguments, limits
from chat_memory.core.embedding import Embedding, parse
from chat_memory.core.errors import BAD_ARGUMENT, NOT_SET_UP, Failure
from chat_memory.core.tables import FACTS, Row
from chat_memory.store import db, selection, writer
from chat_memory.store.bucket import Bucket, open_bucket

_COLUMNS = "id, user_id, fact, created_at, encrypted"


class _Facts(NamedTuple):
    bucket: Bucket
    table: str
    user_id: str
    # The schema of pgvector, and the size of the bucket's embeddings if it has had any.
    pgvector: str
    dimensions: int | None


def _open(bucket: str | None, access: str, user_id: str | None) -> _Facts:
    opened = open_bucket(bucket, access)
    user, table = arguments.identifier(user_id, "user_id"), opened.table(FACTS)
    rows = db.query(
        """SELECT extnamespace::regnamespace AS schema,
                  (SELECT atttypmod FROM pg_attribute
                   WHERE attrelid = $1::regclass AND attname = 'embedding') AS dimensions,
                  row_security_active($2) AS has_policy
           FROM pg_extension WHERE extname = 'vector'""",
        table,
        opened.table(),
    )
    if not rows:
        raise Failure(
            NOT_SET_UP,
            "long-term memory needs the extension pgvector",
            "Install it on the server and, as a superuser, run: CREATE EXTENSION vector;",
        )
    if rows[0]["has_policy"]:
        opened.require_guarded(FACTS)
    return _Facts(opened, table, user, rows[0]["schema"], rows[0]["dimensions"])


def _wrong_size(facts: _Facts, embedding: Embedding) -> Failure:
    return Failure(
        BAD_ARGUMENT,
        f"embedding has {embedding.dimensions} dimensions, but the facts of bucket "
        f'"{facts.bucket.name}" have {facts.dimensions}',
        "Use one embedding model for a bucket.",
    )


def _set_size(facts: _Facts, embedding: Embedding) -> None:
    """A bucket's first fact decides the size. The change fails if a racing call was first."""
    vector = f"{facts.pgvector}.vector({embedding.dimensions:d})"
    if facts.dimensions is None:
        db.execute(f"ALTER TABLE {facts.table} ADD IF NOT EXISTS embedding {vector}")
    elif db.query(f"SELECT 1 FROM {facts.table} LIMIT 1"):
        raise _wrong_size(facts, embedding)
    else:
        db.execute(f"ALTER TABLE {facts.table} ALTER embedding TYPE {vector}")
    # A recall reads every embedding of its user and few of the texts, so those move out first.
    db.execute(f"ALTER TABLE {facts.table} ALTER embedding SET STORAGE MAIN")


def remember(
    bucket: str | None,
    user_id: str | None,
    fact: str | None,
    array: str | None,
    fact_id: int | None,
) -> int:
    facts = _open(bucket, "write", user_id)
    text, embedding = arguments.text(fact, "fact"), parse(array)
    if facts.dimensions != embedding.dimensions:
        db.as_owner(lambda: _set_size(facts, embedding))
    row_id = writer.new_id(facts.bucket, FACTS) if fact_id is None else fact_id
    row = facts.bucket.seal(FACTS, {"id": row_id, "user_id": facts.user_id, "fact": text})
    vector = f"$5::text::{facts.pgvector}.vector"
    if fact_id is None:
        statement = f"""INSERT INTO {facts.table} (id, user_id, fact, encrypted, embedding)
                        VALUES ($1::int8, $2, $3, $4::bool, {vector})"""
    else:
        statement = f"""UPDATE {facts.table}
                        SET fact = $3, encrypted = $4::bool, embedding = {vector}
                        WHERE id = $1::int8 AND user_id = $2"""
    if not db.change(statement, *row.values(), embedding.vector):
        raise Failure(BAD_ARGUMENT, f"fact_id: this user has no fact {fact_id}")
    return row_id


def _read(facts: _Facts, query: str, *values: Any, limit: int | None = None) -> list[Row]:
    """Rows that may be too large together are read a few at a time."""
    few = limit is not None and limit * limits.MESSAGE_BYTES <= limits.RESULT_BYTES
    rows: list[Row] = []
    size = 0
    for row in (db.query if few else db.stream)(query, facts.user_id, *values):
        size += len(row["fact"]) * 3 // 4
        limits.check_result(size)
        rows.append(row)
    facts.bucket.open(FACTS, rows)
    return rows


def recall(
    bucket: str | None, user_id: str | None, array: str | None, max_facts: int | None
) -> list[tuple[Any, ...]]:
    facts, embedding = _open(bucket, "read", user_id), parse(array)
    limit = arguments.count(max_facts, "max_facts")
    if facts.dimensions != embedding.dimensions:
        # Before the first fact the table is left unlocked, as that fact will alter it.
        if facts.dimensions and db.query(f"SELECT 1 FROM {facts.table} LIMIT 1"):
            raise _wrong_size(facts, embedding)
        return []
    # Sorting by similarity, not distance, keeps any approximate index out: the search is exact.
    # The subquery has the text parsed once, not for each row.
    distance = (
        f"embedding OPERATOR({facts.pgvector}.<=>) (SELECT $2::text::{facts.pgvector}.vector)"
    )
    rows = _read(
        facts,
        f"""SELECT {_COLUMNS}, 1 - ({distance}) AS similarity FROM {facts.table}
            WHERE user_id = $1 ORDER BY similarity DESC NULLS LAST, id LIMIT {limit:d}""",
        embedding.vector,
        limit=limit,
    )
    return list(map(itemgetter("id", "fact", "similarity", "created_at"), rows))


def list_facts(bucket: str | None, user_id: str | None) -> list[Row]:
    facts = _open(bucket, "read", user_id)
    return _read(facts, f"SELECT {_COLUMNS} FROM {facts.table} WHERE user_id = $1 ORDER BY id")


def delete_facts(
    bucket: str | None, user_id: str | None, ids: list[int | None] | None, confirm: bool | None
) -> int:
    facts = _open(bucket, "write", user_id)
    wanted = selection.of_user(user_id).among(arguments.row_ids(ids))
    arguments.confirmed(confirm)
    return db.change(f"DELETE FROM {facts.table} WHERE {wanted.where}", *wanted.values)
