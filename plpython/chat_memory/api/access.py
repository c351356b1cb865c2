"""Granting and revoking access to a bucket."""

from chat_memory.core import arguments
from chat_memory.core.buckets.tables import ACCESS
from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.core.quoting import quote
from chat_memory.store import db, doors
from chat_memory.store.buckets import privileges, schema
from chat_memory.store.buckets.opening import open_bucket


def _role(grantee: str | None) -> str:
    """The role of exactly that name, else the one that SQL would mean by it."""
    role: str | None = db.value(
        """SELECT rolname FROM pg_roles
           WHERE $1 IN (rolname::text, quote_ident(rolname)) OR rolname::text = lower($1)
           ORDER BY rolname::text = $1 DESC""",
        arguments.required(grantee, "grantee"),
    )
    if role is None:
        raise Failure(BAD_ARGUMENT, f'role "{(grantee or "")[:63]}" does not exist')
    if role == privileges.owner():
        raise Failure(BAD_ARGUMENT, "the extension's owner always has every access")
    return role


def grant(bucket: str | None, grantee: str | None, access: str | None) -> None:
    opened = open_bucket(bucket, "admin")
    role, chosen = _role(grantee), arguments.choice(access, "access", ACCESS)

    def work() -> None:
        schema.lock(opened)
        schema.mend_access(opened)
        privileges.grant(opened, role, chosen)

    doors.as_owner(work)
    if not db.value(
        "SELECT has_schema_privilege($1::name, $2::regnamespace, 'USAGE')", role, opened.schema
    ):
        # With the caller's own rights: if those do not suffice, PostgreSQL warns.
        db.execute(f"GRANT USAGE ON SCHEMA {opened.schema} TO {quote(role)}")


def revoke(bucket: str | None, grantee: str | None) -> None:
    opened = open_bucket(bucket, "admin")
    role = _role(grantee)

    def work() -> None:
        schema.lock(opened)
        schema.mend_access(opened)
        privileges.revoke(opened, role)

    doors.as_owner(work)


def undo_default_privileges(bucket: str) -> None:
    if roles := privileges.undo_default_privileges(schema.unregistered(bucket, "off")):
        db.warning(
            f'default privileges do not apply to bucket "{bucket}", so {", ".join(roles)} '
            "will have only the access that the rest of this restore or memory_grant gives"
        )
