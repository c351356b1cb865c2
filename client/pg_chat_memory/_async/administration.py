"""Upgrades, the health check and access to buckets."""

from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory.results import (
    Finding,
)


class AsyncAdministration(AsyncBase):
    async def upgrade(self) -> str:
        """Bring all buckets to this release's format. Returns the closing report."""
        return await self._value(str, "upgrade")

    async def check(self) -> list[Finding]:
        """Check the installation, and return each finding with its remedy."""
        return await self._all(Finding, "check")

    async def grant(self, bucket: str, grantee: str, access: str) -> None:
        """Give a database role access to a bucket."""
        await self._do("grant", bucket=bucket, grantee=grantee, access=access)

    async def revoke(self, bucket: str, grantee: str) -> None:
        """Take away a database role's access to a bucket."""
        await self._do("revoke", bucket=bucket, grantee=grantee)
