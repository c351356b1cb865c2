"""Acting as one user, and all that a bucket holds about them."""

from pg_chat_memory._arguments import DEFAULT, Id
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory.results import (
    Json,
)


class AsyncUsers(AsyncBase):
    async def act_as(self, user_id: Id) -> None:
        """Refuse the ids and chats of other users, until your own transaction ends.

        Outside a transaction of yours, it ends at once and guards nothing. Use `as_user` there.
        """
        await self._do("act_as", user_id=user_id)

    async def export_user(self, bucket: str, user_id: Id) -> Json:
        """Return all that a bucket holds about a user, decrypted."""
        return await self._value(Json, "export_user", bucket=bucket, user_id=user_id)

    async def export_part(self, bucket: str, user_id: Id, *, after: str | None = DEFAULT) -> Json:
        """Return a part of a large export. Pass its field `next` as `after`, until that is None.

        Defaults: after=None.
        """
        return await self._value(Json, "export_part", bucket=bucket, user_id=user_id, after=after)

    async def forget_user(self, bucket: str, user_id: Id, *, confirm: bool = DEFAULT) -> int:
        """Delete all that a bucket holds about a user. Needs `confirm=True`.

        Defaults: confirm=False.
        """
        return await self._value(
            int, "forget_user", bucket=bucket, user_id=user_id, confirm=confirm
        )
