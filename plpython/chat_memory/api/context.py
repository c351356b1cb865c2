"""A model's whole context in one call."""

from collections.abc import Iterator

from chat_memory.core import arguments, jsontext, limits
from chat_memory.core.buckets.tables import PlainRow
from chat_memory.core.errors import TOO_LARGE, Failure
from chat_memory.core.messages.message import NATIVE, Json, to_json
from chat_memory.core.window import choice
from chat_memory.store import db
from chat_memory.store.buckets.bucket import Bucket, open_bucket
from chat_memory.store.messages import reader, selection, summaries
from chat_memory.store.messages.selection import Position, Selection

_FIRST_PAGE = 64
_LARGEST_PAGE = 1024


def _message(row: PlainRow) -> Json:
    message = to_json(row["role"], row["message"], row["data"])
    message.pop(NATIVE, None)
    return message


def _opening(bucket: Bucket, chat: Selection, most: int) -> list[PlainRow]:
    """The system messages before the first other one; one more than `most` if there are more."""
    count, limit = 0, 1
    while count == limit // 2 and count <= most:
        oldest = chat.oldest(bucket.table(), limit)
        roles = [row["role"] for row in db.query(f"SELECT role {oldest}", *chat.values)]
        count = next((n for n, role in enumerate(roles) if role != "system"), len(roles))
        limit *= 2
    rows = reader.read(bucket, chat, min(count, most + 1), oldest=True) if count else []
    return [row for row in rows if row["role"] == "system"]


def _newest_first(bucket: Bucket, chat: Selection, page: int, by_tokens: bool) -> Iterator[Json]:
    older, size = chat, 0
    while True:
        try:
            rows = reader.read(bucket, older, page)
        except Failure as failure:
            if failure.code != TOO_LARGE or not by_tokens or page == 1:
                raise
            page = 1  # the messages are huge, and the window may need only a few
            continue
        yield from map(_message, rows)
        if len(rows) < page:
            return
        size += sum(len(row["message"]) + len(row["data"] or "") for row in rows)
        limits.check_result(size)
        older, page = chat.before(Position.of(rows[-1])), min(page * 2, _LARGEST_PAGE)


def context(
    bucket: str | None,
    chat_id: str | None,
    user_id: str | None,
    max_tokens: int | None,
    max_messages: int | None,
) -> str:
    opened, chat_id = open_bucket(bucket, "read"), arguments.identifier(chat_id, "chat_id")
    chat = selection.filtered(chat_id, user_id, None, all_chats=False)
    limit = arguments.count(max_messages, "max_messages")
    if max_tokens is not None:
        arguments.count(max_tokens, "max_tokens", 2**31 - 1)
    budget = choice.Budget(limit, max_tokens)

    opening = _opening(opened, chat, limit)
    head = [_message(row) for row in opening]
    if opening:
        chat = chat.after(Position.of(opening[-1]))
    if summary := summaries.read(opened, chat_id, "thread", user_id):
        head.append({"role": "system", "content": summary["summary"]})
        chat = chat.after(Position(summary["through_at"], summary["through_id"]))
    budget.require(head, "the opening system messages and the summary")

    def newest_user() -> Json | None:
        return next(map(_message, reader.read(opened, chat.also("role = 'user'"), 1)), None)

    history = _newest_first(opened, chat, min(limit, _FIRST_PAGE), max_tokens is not None)
    result = jsontext.dump(head + choice.choose(history, budget, newest_user))
    limits.check_result(limits.utf8_size(result))
    return result
