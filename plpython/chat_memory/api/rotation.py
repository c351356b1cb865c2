"""Modes, re-encryption and verification."""

from chat_memory.core import arguments, jsontext, planner
from chat_memory.core.buckets.tables import MODES, TABLES, Row, StoredRow, Table
from chat_memory.core.errors import (
    BAD_ARGUMENT,
    LOCK_NOT_AVAILABLE,
    NOT_ALLOWED,
    UNDECRYPTABLE,
    Failure,
)
from chat_memory.core.keys import payload
from chat_memory.store import batches, db, doors
from chat_memory.store.buckets import schema, sweep
from chat_memory.store.buckets.bucket import Bucket, open_bucket

_LISTED_FAILURES = 1000


def set_encryption(bucket: str | None, encryption: str | None) -> None:
    opened = open_bucket(bucket, "admin")
    wanted = arguments.choice(encryption, "encryption", MODES)
    db.require_read_committed()
    if wanted != "off":
        opened.ring.active()

    if any(db.value("SELECT row_security_active($1)", opened.table(each)) for each in TABLES):
        raise Failure(NOT_ALLOWED, "row-level security hides rows that a change of mode concerns")

    def check_rows() -> None:
        if wanted == "required" and schema.holds_plaintext(opened):
            raise Failure(
                UNDECRYPTABLE,
                f'bucket "{opened.name}" holds plaintext, which would become unreadable',
                f"In mode mixed, first run: CALL memory_reencrypt('{opened.name}');",
            )

    def change() -> None:
        if schema.lock(opened) != "off" and wanted == "off":
            raise Failure(BAD_ARGUMENT, "no way leads back to encryption off")
        check_rows()
        schema.set_mode(opened, wanted)
        check_rows()  # again: adding the constraint waited for the writers under way

    doors.as_owner(change)


class _Reencryption:
    """One pass over a bucket. A row that cannot be opened is left, and does not stop the rest."""

    def __init__(self, name: str, batch_size: int) -> None:
        self.name = name
        self.batch_size = batch_size
        self.tables = list(TABLES)
        self.last: Row | None = None
        self.rewritten = 0
        self.failed = 0
        self.first_failure: Failure | None = None

    def batch(self) -> int | None:
        if not self.tables:
            return None
        with batches.own_settings(
            row_security="off", **batches.GIVE_WAY, **planner.INDEX_ONLY_JOINS
        ):
            try:
                return self._rewrite(open_bucket(self.name, "admin"), self.tables[0])
            except Failure as failure:
                if failure.code != LOCK_NOT_AVAILABLE:
                    raise
                return 0

    def _rewrite(self, bucket: Bucket, table: Table) -> int:
        rows = sweep.page(bucket, table, self.last, self.batch_size, sweep.outdated(bucket, table))
        if not rows:
            self.tables.pop(0)
            self.last = None
            return 0
        outcomes = [bucket.try_to_open(table, row) for row in rows]
        opened = [each for each in outcomes if not isinstance(each, Failure)]
        self.rewritten += sweep.rewrite(bucket, table, opened)
        failures = [each for each in outcomes if isinstance(each, Failure)]
        self.failed += len(failures)
        self.first_failure = self.first_failure or next(iter(failures), None)
        self.last = rows[-1]
        return len(rows)


def _count_outdated(bucket: str | None) -> int:
    with batches.own_settings(row_security="off"):
        opened = open_bucket(bucket, "admin")
        if opened.encryption == "off":
            raise Failure(
                BAD_ARGUMENT,
                f'encryption is off in bucket "{opened.name}"',
                f"First run: SELECT memory_set_encryption('{opened.name}', 'mixed');",
            )
        return sum(
            db.value(f"SELECT count(*) FROM {opened.table(t)} WHERE {sweep.outdated(opened, t)}")
            for t in TABLES
        )


def reencrypt(bucket: str | None, batch_size: int | None) -> None:
    work = _Reencryption(arguments.bucket_id(bucket), arguments.count(batch_size, "batch_size"))
    batches.run("re-encrypted", _count_outdated(bucket), work.batch)
    if work.first_failure:
        raise work.first_failure.at(f"{work.failed} rows could not be re-encrypted; the first")
    left = _count_outdated(bucket)
    late = f"; {left} more were written under an old key or mode, so run it again" if left else ""
    db.notice(f"re-encrypted {work.rewritten} rows{late}")


def verify(bucket: str | None) -> list[Row]:
    opened = open_bucket(bucket, "read")
    report: list[Row] = []
    for table in TABLES:
        lines: dict[str | None, Row] = {}
        last = None
        while rows := sweep.page(opened, table, last, 1000, "true"):
            for row in rows:
                _verify_row(opened, table, row, lines)
            last = rows[-1]
        report += sorted(lines.values(), key=lambda line: line["key_id"] or "")
    return [{**line, "failed_rows": jsontext.dump(line["failed_rows"])} for line in report]


def _verify_row(bucket: Bucket, table: Table, row: StoredRow, lines: dict[str | None, Row]) -> None:
    for column in table.sealed:
        if row[column] is None:
            continue
        key_id = (payload.key_id(row[column]) or "(damaged)") if row["encrypted"] else None
        line = lines.setdefault(
            key_id,
            {"kind": table.kind, "key_id": key_id, "total": 0, "failed": 0, "failed_rows": []},
        )
        line["total"] += 1
        alone = StoredRow({**row, **dict.fromkeys(table.sealed), column: row[column]})
        if isinstance(failure := bucket.try_to_open(table, alone), Failure):
            line["failed"] += 1
            if line["failed"] <= _LISTED_FAILURES:
                key = {each: row[each] for each in table.key}
                line["failed_rows"].append({**key, "column": column, "error": failure.code})
