"""What a model is shown of a chat, and the summaries that go into it."""

from typing import Any

from pg_chat_memory._arguments import DEFAULT, Id, MessageInput
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory._calls import in_batches
from pg_chat_memory.results import Json, Summary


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
        """Return the messages that fit the budget, as they were appended.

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

    async def prompt(
        self,
        bucket: str,
        chat_id: Id,
        format: str = DEFAULT,
        *,
        max_tokens: int | None = DEFAULT,
        max_messages: int | None = DEFAULT,
        user_id: Id | None = DEFAULT,
        recall_tokens: int = DEFAULT,
        question: str | None = DEFAULT,
    ) -> Any:
        """Return the fields of a request, as a dict to spread into an SDK's call. Give a limit.

        `format` is "openai-chat", "openai-responses", "anthropic", "gemini" or "langchain".
        Google's SDK takes it as `contents=request.pop("contents"), config=request`.

        Defaults: format="openai-chat", max_tokens=None, max_messages=None, user_id=None,
        recall_tokens=0, question=None.
        """
        return await self._value(
            Json,
            "prompt",
            bucket=bucket,
            chat_id=chat_id,
            format=format,
            max_tokens=max_tokens,
            max_messages=max_messages,
            user_id=user_id,
            recall_tokens=recall_tokens,
            question=question,
        )

    async def convert(self, messages: MessageInput, format: str) -> list[list[Any]]:
        """Return, for each message, the list of what it becomes in a format of `prompt`.

        It takes what `append` takes, and stores nothing. A long list is sent in several calls.
        """
        converted: list[list[Any]] = []
        for batch in in_batches(messages):
            converted += await self._value(
                list[list[Any]], "convert", messages=batch, format=format
            )
        return converted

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
