"""What a model is shown of a chat, and the summaries that go into it."""

from typing import Any

from pg_chat_memory._arguments import DEFAULT, Id
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory.results import (
    Summary,
)


class AsyncContext(AsyncBase):
    async def context(
        self,
        bucket: str,
        chat_id: Id,
        user_id: Id | None = DEFAULT,
        *,
        max_tokens: int | None = DEFAULT,
        max_messages: int = DEFAULT,
    ) -> list[Any]:
        """Return the chat-completions messages that fit the budget.

        Each is a dict. They are typed as Any so that a model's SDK takes them as `messages=`.

        Defaults: user_id=None, max_tokens=None, max_messages=50.
        """
        return await self._value(
            list[Any],
            "context",
            bucket=bucket,
            chat_id=chat_id,
            user_id=user_id,
            max_tokens=max_tokens,
            max_messages=max_messages,
        )

    async def set_summary(
        self,
        bucket: str,
        chat_id: Id,
        summary: str,
        kind: str = DEFAULT,
        *,
        through_id: int | None = DEFAULT,
    ) -> bool:
        """Store a summary of a chat, and return whether it was stored.

        Defaults: kind="thread", through_id=None.
        """
        return await self._value(
            bool,
            "set_summary",
            bucket=bucket,
            chat_id=chat_id,
            summary=summary,
            kind=kind,
            through_id=through_id,
        )

    async def summary(self, bucket: str, chat_id: Id, kind: str = DEFAULT) -> Summary | None:
        """Return a chat's summary, or None if it has none.

        Defaults: kind="thread".
        """
        return await self._first(Summary, "summary", bucket=bucket, chat_id=chat_id, kind=kind)
