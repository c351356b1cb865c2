"""AES-256-GCM over text, in the shape `<iv>:<tag>:<ciphertext>` that both formats share."""

import os
from binascii import a2b_base64, b2a_base64
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from chat_memory.core.errors import UNDECRYPTABLE, Failure

# Base64 leaves bits unused before its padding. They must be zero, or an altered payload
# would still decrypt.
_BEFORE_TWO_PADS = "AQgw"
_BEFORE_ONE_PAD = "AEIMQUYcgkosw048"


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
        head = b2a_base64(iv + sealed[-16:], newline=False).decode()
        return f"{head[:16]}:{head[16:]}:{b2a_base64(sealed[:-16], newline=False).decode()}"

    def decrypt(self, iv: str, tag: str, ciphertext: str, associated: str) -> str:
        try:
            head = a2b_base64(iv + tag, strict_mode=True)
            body = a2b_base64(ciphertext, strict_mode=True)
            odd = len(body) % 3
            if (
                len(iv) == 16
                and len(head) == 28
                and tag[21] in _BEFORE_TWO_PADS
                and len(ciphertext) == (len(body) + 2) // 3 * 4
                and (
                    not odd
                    or ciphertext[odd - 4] in (_BEFORE_TWO_PADS if odd == 1 else _BEFORE_ONE_PAD)
                )
            ):
                plain = self._decrypt(head[:12], body + head[12:], associated.encode())
                return plain.decode()
        except (ValueError, InvalidTag):
            pass
        raise undecryptable()


def warm_up() -> None:
    """Take each path once: `cryptography` imports some of its modules only on first use."""
    cipher = Cipher(derive(b"", b"", b""))
    iv, tag, ciphertext = cipher.encrypt("", "").split(":")
    with suppress(Failure):
        cipher.decrypt(iv, tag, ciphertext, "other")
