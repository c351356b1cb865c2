"""Creating, adopting, listing and dropping buckets."""

from chat_memory.core import arguments
from chat_memory.core.buckets.tables import MESSAGES, MODES, TABLES, Row
from chat_memory.core.errors import BAD_ARGUMENT, NO_TABLE, NOT_ALLOWED, Failure
from chat_memory.store import db, doors
from chat_memory.store.buckets import adoption, privileges, schema
from chat_memory.store.buckets.bucket import Bucket, gate
from chat_memory.store.buckets.opening import open_bucket


def create_bucket(bucket: str | None, encryption: str | None) -> str:
    new = schema.unregistered(
        arguments.bucket_id(bucket), arguments.choice(encryption, "encryption", MODES)
    )
    caller = db.value("SELECT current_user")
    if not doors.as_owner(lambda: _create(new, caller)):
        _check_existing(open_bucket(new.name, "read"), new.encryption)
    return MESSAGES.name(new.name)


def _create(bucket: Bucket, admin: str) -> bool:
    if not schema.register(bucket):
        return False
    if schema.exists(bucket.table()):
        raise Failure(
            BAD_ARGUMENT,
            f"table {bucket.table()} exists, but is no bucket",
            "memory_adopt_bucket takes it over with its rows.",
        )
    if bucket.encryption != "off":
        bucket.ring.active()
    for table in TABLES:
        schema.create_table(bucket, table)
    privileges.close_gates(bucket)
    schema.set_mode(bucket, bucket.encryption)
    privileges.make_admin(bucket, admin)
    return True


def _check_existing(bucket: Bucket, wanted: str) -> None:
    """A start-up script keeps working through a rollout, but never takes `off` for encrypted."""
    if not schema.exists(bucket.table()):
        raise Failure(
            NO_TABLE,
            f'the table of bucket "{bucket.name}" is gone',
            "Restore it, or remove the rest with memory_drop_bucket.",
        )
    if bucket.encryption != wanted:
        message = f'bucket "{bucket.name}" exists with encryption {bucket.encryption}'
        if bucket.encryption == "off":
            raise Failure(BAD_ARGUMENT, message, "memory_set_encryption changes the mode.")
        db.notice(message + ", which it keeps")


def adopt_bucket(bucket: str | None, time_zone: str | None) -> str:
    new = schema.unregistered(arguments.bucket_id(bucket), "off")
    name = new.table()
    if db.query("SELECT 1 FROM chat_memory.bucket_state WHERE bucket = $1", new.name):
        return MESSAGES.name(open_bucket(new.name, "read").name)
    if not schema.exists(name):
        raise Failure(NO_TABLE, f"table {name} does not exist", "Move it to that schema first.")
    zone = db.value("SELECT coalesce($1, current_setting('TimeZone'))", time_zone)
    db.converted(
        "SELECT now() AT TIME ZONE $1", zone, "unknown time_zone", "See pg_timezone_names."
    )
    db.execute(f"LOCK TABLE {name}")
    table = db.query(
        """SELECT pg_get_userbyid(relowner) AS owner, pg_has_role(relowner, 'USAGE') AS ours
           FROM pg_class WHERE oid = $1::regclass""",
        name,
    )[0]
    if not table["ours"]:
        raise Failure(NOT_ALLOWED, f"only the owner of {name} may adopt it")
    db.require_read_committed()
    doors.as_owner(lambda: _adopt(new, table["owner"], zone))
    return MESSAGES.name(new.name)


def _adopt(bucket: Bucket, former_owner: str, time_zone: str) -> None:
    if not schema.register(bucket):
        return
    if "encrypted" in adoption.column_types(bucket.table()):
        adoption.take_back(bucket)
    else:
        adoption.convert_companion_table(bucket, time_zone)
    privileges.close_gates(bucket)
    privileges.make_admin(bucket, former_owner)


def drop_bucket(bucket: str | None, confirm: bool | None) -> str:
    opened = open_bucket(bucket, "admin")
    arguments.confirmed(confirm)
    doors.as_owner(lambda: schema.drop(opened))
    return MESSAGES.name(opened.name)


def buckets() -> list[Row]:
    rows = db.query(
        """SELECT bucket, $1 || bucket AS table_name, encryption,
                  CASE WHEN reltuples >= 0 THEN reltuples::int8
                       ELSE pg_stat_get_live_tuples(pg_class.oid) END AS estimated_rows,
                  (SELECT sum(pg_total_relation_size(to_regclass(
                              schema || '.' || quote_ident(prefix || bucket))))::int8
                   FROM unnest($2::text[]) AS prefix) AS bytes
           FROM chat_memory.bucket_state
           LEFT JOIN pg_class ON oid = to_regclass(schema || '.' || quote_ident($1 || bucket))
           WHERE $4::bool OR chat_memory.passes($3 || replace(bucket, '-', '$'))
           ORDER BY bucket""",
        MESSAGES.prefix,
        [table.prefix for table in TABLES],
        gate("read", ""),
        db.is_monitor(),
    )
    return rows
