"""The tables of a bucket. Rotation, verification, export, grants and dropping loop over them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Row = dict[str, Any]

# What new buckets get, and what memory_upgrade raises older ones to. See docs/formats.md.
FORMAT = 2
MODES = ("off", "mixed", "required")
ACCESS = ("read", "write", "admin")
# The index on time is partial, with a condition that always holds and that only queries
# across all chats state. Otherwise the planner may walk it in search of one idle chat.
ACROSS_CHATS = "length(role) >= 0"


class Table(NamedTuple):
    """An encrypted table. Each has the columns `user_id` and `encrypted`."""

    kind: str
    # No prefix of a table or an index starts another, and none is longer than 15 bytes.
    # So with any bucket id of 48 bytes, names neither collide nor get truncated.
    prefix: str
    columns: str
    key: Mapping[str, str]
    sealed: tuple[str, ...]
    # The columns, with their types, on which `place` depends, other than those of the key.
    bound: Mapping[str, str]
    # A row's thread, and its field between `bucket/<bucket>/` and the column's name.
    place: Callable[[Row], tuple[str, str]]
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
    def size(self) -> str:
        """SQL for the bytes of a row's stored values, which it gets without reading them."""
        return " + ".join(f"coalesce(octet_length({column}), 0)" for column in self.sealed)

    @property
    def plain_size(self) -> str:
        return f"({self.size}) * CASE WHEN encrypted THEN 0.75 ELSE 1 END"


MESSAGES = Table(
    kind="messages",
    prefix="conversation_",
    columns="""
        id bigint NOT NULL, chat_id text NOT NULL, user_id text NOT NULL, message text NOT NULL,
        role text NOT NULL, created_at timestamptz NOT NULL DEFAULT clock_timestamp(), data text,
        encrypted boolean NOT NULL DEFAULT false, idempotency_key text, batch_position integer""",
    key={"id": "int8", "chat_id": "text"},
    sealed=("message", "data"),
    bound={"user_id": "text", "role": "text"},
    place=lambda row: (row["chat_id"], f"{row['id']}/{row['role']}"),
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

# former_users names those whose messages were trimmed away under a summary, so that forgetting
# one of them still finds it.
SUMMARIES = Table(
    kind="summaries",
    prefix="cm_summaries_",
    columns="""
        chat_id text NOT NULL, kind text NOT NULL, user_id text NOT NULL, summary text NOT NULL,
        through_id bigint NOT NULL, through_at timestamptz NOT NULL,
        updated_at timestamptz NOT NULL, encrypted boolean NOT NULL DEFAULT false,
        former_users text[]""",
    key={"chat_id": "text", "kind": "text"},
    sealed=("summary",),
    bound={"user_id": "text", "through_id": "int8"},
    place=lambda row: (row["chat_id"], f"summaries/{row['kind']}/{row['through_id']}"),
    indexes={"user": "INDEX {} (user_id)", "former": "INDEX {} USING gin (former_users)"},
    order="chat_id, kind",
)

# The embedding is an array, so that a bucket works without pgvector and no fact alters the table.
FACTS = Table(
    kind="facts",
    prefix="cm_facts_",
    columns="""
        id bigint NOT NULL, user_id text NOT NULL, fact text NOT NULL,
        created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
        encrypted boolean NOT NULL DEFAULT false, embedding real[]""",
    key={"user_id": "text", "id": "int8"},
    sealed=("fact",),
    bound={},
    place=lambda row: ("", f"facts/{row['id']}"),
    indexes={},
    order="id",
)

TABLES = (MESSAGES, SUMMARIES, FACTS)
