"""Deleting messages."""

from collections.abc import Iterable

from pg_chat_memory._arguments import DEFAULT, Id
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory.results import (
    Message,
)


class AsyncDeletes(AsyncBase):
    async def pop(self, bucket: str, chat_id: Id) -> Message | None:
        """Delete the chat's newest message, and return it. None if the chat is empty."""
        return await self._first(Message, "pop", bucket=bucket, chat_id=chat_id)

    async def delete_oldest(
        self,
        bucket: str,
        chat_id: Id | None = DEFAULT,
        user_id: Id | None = DEFAULT,
        *,
        role: str | None = DEFAULT,
        all_chats: bool = DEFAULT,
        max_messages: int = DEFAULT,
        confirm: bool = DEFAULT,
    ) -> int:
        """Delete the oldest messages, and return how many. Needs `confirm=True`.

        Defaults: chat_id=None, user_id=None, role=None, all_chats=False, max_messages=5,
        confirm=False.
        """
        return await self._value(
            int,
            "delete_oldest",
            bucket=bucket,
            chat_id=chat_id,
            user_id=user_id,
            role=role,
            all_chats=all_chats,
            max_messages=max_messages,
            confirm=confirm,
        )

    async def delete(
        self,
        bucket: str,
        chat_id: Id | None = DEFAULT,
        user_id: Id | None = DEFAULT,
        *,
        role: str | None = DEFAULT,
        all_chats: bool = DEFAULT,
        older_than_hours: float = DEFAULT,
        confirm: bool = DEFAULT,
    ) -> int:
        """Delete messages by age, and return how many. Needs `confirm=True`.

        Defaults: chat_id=None, user_id=None, role=None, all_chats=False, older_than_hours=168,
        confirm=False.
        """
        return await self._value(
            int,
            "delete",
            bucket=bucket,
            chat_id=chat_id,
            user_id=user_id,
            role=role,
            all_chats=all_chats,
            older_than_hours=older_than_hours,
            confirm=confirm,
        )

    async def delete_chat(
        self, bucket: str, chat_id: Id, *, from_id: int | None = DEFAULT, confirm: bool = DEFAULT
    ) -> int:
        """Delete a chat, or its messages from `from_id` on. Needs `confirm=True`.

        Returns how many messages were deleted.

        Defaults: from_id=None, confirm=False.
        """
        return await self._value(
            int, "delete_chat", bucket=bucket, chat_id=chat_id, from_id=from_id, confirm=confirm
        )

    async def delete_ids(
        self, bucket: str, chat_id: Id, ids: Iterable[int], *, confirm: bool = DEFAULT
    ) -> int:
        """Delete these messages of a chat, and return how many. Needs `confirm=True`.

        Defaults: confirm=False.
        """
        return await self._value(
            int, "delete_ids", bucket=bucket, chat_id=chat_id, ids=ids, confirm=confirm
        )
