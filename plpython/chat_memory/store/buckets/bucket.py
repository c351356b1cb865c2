"""The one way to open a bucket. It checks access, and only it knows what a mode means."""

from typing import cast

from chat_memory.core import arguments
from chat_memory.core.buckets.tables import FORMAT, MESSAGES, PlainRow, StoredRow, Table
from chat_memory.core.errors import NO_TABLE, NOT_ALLOWED, UNDECRYPTABLE, Failure
from chat_memory.core.keys import payload
from chat_memory.core.keys.keyring import KeyRing
from chat_memory.store import db
from chat_memory.store.keys import key_state

# Qualified to the last operator, so that no search_path can sway the check.
_OPEN = """
    SELECT encryption, format, schema, key_file, active_key, check_values, token,
           chat_memory.passes($2) AS allowed
    FROM chat_memory.bucket_state WHERE bucket OPERATOR(pg_catalog.=) $1"""


def gate(access: str, name: str) -> str:
    """An empty function for each bucket and level. EXECUTE on it is that access.

    Its name needs no quotes, which Citus loses when it passes a statement on.
    """
    return f"chat_memory.may_{access}_{name.replace('-', '$')}"


class Bucket:
    """A bucket for the length of one call. Never cache it: rights and modes change."""

    __slots__ = ("encryption", "format", "name", "ring", "schema")

    def __init__(
        self, name: str, schema: str, encryption: str, ring: KeyRing, format: int = FORMAT
    ) -> None:
        self.format = format
        self.name = name
        self.schema = schema
        self.encryption = encryption
        self.ring = ring

    def table(self, table: Table = MESSAGES) -> str:
        """The table's name for SQL. A bucket id holds no quote."""
        return f'{self.schema}."{table.prefix}{self.name}"'

    def sequence(self, table: Table) -> str:
        return f'{self.schema}."{table.part("id", self.name)}"'

    def seal(self, table: Table, row: PlainRow) -> StoredRow:
        """A copy of the row as it is stored."""
        stored = {**row, "encrypted": self.encryption != "off"}
        if stored["encrypted"]:
            thread, path = table.binding(row)
            for column in table.sealed:
                if row[column] is not None:
                    field = f"bucket/{self.name}/{path}/{column}"
                    stored[column] = payload.encrypt(
                        self.ring, row[column], row["user_id"], thread, field
                    )
        return StoredRow(stored)

    def open(self, table: Table, rows: list[StoredRow]) -> list[PlainRow]:
        """Decrypt the rows, using them up. The flag decides, never the text's look."""
        name, ring, binding, sealed = self.name, self.ring, table.binding, table.sealed
        decrypt = payload.decrypt
        for row in rows:
            try:
                if row["encrypted"]:
                    thread, path = binding(row)
                    for column in sealed:
                        if row[column] is not None:
                            field = f"bucket/{name}/{path}/{column}"
                            row[column] = decrypt(ring, row[column], row["user_id"], thread, field)
                elif self.encryption == "required":
                    raise Failure(UNDECRYPTABLE, "it is plaintext, but encryption is required")
            except Failure as failure:
                raise failure.at(f'bucket "{name}", {table.label(row)}') from None
        return cast("list[PlainRow]", rows)

    def try_to_open(self, table: Table, row: StoredRow) -> PlainRow | Failure:
        try:
            return self.open(table, [row])[0]
        except Failure as failure:
            return failure

    def unguarded(self, table: Table) -> bool:
        """Whether row-level security limits the caller's messages, but not `table`."""
        check = "SELECT row_security_active($1) AND NOT row_security_active($2)"
        return bool(db.value(check, self.table(), self.table(table)))

    def require_guarded(self, table: Table) -> None:
        if self.unguarded(table):
            raise Failure(
                NOT_ALLOWED,
                f'row-level security limits the messages of bucket "{self.name}", '
                f"but not its {table.kind}",
                f"Give {self.table(table)} a policy too.",
            )


def open_bucket(bucket: str | None, access: str) -> Bucket:
    name = arguments.bucket_id(bucket)
    rows = db.query(_OPEN, name, gate(access, name))
    if not rows:
        raise Failure(
            NO_TABLE,
            f'bucket "{name}" does not exist',
            "Create it with memory_create_bucket. memory_buckets() lists yours.",
        )
    row = rows[0]
    if not row["allowed"]:
        raise Failure(
            NOT_ALLOWED,
            f'permission denied for bucket "{name}": this needs {access} access',
            "An admin of the bucket gives it with memory_grant. After a restore without "
            "privileges, a superuser must; memory_check() tells.",
        )
    return Bucket(name, row["schema"], row["encryption"], key_state.ring(row), row["format"])


def every_bucket(ring: KeyRing) -> list[Bucket]:
    """For a superuser's upkeep: no access is checked."""
    return [
        Bucket(row["bucket"], row["schema"], row["encryption"], ring, row["format"])
        for row in db.query("SELECT * FROM chat_memory.bucket_state ORDER BY bucket")
    ]
