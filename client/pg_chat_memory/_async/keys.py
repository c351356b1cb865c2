"""Keys, and moving a bucket from one key to another."""

from collections.abc import Mapping

from pg_chat_memory._arguments import DEFAULT
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory.results import (
    Key,
    Verification,
)


class AsyncKeys(AsyncBase):
    async def set_key_file(self, path: str | None) -> None:
        """Tell the server where its key file is."""
        await self._do("set_key_file", path=path)

    async def create_key(self, key_id: str | None = DEFAULT) -> str:
        """Add a new key to the key file, and return its id.

        Defaults: key_id=None.
        """
        return await self._value(str, "create_key", key_id=key_id)

    async def activate_key(self, key_id: str) -> None:
        """Encrypt with this key from now on."""
        await self._do("activate_key", key_id=key_id)

    async def keys(self) -> list[Key]:
        """List the keys and their status, without their secrets."""
        return await self._all(Key, "keys")

    async def unlock(self, keys: Mapping[str, str] | str, scope: str = DEFAULT) -> None:
        """Hand keys to a connection that you manage. Otherwise, give the client `keys=`.

        Defaults: scope="transaction".
        """
        await self._do("unlock", keys=keys, scope=scope)

    async def set_encryption(self, bucket: str, encryption: str) -> None:
        """Change a bucket's encryption mode."""
        await self._do("set_encryption", bucket=bucket, encryption=encryption)

    async def reencrypt(self, bucket: str, *, batch_size: int = DEFAULT) -> str:
        """Rewrite a bucket's rows with the active key.

        Returns the closing report. Progress goes to the client's `on_notice`.

        Defaults: batch_size=1000.
        """
        return await self._value(str, "reencrypt", bucket=bucket, batch_size=batch_size)

    async def verify(self, bucket: str) -> list[Verification]:
        """Try to decrypt all of a bucket, and count the values that fail."""
        return await self._all(Verification, "verify", bucket=bucket)

    async def retire_key(self, key_id: str) -> None:
        """Mark a key that no bucket needs as retired, so that its secret can be destroyed."""
        await self._do("retire_key", key_id=key_id)

    async def store_user_keys(self, bucket: str) -> None:
        """Give each user of the bucket a random key, which forgetting destroys. No way back."""
        await self._do("store_user_keys", bucket=bucket)

    async def export_user_keys(self, bucket: str) -> str:
        """The wrapped user keys and the tombstones, with which older backups open."""
        return await self._value(str, "export_user_keys", bucket=bucket)

    async def import_user_keys(self, bucket: str, keys: str) -> None:
        """Apply an export to a restored backup. This deletes the rows of forgotten users."""
        await self._do("import_user_keys", bucket=bucket, keys=keys)
