"""Storing and reading messages."""

from pg_chat_memory._arguments import DEFAULT, Id, MessageInput
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory._calls import fits_text
from pg_chat_memory.results import Json, Message


class AsyncMessages(AsyncBase):
    async def insert(
        self,
        bucket: str,
        chat_id: Id,
        user_id: Id,
        message: str,
        role: str = DEFAULT,
        *,
        idempotency_key: Id | None = DEFAULT,
    ) -> Message:
        """Store one message of plain text, and return it.

        Defaults: role="user", idempotency_key=None.
        """
        if isinstance(message, str) and not fits_text(message):
            whole = {"role": "user" if role is DEFAULT else role, "content": message}
            rows = await self._all(
                Message,
                "append",
                bucket=bucket,
                chat_id=chat_id,
                user_id=user_id,
                messages=[whole],
                idempotency_key=idempotency_key,
            )
        else:
            rows = await self._all(
                Message,
                "insert",
                bucket=bucket,
                chat_id=chat_id,
                user_id=user_id,
                message=message,
                role=role,
                idempotency_key=idempotency_key,
            )
        return rows[0]

    async def append(
        self,
        bucket: str,
        chat_id: Id,
        user_id: Id,
        messages: MessageInput,
        *,
        idempotency_key: Id | None = DEFAULT,
    ) -> list[Message]:
        """Store one message or a list of them, in any dialect, and return what was stored.

        A message is a dict, an SDK's own object or a LangChain message. A model's whole response
        stands for its messages.

        Defaults: idempotency_key=None.
        """
        return await self._all(
            Message,
            "append",
            bucket=bucket,
            chat_id=chat_id,
            user_id=user_id,
            messages=messages,
            idempotency_key=idempotency_key,
        )

    async def update_message(
        self,
        bucket: str,
        chat_id: Id,
        id: int,
        message: str | None = DEFAULT,
        *,
        metadata: Json | None = DEFAULT,
    ) -> Message:
        """Change a message's text or metadata, and return it. It keeps its id and place.

        `metadata` is merged in, and a key set to None is removed.

        Defaults: message=None, metadata=None.
        """
        rows = await self._all(
            Message,
            "update_message",
            bucket=bucket,
            chat_id=chat_id,
            id=id,
            message=message,
            metadata=metadata,
        )
        return rows[0]

    async def fetch(
        self,
        bucket: str,
        chat_id: Id | None = DEFAULT,
        user_id: Id | None = DEFAULT,
        *,
        role: str | None = DEFAULT,
        all_chats: bool = DEFAULT,
        max_messages: int = DEFAULT,
        max_age_hours: float | None = DEFAULT,
        oldest: bool = DEFAULT,
        before_id: int | None = DEFAULT,
    ) -> list[Message]:
        """Return the newest messages, oldest first. `max_age_hours=0` lifts the age limit.

        Defaults: chat_id=None, user_id=None, role=None, all_chats=False, max_messages=10,
        max_age_hours=24, oldest=False, before_id=None.
        """
        return await self._all(
            Message,
            "fetch",
            bucket=bucket,
            chat_id=chat_id,
            user_id=user_id,
            role=role,
            all_chats=all_chats,
            max_messages=max_messages,
            max_age_hours=max_age_hours,
            oldest=oldest,
            before_id=before_id,
        )

    async def text(
        self,
        bucket: str,
        chat_id: Id | None = DEFAULT,
        user_id: Id | None = DEFAULT,
        *,
        role: str | None = DEFAULT,
        all_chats: bool = DEFAULT,
        max_messages: int = DEFAULT,
        max_age_hours: float | None = DEFAULT,
        oldest: bool = DEFAULT,
        include_id: bool = DEFAULT,
        include_chat_id: bool = DEFAULT,
        include_user_id: bool = DEFAULT,
        include_time: bool = DEFAULT,
        include_role: bool = DEFAULT,
        include_message: bool = DEFAULT,
    ) -> str:
        """Return the messages that `fetch` would, as one transcript.

        Defaults: chat_id=None, user_id=None, role=None, all_chats=False, max_messages=10,
        max_age_hours=24, oldest=False, include_id=False, include_chat_id=False,
        include_user_id=False, include_time=False, include_role=True, include_message=True.
        """
        return await self._value(
            str,
            "text",
            bucket=bucket,
            chat_id=chat_id,
            user_id=user_id,
            role=role,
            all_chats=all_chats,
            max_messages=max_messages,
            max_age_hours=max_age_hours,
            oldest=oldest,
            include_id=include_id,
            include_chat_id=include_chat_id,
            include_user_id=include_user_id,
            include_time=include_time,
            include_role=include_role,
            include_message=include_message,
        )
