"""A user's rights: all that a bucket holds of them, exported or erased."""

import json

from chat_memory.core import arguments, jsontext, limits
from chat_memory.core.buckets.tables import TABLES, PlainRow, Table
from chat_memory.store import db
from chat_memory.store.buckets.bucket import Bucket, open_bucket
from chat_memory.store.messages import eraser

_JSON_COLUMNS = ("data", "embedding")


def export_user(bucket: str | None, user_id: str | None) -> str:
    opened, user = open_bucket(bucket, "read"), arguments.identifier(user_id, "user_id")
    sizes = [
        db.value(f"SELECT sum({t.plain_size}) FROM {opened.table(t)} WHERE user_id = $1", user)
        for t in TABLES
    ]
    limits.check_result(sum(size or 0 for size in sizes), "Page through it with memory_fetch.")
    tables = {table.kind: _export(opened, table, user) for table in TABLES}
    return jsontext.dump({"bucket": opened.name, "user_id": user, **tables})


def _export(bucket: Bucket, table: Table, user: str) -> list[PlainRow]:
    stored = db.query(
        f"""SELECT to_json(whole) AS row FROM {bucket.table(table)} AS whole
            WHERE user_id = $1 ORDER BY {table.order}""",
        user,
    )
    rows = bucket.open(table, [json.loads(each["row"]) for each in stored])
    for row in rows:
        del row["encrypted"]
        row.pop("former_users", None)
        row.update(
            {
                name: json.loads(row[name])
                for name in _JSON_COLUMNS
                if isinstance(row.get(name), str)
            }
        )
    return rows


def forget_user(bucket: str | None, user_id: str | None, confirm: bool | None) -> int:
    opened, user = open_bucket(bucket, "write"), arguments.identifier(user_id, "user_id")
    arguments.confirmed(confirm)
    return eraser.erase(opened, user) + sum(
        db.change(f"DELETE FROM {opened.table(table)} WHERE user_id = $1", user)
        for table in TABLES[1:]
    )
