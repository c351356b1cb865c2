"""A method for each SQL function, written once. docs/sql.md describes what each does."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, TypedDict, TypeVar, Unpack
from uuid import UUID

from pg_chat_memory._calls import DEFAULT, fits_text
from pg_chat_memory._connections import Connections
from pg_chat_memory._executors import Steps, operation
from pg_chat_memory.errors import InvalidArgument
from pg_chat_memory.results import (
    Bucket,
    ChatEntry,
    Description,
    Fact,
    Finding,
    Json,
    Key,
    Match,
    Message,
    Summary,
    Turn,
    Verification,
)

Id = str | int | UUID
Row = TypeVar("Row", bound=tuple[Any, ...])


class TableMapping(TypedDict, total=False):
    """How to read a chat table that you already have."""

    role_column: str | None
    session_column: str | None
    order_column: str | None
    content_column: str | None
    role_map: Mapping[Any, str | None] | None
    role_path: Sequence[str | int] | None
    content_path: Sequence[str | int] | None
    where_equals: Mapping[str, Any] | None
    layout: str | None
    field: str | None


def _spread(arguments: dict[str, Any]) -> dict[str, Any]:
    mapping = arguments.pop("mapping")
    if unknown := mapping.keys() - TableMapping.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument: {', '.join(sorted(unknown))}")
    return arguments | dict(mapping)


class Operations:
    _connections: Connections
    _embed: Callable[[str], Any] | None
    _on_load: Callable[[list[Json]], object] | None

    def _all(self, kind: type[Row], function: str, arguments: Json) -> Steps[list[Row]]:
        rows = yield from self._connections.rows(function, arguments)
        return list(map(partial(tuple.__new__, kind), rows))

    def _first(self, kind: type[Row], function: str, arguments: Json) -> Steps[Row | None]:
        rows = yield from self._all(kind, function, arguments)
        return rows[0] if rows else None

    def _value(self, function: str, arguments: Json) -> Steps[Any]:
        """A function's one value, or a procedure's last notice."""
        rows = yield from self._connections.rows(function, arguments)
        return rows[-1][0] if rows else ""

    def _do(self, function: str, arguments: Json) -> Steps[None]:
        yield from self._connections.rows(function, arguments)

    def _load(self, function: str, arguments: Json) -> Steps[list[Turn]]:
        turns = yield from self._all(Turn, function, arguments)
        if self._on_load:
            yield self._on_load([turn.as_dict() for turn in turns])
        return turns

    def _embedded(self, text: str) -> Steps[Any]:
        if self._embed is None:
            raise InvalidArgument("no embedding is given", "Pass one, or give the client embed=.")
        return (yield self._embed(text))

    # Buckets

    @operation
    def create_bucket(self, bucket: str, encryption: str = DEFAULT) -> Steps[str]:
        return self._value("create_bucket", locals())

    @operation
    def adopt_bucket(self, bucket: str, time_zone: str | None = DEFAULT) -> Steps[str]:
        return self._value("adopt_bucket", locals())

    @operation
    def drop_bucket(self, bucket: str, *, confirm: bool = DEFAULT) -> Steps[str]:
        return self._value("drop_bucket", locals())

    @operation
    def buckets(self) -> Steps[list[Bucket]]:
        return self._all(Bucket, "buckets", {})

    # Messages

    @operation
    def insert(
        self, bucket: str, chat_id: Id, user_id: Id, message: str, role: str = DEFAULT,
        *, idempotency_key: Id | None = DEFAULT,
    ) -> Steps[Message]:  # fmt: skip
        function, arguments = "insert", dict(locals())
        if isinstance(message, str) and not fits_text(message):
            del arguments["message"], arguments["role"]
            whole = {"role": "user" if role is DEFAULT else role, "content": message}
            function, arguments["messages"] = "append", [whole]
        return (yield from self._all(Message, function, arguments))[0]

    @operation
    def append(
        self, bucket: str, chat_id: Id, user_id: Id, messages: Sequence[Mapping[str, Any]] | str,
        *, idempotency_key: Id | None = DEFAULT,
    ) -> Steps[list[Message]]:  # fmt: skip
        return self._all(Message, "append", locals())

    @operation
    def fetch(
        self, bucket: str, chat_id: Id | None = DEFAULT, user_id: Id | None = DEFAULT,
        *, role: str | None = DEFAULT, all_chats: bool = DEFAULT, max_messages: int = DEFAULT,
        max_age_hours: float | None = DEFAULT, oldest: bool = DEFAULT,
        before_id: int | None = DEFAULT,
    ) -> Steps[list[Message]]:  # fmt: skip
        """The newest messages, oldest first. Looks back 24 hours, unless `max_age_hours=0`."""
        return self._all(Message, "fetch", locals())

    @operation
    def text(
        self, bucket: str, chat_id: Id | None = DEFAULT, user_id: Id | None = DEFAULT,
        *, role: str | None = DEFAULT, all_chats: bool = DEFAULT, max_messages: int = DEFAULT,
        max_age_hours: float | None = DEFAULT, oldest: bool = DEFAULT,
        include_id: bool = DEFAULT, include_chat_id: bool = DEFAULT,
        include_user_id: bool = DEFAULT, include_time: bool = DEFAULT,
        include_role: bool = DEFAULT, include_message: bool = DEFAULT,
    ) -> Steps[str]:  # fmt: skip
        return self._value("text", locals())

    @operation
    def pop(self, bucket: str, chat_id: Id) -> Steps[Message | None]:
        return self._first(Message, "pop", locals())

    @operation
    def delete_oldest(
        self, bucket: str, chat_id: Id | None = DEFAULT, user_id: Id | None = DEFAULT,
        *, role: str | None = DEFAULT, all_chats: bool = DEFAULT, max_messages: int = DEFAULT,
        confirm: bool = DEFAULT,
    ) -> Steps[int]:  # fmt: skip
        return self._value("delete_oldest", locals())

    @operation
    def delete(
        self, bucket: str, chat_id: Id | None = DEFAULT, user_id: Id | None = DEFAULT,
        *, role: str | None = DEFAULT, all_chats: bool = DEFAULT,
        older_than_hours: float = DEFAULT, confirm: bool = DEFAULT,
    ) -> Steps[int]:  # fmt: skip
        return self._value("delete", locals())

    @operation
    def delete_chat(
        self, bucket: str, chat_id: Id, *, from_id: int | None = DEFAULT, confirm: bool = DEFAULT
    ) -> Steps[int]:
        return self._value("delete_chat", locals())

    @operation
    def delete_ids(
        self, bucket: str, chat_id: Id, ids: Iterable[int], *, confirm: bool = DEFAULT
    ) -> Steps[int]:
        return self._value("delete_ids", locals())

    @operation
    def chats(
        self, bucket: str, user_id: Id, *, max_chats: int = DEFAULT,
        before: datetime | None = DEFAULT,
    ) -> Steps[list[ChatEntry]]:  # fmt: skip
        return self._all(ChatEntry, "chats", locals())

    # Tables that users already have

    @operation
    def load_mapped(
        self, source: str, *, session_id: Id | None = DEFAULT, user_id: Id | None = DEFAULT,
        max_messages: int = DEFAULT, **mapping: Unpack[TableMapping],
    ) -> Steps[list[Turn]]:  # fmt: skip
        return self._load("load_mapped", _spread(locals()))

    @operation
    def load_query(self, query: str, params: Sequence[object] = DEFAULT) -> Steps[list[Turn]]:
        return self._load("load_query", locals())

    @operation
    def describe(self, source: str, **mapping: Unpack[TableMapping]) -> Steps[list[Description]]:
        return self._all(Description, "describe", _spread(locals()))

    @operation
    def import_(
        self, bucket: str, source: str, *, user_column: str | None = DEFAULT,
        batch_size: int = DEFAULT, **mapping: Unpack[TableMapping],
    ) -> Steps[str]:  # fmt: skip
        """Returns the closing report. Progress goes to the client's `on_notice`."""
        return self._value("import", _spread(locals()))

    @operation
    def create_view(
        self, bucket: str, view_name: str, layout: str, *, user_id_pattern: str | None = DEFAULT
    ) -> Steps[str]:
        return self._value("create_view", locals())

    # Single values

    @operation
    def encrypt(self, plaintext: str, user_id: Id, thread_id: Id, field: str) -> Steps[str]:
        return self._value("encrypt", locals())

    @operation
    def decrypt(self, value: str, user_id: Id, thread_id: Id, field: str) -> Steps[str]:
        return self._value("decrypt", locals())

    @operation
    def reencrypt_value(self, value: str, user_id: Id, thread_id: Id, field: str) -> Steps[str]:
        return self._value("reencrypt_value", locals())

    @operation
    def key_id(self, value: str) -> Steps[str | None]:
        return self._value("key_id", locals())

    @operation
    def encrypt_external(self, plaintext: str, key_id: str | None = DEFAULT) -> Steps[str]:
        return self._value("encrypt_external", locals())

    @operation
    def decrypt_external(self, value: str) -> Steps[str]:
        return self._value("decrypt_external", locals())

    # Keys and access

    @operation
    def set_key_file(self, path: str | None) -> Steps[None]:
        return self._do("set_key_file", locals())

    @operation
    def create_key(self, key_id: str | None = DEFAULT) -> Steps[str]:
        return self._value("create_key", locals())

    @operation
    def activate_key(self, key_id: str) -> Steps[None]:
        return self._do("activate_key", locals())

    @operation
    def keys(self) -> Steps[list[Key]]:
        return self._all(Key, "keys", {})

    @operation
    def unlock(self, keys: Mapping[str, str] | str, scope: str = DEFAULT) -> Steps[None]:
        """For a connection that you manage. Otherwise, give the client `keys=`."""
        return self._do("unlock", locals())

    @operation
    def set_encryption(self, bucket: str, encryption: str) -> Steps[None]:
        return self._do("set_encryption", locals())

    @operation
    def reencrypt(self, bucket: str, *, batch_size: int = DEFAULT) -> Steps[str]:
        """Returns the closing report. Progress goes to the client's `on_notice`."""
        return self._value("reencrypt", locals())

    @operation
    def verify(self, bucket: str) -> Steps[list[Verification]]:
        return self._all(Verification, "verify", locals())

    @operation
    def upgrade(self) -> Steps[str]:
        """Returns the closing report."""
        return self._value("upgrade", {})

    @operation
    def check(self) -> Steps[list[Finding]]:
        return self._all(Finding, "check", {})

    @operation
    def grant(self, bucket: str, grantee: str, access: str) -> Steps[None]:
        return self._do("grant", locals())

    @operation
    def revoke(self, bucket: str, grantee: str) -> Steps[None]:
        return self._do("revoke", locals())

    @operation
    def export_user(self, bucket: str, user_id: Id) -> Steps[Json]:
        return self._value("export_user", locals())

    @operation
    def forget_user(self, bucket: str, user_id: Id, *, confirm: bool = DEFAULT) -> Steps[int]:
        return self._value("forget_user", locals())

    # Context for a model

    @operation
    def context(
        self, bucket: str, chat_id: Id, user_id: Id | None = DEFAULT,
        *, max_tokens: int | None = DEFAULT, max_messages: int = DEFAULT,
    ) -> Steps[list[Json]]:  # fmt: skip
        return self._value("context", locals())

    @operation
    def set_summary(
        self, bucket: str, chat_id: Id, summary: str, kind: str = DEFAULT,
        *, through_id: int | None = DEFAULT,
    ) -> Steps[bool]:  # fmt: skip
        return self._value("set_summary", locals())

    @operation
    def summary(self, bucket: str, chat_id: Id, kind: str = DEFAULT) -> Steps[Summary | None]:
        return self._first(Summary, "summary", locals())

    @operation
    def remember(
        self, bucket: str, user_id: Id, fact: str, embedding: Iterable[float] = DEFAULT,
        *, fact_id: int | None = DEFAULT,
    ) -> Steps[int]:  # fmt: skip
        """Without `embedding`, the client's `embed` makes one of the fact."""
        if embedding is DEFAULT:
            embedding = yield from self._embedded(fact)
        return int((yield from self._value("remember", locals())))

    @operation
    def recall(
        self, bucket: str, user_id: Id, embedding: Iterable[float] | str,
        *, max_facts: int = DEFAULT,
    ) -> Steps[list[Match]]:  # fmt: skip
        """Given a question in place of an embedding, the client's `embed` makes one."""
        if isinstance(embedding, str):
            embedding = yield from self._embedded(embedding)
        return (yield from self._all(Match, "recall", locals()))

    @operation
    def facts(self, bucket: str, user_id: Id) -> Steps[list[Fact]]:
        return self._all(Fact, "facts", locals())

    @operation
    def delete_facts(
        self, bucket: str, user_id: Id, ids: Iterable[int], *, confirm: bool = DEFAULT
    ) -> Steps[int]:
        return self._value("delete_facts", locals())
