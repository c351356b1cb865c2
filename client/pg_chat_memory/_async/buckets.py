"""Creating, listing and dropping buckets."""

from pg_chat_memory._arguments import DEFAULT
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory.results import (
    Bucket,
)


class AsyncBuckets(AsyncBase):
    async def create_bucket(self, bucket: str, encryption: str = DEFAULT) -> str:
        """Create a bucket, and return the name of its table.

        Defaults: encryption="required".
        """
        return await self._value(str, "create_bucket", bucket=bucket, encryption=encryption)

    async def adopt_bucket(self, bucket: str, time_zone: str | None = DEFAULT) -> str:
        """Make a bucket of a conversation table that already exists.

        Defaults: time_zone=None.
        """
        return await self._value(str, "adopt_bucket", bucket=bucket, time_zone=time_zone)

    async def drop_bucket(self, bucket: str, *, confirm: bool = DEFAULT) -> str:
        """Drop a bucket with all that it holds. Needs `confirm=True`.

        Defaults: confirm=False.
        """
        return await self._value(str, "drop_bucket", bucket=bucket, confirm=confirm)

    async def buckets(self) -> list[Bucket]:
        """List the buckets."""
        return await self._all(Bucket, "buckets")
