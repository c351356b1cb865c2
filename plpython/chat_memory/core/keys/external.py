"""The external format, with one key for the deployment: `v1:k<n>:<iv>:<tag>:<ciphertext>`."""

import re
from binascii import a2b_base64

from chat_memory.core import limits
from chat_memory.core.errors import BAD_ARGUMENT, BAD_KEY, Failure
from chat_memory.core.keys.cipher import Cipher, derive, undecryptable
from chat_memory.core.keys.keyring import EXTERNAL, KeyRing

_NAME = r"k[0-9]{1,54}"
_ASSOCIATED = "organic-llm-memory:v1"


def encrypt(ring: KeyRing, plaintext: str, key_id: str | None) -> str:
    name = _highest(ring) if key_id is None else key_id.removeprefix(EXTERNAL)
    if not re.fullmatch(_NAME, name):
        raise Failure(BAD_ARGUMENT, "the id of an external key is k and a number, such as k1")
    return f"v1:{name}:{_cipher(ring, name).encrypt(plaintext, _ASSOCIATED)}"


def decrypt(ring: KeyRing, value: str) -> str:
    """Text that starts with `v<n>:k<n>:` decrypts or fails, and any other is plaintext."""
    if not re.match(r"v[0-9]+:k[0-9]+:", value):
        return value
    version, name, *parts = value.split(":", 5)
    if version != "v1" or len(parts) != 3 or not re.fullmatch(_NAME, name):
        raise undecryptable()
    return _cipher(ring, name).decrypt(value, len(f"v1:{name}:"), _ASSOCIATED)


def _highest(ring: KeyRing) -> str:
    names = [
        key_id.removeprefix(EXTERNAL)
        for key_id in (*ring.unlocked, *ring.from_file())
        if re.fullmatch(re.escape(EXTERNAL) + _NAME, key_id)
    ]
    if not names:
        raise Failure(
            BAD_KEY,
            "there is no external key",
            "As a superuser, run: SELECT memory_create_key('external.k1');",
        )
    return max(names, key=lambda name: (int(name[1:]), name))


def _cipher(ring: KeyRing, name: str) -> Cipher:
    try:
        secret = a2b_base64(ring.key(EXTERNAL + name).secret.strip(), strict_mode=True)
    except ValueError:
        secret = b""
    if len(secret) < limits.SECRET_BYTES:
        raise Failure(
            BAD_KEY,
            f'key "{EXTERNAL}{name}" must be the base64 of {limits.SECRET_BYTES} bytes or more',
        )
    return Cipher(
        derive(secret, b"organic-llm-memory-encryption", b"organic-llm-memory-aes256gcm-v1")
    )
