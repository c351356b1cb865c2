"""AES-256-GCM over text, in the shape `<iv>:<tag>:<ciphertext>` that both formats share."""

import os
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from pybase64 import b64decode, b64encode_as_string

from chat_memory.core.errors import UNDECRYPTABLE, Failure

# How the base64 of a tag ends, if its spare bits are zero.
_TAG_ENDS = frozenset(f"{last}==" for last in "AQgw")


def derive(secret: bytes, salt: bytes, info: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt, info).derive(secret)


def undecryptable() -> Failure:
    return Failure(
        UNDECRYPTABLE,
        "the value fails to decrypt",
        "It was changed or moved, or belongs to another user, thread, field or secret.",
    )


class Cipher:
    """Encrypts with a fresh random IV. Every failure to decrypt looks the same."""

    __slots__ = ("_decrypt", "_encrypt")

    def __init__(self, key: bytes) -> None:
        aead = AESGCM(key)
        self._encrypt = aead.encrypt
        self._decrypt = aead.decrypt

    def encrypt(self, plaintext: str, associated: str) -> str:
        iv = os.urandom(12)
        sealed = self._encrypt(iv, plaintext.encode(), associated.encode())
        head = b64encode_as_string(iv + sealed[-16:])
        return f"{head[:16]}:{head[16:]}:{b64encode_as_string(sealed[:-16])}"

    def decrypt(self, value: str, start: int, associated: str) -> str:
        """What `encrypt` gave lies in `value` from `start` on."""
        try:
            iv, tag, ciphertext = value[start:].split(":", 2)
            both, body = b64decode(iv + tag, None, True), b64decode(ciphertext, None, True)
            # Base64 has spare bits, so other spellings give the same bytes. Only ours counts.
            if len(iv) == 16 and tag[21:] in _TAG_ENDS and b64encode_as_string(body) == ciphertext:
                return self._decrypt(both[:12], body + both[12:], associated.encode()).decode()
        except (ValueError, InvalidTag):
            pass
        raise undecryptable()


def warm_up() -> None:
    """Take each path once: `cryptography` imports some of its modules only on first use."""
    cipher = Cipher(derive(b"", b"", b""))
    with suppress(Failure):
        cipher.decrypt(cipher.encrypt("", ""), 0, "other")
