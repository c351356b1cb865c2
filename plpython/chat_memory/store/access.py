"""The privileges behind read, write and admin. Run these as the extension's owner."""

from chat_memory.core.names import quote
from chat_memory.core.tables import ACCESS, TABLES
from chat_memory.store import db
from chat_memory.store.bucket import Bucket, gate

_ACL = {
    "TABLE": "SELECT relacl, relowner FROM pg_class WHERE oid = $1::regclass",
    "FUNCTION": "SELECT proacl, proowner FROM pg_proc WHERE oid = $1::regproc",
}


def strip(kind: str, name: str, privileges: str = "ALL") -> None:
    """Take privileges from all but the owner, such as those that default privileges gave."""
    holders = db.query(
        f"""SELECT DISTINCT grantee::regrole::text AS role
            FROM ({_ACL[kind]}) AS object (acl, owner), aclexplode(acl)
            WHERE grantee NOT IN (0, owner)""",
        name,
    )
    roles = ", ".join(["PUBLIC", *(holder["role"] for holder in holders)])
    db.execute(f"REVOKE {privileges} ON {kind} {name} FROM {roles} CASCADE")


def _sequences(bucket: Bucket) -> str:
    return ", ".join(bucket.sequence(table) for table in TABLES if "id" in table.key)


def revoke(bucket: Bucket, role: str) -> None:
    tables = ", ".join(bucket.table(table) for table in TABLES)
    gates = ", ".join(gate(access, bucket.name) for access in ACCESS)
    db.execute(f"REVOKE ALL ON {tables}, {_sequences(bucket)} FROM {quote(role)} CASCADE")
    db.execute(f"REVOKE ALL ON FUNCTION {gates} FROM {quote(role)} CASCADE")


def grant(bucket: Bucket, role: str, access: str) -> None:
    """Give exactly that level. It never includes ownership, TRIGGER or TRUNCATE."""
    revoke(bucket, role)
    gates = ", ".join(gate(level, bucket.name) for level in ACCESS[: ACCESS.index(access) + 1])
    db.execute(f"GRANT EXECUTE ON FUNCTION {gates} TO {quote(role)}")
    for table in TABLES:
        privileges = {
            "read": "SELECT",
            "write": f"SELECT, INSERT, DELETE, {table.update}",
            "admin": "SELECT, INSERT, DELETE, UPDATE",
        }[access]
        db.execute(f"GRANT {privileges} ON {bucket.table(table)} TO {quote(role)}")
    if access != "read":
        db.execute(f"GRANT USAGE ON SEQUENCE {_sequences(bucket)} TO {quote(role)}")


def owner() -> str:
    name: str = db.value(
        "SELECT pg_get_userbyid(extowner) FROM pg_extension WHERE extname = 'chat_memory'"
    )
    return name


def make_admin(bucket: Bucket, role: str) -> None:
    if role != owner():
        grant(bucket, role, "admin")
