"""A user's rights: all that a bucket holds of them, exported or erased."""

import json

from chat_memory.core import arguments, jsontext, limits
from chat_memory.core.buckets import embedding
from chat_memory.core.buckets.tables import PlainRow, Table
from chat_memory.store import db
from chat_memory.store.buckets.bucket import Bucket, with_rights_on
from chat_memory.store.buckets.opening import open_bucket
from chat_memory.store.keys import tombstones

_JSON_COLUMNS = ("data", "embedding", "metadata", "state")


def export_user(bucket: str | None, user_id: str | None) -> str:
    opened, user = (
        open_bucket(bucket, "read", user_id=user_id),
        arguments.identifier(user_id, "user_id"),
    )
    size = sum(_size(opened, table, user) for table in opened.content_tables)
    limits.check_result(size, "Page through it with memory_fetch.")
    tables = {table.kind: _export(opened, table, user) for table in opened.content_tables}
    return jsontext.dump({"bucket": opened.name, "user_id": user, **tables})


def _size(bucket: Bucket, table: Table, user: str) -> int:
    query = f"SELECT sum({table.plain_size}) FROM {bucket.table(table)} WHERE user_id = $1"
    return int(with_rights_on(table, lambda: db.value(query, user)) or 0)


def _export(bucket: Bucket, table: Table, user: str) -> list[PlainRow]:
    query = f"""SELECT to_json(whole) AS row FROM {bucket.table(table)} AS whole
                WHERE user_id = $1 ORDER BY {table.order}"""
    stored = with_rights_on(table, lambda: db.query(query, user))
    rows = bucket.open(table, [json.loads(each["row"]) for each in stored])
    for row in rows:
        del row["encrypted"]
        row.pop("former_users", None)
        for name in _JSON_COLUMNS:
            if isinstance(row.get(name), str):
                row[name] = json.loads(row[name])
        for plain, sealed in table.embeddings.items():
            if packed := row.pop(sealed, None):
                numbers = list(embedding.unpack(packed))
                row[plain] = json.loads(db.value("SELECT to_json($1::float4[])", numbers))
    return rows


def forget_user(bucket: str | None, user_id: str | None, confirm: bool | None) -> int:
    opened, user = (
        open_bucket(bucket, "write", user_id=user_id),
        arguments.identifier(user_id, "user_id"),
    )
    arguments.confirmed(confirm)
    return tombstones.forget(opened, user)
