"""Naming and listing chats."""

from datetime import datetime

from pg_chat_memory._arguments import DEFAULT, Id
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory.results import ChatEntry, ChatInfo, Json


class AsyncChats(AsyncBase):
    async def set_chat(
        self,
        bucket: str,
        chat_id: Id,
        user_id: Id,
        *,
        title: str | None = DEFAULT,
        metadata: Json | None = DEFAULT,
    ) -> ChatInfo:
        """Create or change a chat, and return it. None leaves a field as it is.

        An empty title clears it. `metadata` is merged in, and a key set to None is removed.

        Defaults: title=None, metadata=None.
        """
        rows = await self._all(
            ChatInfo,
            "set_chat",
            bucket=bucket,
            chat_id=chat_id,
            user_id=user_id,
            title=title,
            metadata=metadata,
        )
        return rows[0]

    async def list_chats(
        self,
        bucket: str,
        user_id: Id | None = DEFAULT,
        *,
        chat_id: Id | None = DEFAULT,
        all_chats: bool = DEFAULT,
        metadata: Json | None = DEFAULT,
        max_chats: int = DEFAULT,
        before: datetime | None = DEFAULT,
    ) -> list[ChatInfo]:
        """List the chats that a user owns, latest first, whose metadata contains `metadata`.

        For the next page, pass the last `last_at` as `before`.

        Defaults: user_id=None, chat_id=None, all_chats=False, metadata=None, max_chats=20,
        before=None.
        """
        return await self._all(
            ChatInfo,
            "list_chats",
            bucket=bucket,
            user_id=user_id,
            chat_id=chat_id,
            all_chats=all_chats,
            metadata=metadata,
            max_chats=max_chats,
            before=before,
        )

    async def chats(
        self,
        bucket: str,
        user_id: Id,
        *,
        max_chats: int = DEFAULT,
        before: datetime | None = DEFAULT,
    ) -> list[ChatEntry]:
        """List the chats in which a user has written, the most recently used first.

        Defaults: max_chats=20, before=None.
        """
        return await self._all(
            ChatEntry, "chats", bucket=bucket, user_id=user_id, max_chats=max_chats, before=before
        )
