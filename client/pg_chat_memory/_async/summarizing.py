"""Rolling a chat's thread summary forward, with text from the application's model."""

from itertools import dropwhile
from typing import NamedTuple, Self

from pg_chat_memory._arguments import Id, Summarizer
from pg_chat_memory._async.context import AsyncContext
from pg_chat_memory._async.messages import AsyncMessages
from pg_chat_memory._concurrency import async_resolve
from pg_chat_memory.errors import InvalidArgument, TooLarge
from pg_chat_memory.results import Message

_LARGEST_CONTEXT = 10_000
_PAGE = 200


class _Part(NamedTuple):
    """What the model read: the summary so far, and the messages between two others."""

    bucket: str
    chat_id: Id
    so_far: str | None
    after_id: int | None
    rows: list[Message]
    before_id: int


class AsyncSummarizing(AsyncContext, AsyncMessages):
    async def summarize(
        self,
        bucket: str,
        chat_id: Id,
        summarize: Summarizer,
        *,
        max_tokens: int | None = None,
        max_messages: int = 50,
    ) -> str | None:
        """If the chat has outgrown the budget, summarize all but the turns that fill half of it.

        `summarize(summary so far, messages)` gives the new summary. It gets at most
        `max_messages` at a time. Returns the summary that was stored, if any.

        Defaults: max_tokens=None, max_messages=50.
        """
        whole = await self._window(bucket, chat_id, None, _LARGEST_CONTEXT)
        if whole and whole == await self._window(bucket, chat_id, max_tokens, max_messages):
            return None
        half = (max_tokens and -(-max_tokens // 2), -(-max_messages // 2))
        kept_turns = max((await self._window(bucket, chat_id, *half)).count("user"), 1)
        summary = await self.summary(bucket, chat_id)
        text, through_id = (summary.summary, summary.through_id) if summary else (None, None)
        rows = await self._rows_between(bucket, chat_id, through_id, None)
        turns = [index for index, row in enumerate(rows) if row.role == "user"]
        cut = turns[-kept_turns:][0] if turns else 0
        for start in range(0, cut, max_messages):
            end = min(start + max_messages, cut)
            part = _Part(bucket, chat_id, text, through_id, rows[start:end], rows[end].id)
            written = await async_resolve(summarize(text, rows[start:end]))
            if not await self._store(part, written):
                return None
            text, through_id = written, part.rows[-1].id
        return text if cut else None

    async def _store(self, part: _Part, written: str) -> bool:
        """Store nothing if what the model read is no longer what the chat holds."""
        bucket, chat_id = part.bucket, part.chat_id

        async def store(held: Self) -> bool:
            if part.so_far is not None:
                # Storing overwrites the old summary, so that one is checked before. Deleting no
                # message takes the chat's lock, and nobody can be forgotten between the two steps.
                await held._do("delete_ids", bucket=bucket, chat_id=chat_id, ids=[], confirm=True)
            summary = await held.summary(bucket, chat_id)
            if (summary.summary if summary else None) != part.so_far:
                return False
            stored = await held.set_summary(bucket, chat_id, written, through_id=part.rows[-1].id)
            # Storing waits for deletions and for earlier messages, so only now are all to be seen.
            return stored and await held._is_unchanged(part)

        try:
            return await self._attempt(store)
        except InvalidArgument:
            # Either the last message that it covers is gone, or the model's text was refused.
            if await self._is_unchanged(part):
                raise
            return False

    async def _is_unchanged(self, part: _Part) -> bool:
        async def compare(held: Self) -> bool:
            ends = part.after_id, part.before_id
            return part.rows == await held._rows_between(part.bucket, part.chat_id, *ends)

        try:
            # If `before_id` is gone, the error must not abort the caller's transaction.
            return await self._attempt(compare)
        except InvalidArgument:
            return False

    async def _window(
        self, bucket: str, chat_id: Id, max_tokens: int | None, max_messages: int
    ) -> list[str]:
        """The roles of the context that fits this budget."""
        try:
            context = await self.context(
                bucket, chat_id, max_tokens=max_tokens, max_messages=max_messages
            )
        except TooLarge:
            return []
        return [message["role"] for message in context]

    async def _rows_between(
        self, bucket: str, chat_id: Id, after_id: int | None, before_id: int | None
    ) -> list[Message]:
        """Without the opening system messages, which every context keeps anyway."""
        rows: list[Message] = []
        while page := (
            await self.fetch(
                bucket,
                chat_id,
                max_messages=_PAGE,
                max_age_hours=0,
                before_id=rows[0].id if rows else before_id,
            )
        ):
            ids = [row.id for row in page]
            if after_id in ids:
                return page[ids.index(after_id) + 1 :] + rows
            rows[:0] = page
        return list(dropwhile(lambda row: row.role == "system", rows))
