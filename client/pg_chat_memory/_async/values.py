"""Encrypting and decrypting single values."""

from pg_chat_memory._arguments import DEFAULT, Id
from pg_chat_memory._async.base import AsyncBase


class AsyncValues(AsyncBase):
    async def encrypt(self, plaintext: str, user_id: Id, thread_id: Id, field: str) -> str:
        """Encrypt a value for this user, thread and field."""
        return await self._value(
            str, "encrypt", plaintext=plaintext, user_id=user_id, thread_id=thread_id, field=field
        )

    async def decrypt(self, value: str, user_id: Id, thread_id: Id, field: str) -> str:
        """Decrypt a value that was encrypted for this user, thread and field."""
        return await self._value(
            str, "decrypt", value=value, user_id=user_id, thread_id=thread_id, field=field
        )

    async def reencrypt_value(self, value: str, user_id: Id, thread_id: Id, field: str) -> str:
        """Encrypt an encrypted value again, with the active key."""
        return await self._value(
            str, "reencrypt_value", value=value, user_id=user_id, thread_id=thread_id, field=field
        )

    async def key_id(self, value: str) -> str | None:
        """Return the id of the key that a value was encrypted with."""
        return await self._value(str, "key_id", value=value)

    async def encrypt_external(self, plaintext: str, key_id: str | None = DEFAULT) -> str:
        """Encrypt a value in the external format.

        Defaults: key_id=None.
        """
        return await self._value(str, "encrypt_external", plaintext=plaintext, key_id=key_id)

    async def decrypt_external(self, value: str) -> str:
        """Decrypt a value in the external format."""
        return await self._value(str, "decrypt_external", value=value)
