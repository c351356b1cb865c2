"""A user's chats."""

from datetime import datetime

from pg_chat_memory._arguments import DEFAULT, Id
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory.results import (
    ChatEntry,
)


class AsyncChats(AsyncBase):
    async def chats(
        self,
        bucket: str,
        user_id: Id,
        *,
        max_chats: int = DEFAULT,
        before: datetime | None = DEFAULT,
    ) -> list[ChatEntry]:
        """List a user's chats, the most recently used first.

        Defaults: max_chats=20, before=None.
        """
        return await self._all(
            ChatEntry, "chats", bucket=bucket, user_id=user_id, max_chats=max_chats, before=before
        )
