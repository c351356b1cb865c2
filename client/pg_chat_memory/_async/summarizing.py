"""Rolling a chat's thread summary forward, with text from the application's model."""

from itertools import dropwhile

from pg_chat_memory._arguments import Id, Summarizer
from pg_chat_memory._async.context import AsyncContext
from pg_chat_memory._async.messages import AsyncMessages
from pg_chat_memory._concurrency import async_resolve
from pg_chat_memory.errors import InvalidArgument, TooLarge
from pg_chat_memory.results import Message

_LARGEST_CONTEXT = 10_000
_PAGE = 200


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
        rows = await self._rows_after(bucket, chat_id, summary.through_id if summary else None)
        turns = [index for index, row in enumerate(rows) if row.role == "user"]
        cut = turns[-kept_turns:][0] if turns else 0
        text = summary.summary if summary else None
        for start in range(0, cut, max_messages):
            end = min(start + max_messages, cut)
            written = await async_resolve(summarize(text, rows[start:end]))
            if not await self._store(bucket, chat_id, text, rows[start : end + 1], written):
                return None
            text = written
        return text if cut else None

    async def _store(
        self, bucket: str, chat_id: Id, before: str | None, rows: list[Message], written: str
    ) -> bool:
        """Store nothing if what the model read was deleted or superseded while it worked.

        The last of `rows` is the first that the summary does not cover.
        """
        *covered, following = rows
        summary = await self.summary(bucket, chat_id)
        try:
            left = await self.fetch(
                bucket,
                chat_id,
                max_messages=len(covered),
                max_age_hours=0,
                before_id=following.id,
            )
        except InvalidArgument:
            return False
        if left != covered or (summary.summary if summary else None) != before:
            return False
        return await self.set_summary(bucket, chat_id, written, through_id=covered[-1].id)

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

    async def _rows_after(self, bucket: str, chat_id: Id, through_id: int | None) -> list[Message]:
        """Without the opening system messages, which every context keeps anyway."""
        rows: list[Message] = []
        while page := (
            await self.fetch(
                bucket,
                chat_id,
                max_messages=_PAGE,
                max_age_hours=0,
                before_id=rows[0].id if rows else None,
            )
        ):
            ids = [row.id for row in page]
            if through_id in ids:
                return page[ids.index(through_id) + 1 :] + rows
            rows[:0] = page
        return list(dropwhile(lambda row: row.role == "system", rows))
