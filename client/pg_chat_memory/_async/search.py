"""Searching messages by their words."""

from pg_chat_memory._arguments import DEFAULT, Id
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory.results import Hit


class AsyncSearch(AsyncBase):
    async def search(
        self,
        bucket: str,
        query: str,
        chat_id: Id | None = DEFAULT,
        user_id: Id | None = DEFAULT,
        *,
        role: str | None = DEFAULT,
        all_chats: bool = DEFAULT,
        max_messages: int = DEFAULT,
        max_age_hours: float | None = DEFAULT,
        neighbours: bool = DEFAULT,
        language: str = DEFAULT,
    ) -> list[Hit]:
        """Return the messages that best match the query's words, best first.

        Defaults: chat_id=None, user_id=None, role=None, all_chats=False, max_messages=10,
        max_age_hours=0, neighbours=False, language="english".
        """
        return await self._all(
            Hit,
            "search",
            bucket=bucket,
            query=query,
            chat_id=chat_id,
            user_id=user_id,
            role=role,
            all_chats=all_chats,
            max_messages=max_messages,
            max_age_hours=max_age_hours,
            neighbours=neighbours,
            language=language,
        )
