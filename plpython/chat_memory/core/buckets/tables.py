"""The tables of a bucket. Rotation, verification, export, grants and dropping loop over them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NewType

from chat_memory.core.planner import ACROSS_CHATS

Row = dict[str, Any]
# A row as its table holds it, and as a caller sees it. Only `Bucket.open` and `Bucket.seal`
# turn one into the other.
StoredRow = NewType("StoredRow", Row)
PlainRow = NewType("PlainRow", Row)

# What new buckets get, and what memory_upgrade raises older ones to. See docs/formats.md.
FORMAT = 2
MODES = ("off", "mixed", "required")
ACCESS = ("read", "write", "admin")


class Column(NamedTuple):
    type: str
    nullable: bool = False
    default: str | None = None

    @property
    def definition(self) -> str:
        default = f" DEFAULT {self.default}" if self.default else ""
        return f"{self.type}{'' if self.nullable else ' NOT NULL'}{default}"


class Table(NamedTuple):
    """An encrypted table. Each has the columns `user_id` and `encrypted`."""

    kind: str
    # No prefix of a table or an index starts another, and none is longer than 15 bytes.
    # So with any bucket id of 48 bytes, names neither collide nor get truncated.
    prefix: str
    columns: Mapping[str, Column]
    key: tuple[str, ...]
    sealed: tuple[str, ...]
    # What ties ciphertext to its row: the thread, and the field between `bucket/<bucket>/` and
    # the column's name. `bound` has the columns that this needs, other than those of the key.
    binding: Callable[[Row], tuple[str, str]]
    bound: tuple[str, ...]
    indexes: Mapping[str, str]
    order: str
    # A writer's right to update. Locking a row takes it for at least one column.
    update: str = "UPDATE"

    def name(self, bucket: str) -> str:
        return self.prefix + bucket

    def part(self, part: str, bucket: str) -> str:
        """The name of an index or of the sequence."""
        return f"cm_{self.kind[0]}_{part}_{bucket}"

    def label(self, row: Row) -> str:
        """Names a row in an error."""
        return f"row ({', '.join(f'{column} {row[column]}' for column in self.key)}) of {self.kind}"

    @property
    def needed_to_open(self) -> tuple[str, ...]:
        return (*self.key, *self.bound, *self.sealed, "encrypted")

    @property
    def size(self) -> str:
        """SQL for the bytes of a row's stored values, which it gets without reading them."""
        return " + ".join(f"coalesce(octet_length({column}), 0)" for column in self.sealed)

    @property
    def plain_size(self) -> str:
        return f"({self.size}) * CASE WHEN encrypted THEN 0.75 ELSE 1 END"


_CREATED_AT = Column("timestamptz", default="clock_timestamp()")
_ENCRYPTED = Column("bool", default="false")

MESSAGES = Table(
    kind="messages",
    prefix="conversation_",
    columns={
        "id": Column("int8"),
        "chat_id": Column("text"),
        "user_id": Column("text"),
        "message": Column("text"),
        "role": Column("text"),
        "created_at": _CREATED_AT,
        "data": Column("text", nullable=True),
        "encrypted": _ENCRYPTED,
        "idempotency_key": Column("text", nullable=True),
        "batch_position": Column("int4", nullable=True),
    },
    key=("id", "chat_id"),
    sealed=("message", "data"),
    binding=lambda row: (row["chat_id"], f"{row['id']}/{row['role']}"),
    bound=("user_id", "role"),
    indexes={
        "chat": "INDEX {} (chat_id, created_at, id)",
        "user": "INDEX {} (user_id, created_at, id)",
        "time": f"INDEX {{}} (created_at, id) WHERE {ACROSS_CHATS}",
        "once": "UNIQUE INDEX {} (idempotency_key, chat_id, batch_position)"
        " WHERE idempotency_key IS NOT NULL",
    },
    order="created_at, id",
    update="UPDATE (batch_position)",
)

SUMMARIES = Table(
    kind="summaries",
    prefix="cm_summaries_",
    columns={
        "chat_id": Column("text"),
        "kind": Column("text"),
        "user_id": Column("text"),
        "summary": Column("text"),
        "through_id": Column("int8"),
        "through_at": Column("timestamptz"),
        "updated_at": Column("timestamptz"),
        "encrypted": _ENCRYPTED,
        # Those whose messages were trimmed away under it, so that forgetting them still finds it.
        "former_users": Column("text[]", nullable=True),
    },
    key=("chat_id", "kind"),
    sealed=("summary",),
    binding=lambda row: (row["chat_id"], f"summaries/{row['kind']}/{row['through_id']}"),
    bound=("user_id", "through_id"),
    indexes={"user": "INDEX {} (user_id)", "former": "INDEX {} USING gin (former_users)"},
    order="chat_id, kind",
)

FACTS = Table(
    kind="facts",
    prefix="cm_facts_",
    columns={
        "id": Column("int8"),
        "user_id": Column("text"),
        "fact": Column("text"),
        "created_at": _CREATED_AT,
        "encrypted": _ENCRYPTED,
        # An array, so that a bucket works without pgvector and no fact alters the table.
        "embedding": Column("float4[]", nullable=True),
    },
    key=("user_id", "id"),
    sealed=("fact",),
    binding=lambda row: ("", f"facts/{row['id']}"),
    bound=(),
    indexes={},
    order="id",
)

TABLES = (MESSAGES, SUMMARIES, FACTS)
