"""Storing and reading messages."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any, TypedDict, Unpack

from chat_memory.core import arguments
from chat_memory.core.buckets.tables import PlainRow
from chat_memory.core.errors import BAD_ARGUMENT, NOT_ALLOWED, Failure
from chat_memory.core.messages import intake, transcript
from chat_memory.core.messages.dialects import others
from chat_memory.core.messages.message import Message, from_text
from chat_memory.store import db
from chat_memory.store.buckets.bucket import Bucket
from chat_memory.store.buckets.opening import open_bucket
from chat_memory.store.messages import eraser, reader, selection, writer

MemoryRow = tuple[Any, ...]
_memory_row = itemgetter("id", "chat_id", "user_id", "message", "role", "created_at", "data")


def _memory_rows(rows: Iterable[PlainRow]) -> list[MemoryRow]:
    return list(map(_memory_row, rows))


def _store(
    bucket: Bucket,
    chat_id: str | None,
    user_id: str | None,
    messages: list[Message],
    idempotency_key: str | None,
) -> list[MemoryRow]:
    return _memory_rows(
        writer.append(
            bucket,
            arguments.identifier(chat_id, "chat_id"),
            arguments.identifier(user_id, "user_id"),
            messages,
            arguments.optional_identifier(idempotency_key, "idempotency_key"),
        )
    )


def insert(
    bucket: str | None,
    chat_id: str | None,
    user_id: str | None,
    message: str | None,
    role: str | None,
    idempotency_key: str | None,
) -> MemoryRow:
    one = from_text(role, arguments.required(message, "message"))
    return _store(
        open_bucket(bucket, "write", chat_id=chat_id, user_id=user_id),
        chat_id,
        user_id,
        [one],
        idempotency_key,
    )[0]


def append(
    bucket: str | None,
    chat_id: str | None,
    user_id: str | None,
    messages: str | None,
    idempotency_key: str | None,
) -> list[MemoryRow]:
    opened = open_bucket(bucket, "write", chat_id=chat_id, user_id=user_id)
    batch = intake.parse_batch(arguments.required(messages, "messages"))
    for number, message in enumerate(batch, 1):
        if others.hides_a_call(message):
            db.warning(
                f"Message {number} seems to hold a tool call or result in an unknown shape. "
                "It is stored exactly, but a window cannot keep such calls and results together."
            )
            break
    return _store(opened, chat_id, user_id, intake.all_columns(batch), idempotency_key)


class _Query(TypedDict):
    """The arguments that memory_fetch and memory_text share."""

    bucket: str | None
    chat_id: str | None
    user_id: str | None
    role: str | None
    all_chats: bool | None
    max_messages: int | None
    max_age_hours: float | None
    oldest: bool | None


def _read(query: _Query, before_id: int | None = None) -> list[PlainRow]:
    chat_id, user_id, all_chats = query["chat_id"], query["user_id"], query["all_chats"]
    opened = open_bucket(
        query["bucket"], "read", chat_id=chat_id, user_id=user_id, all_chats=all_chats
    )
    limit, oldest = arguments.count(query["max_messages"], "max_messages"), bool(query["oldest"])
    wanted = selection.filtered(chat_id, user_id, query["role"], all_chats)
    wanted = wanted.aged(">=", arguments.hours(query["max_age_hours"] or 0, "max_age_hours"))
    if before_id is not None:
        among = selection.filtered(chat_id, None, None, all_chats=True)
        wanted = wanted.before(reader.position(opened, among, before_id, "before_id"))
    rows = reader.read(opened, wanted, limit, oldest)
    return rows if oldest else rows[::-1]


def fetch(before_id: int | None, **query: Unpack[_Query]) -> list[MemoryRow]:
    return _memory_rows(_read(query, before_id))


def text(
    include_id: bool | None,
    include_chat_id: bool | None,
    include_user_id: bool | None,
    include_time: bool | None,
    include_role: bool | None,
    include_message: bool | None,
    **query: Unpack[_Query],
) -> str:
    include = transcript.Include(
        id=bool(include_id),
        chat_id=bool(include_chat_id),
        user_id=bool(include_user_id),
        time=bool(include_time),
        role=bool(include_role),
        message=bool(include_message),
    )
    if not any(include):
        raise Failure(BAD_ARGUMENT, "at least one include_ option must be true")
    return transcript.render(_read(query), include)


def pop(bucket: str | None, chat_id: str | None) -> list[MemoryRow]:
    opened, chat = open_bucket(bucket, "write", chat_id=chat_id), selection.of_chat(chat_id)
    tried = None
    # The row is decrypted before it is deleted. If another call takes it first, go on.
    while rows := reader.read(opened, chat, 1):
        if rows[0]["id"] == tried:
            raise Failure(NOT_ALLOWED, "row-level security keeps this message from being deleted")
        tried = rows[0]["id"]
        if eraser.retract(opened, chat.among([tried])):
            break
    return _memory_rows(rows)
