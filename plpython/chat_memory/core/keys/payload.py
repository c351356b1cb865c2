"""The per-user formats: `enc:<version>:<key id>:<iv>:<tag>:<ciphertext>`.

In v1 the id names a root key, from which the user's is derived. In v2 it names a stored key.
"""

import re
from typing import NamedTuple

from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.core.keys.cipher import Cipher, undecryptable
from chat_memory.core.keys.keyring import KEY_ID, KeyRing

BUCKET_FIELDS = "bucket/"
_COMPLETE = rf"enc:v1:({KEY_ID}):[A-Za-z0-9+/]{{16}}:[A-Za-z0-9+/]{{22}}==:[A-Za-z0-9+/]*={{0,2}}"


STORED = "enc:v2:"
STORED_ID_LENGTH = 24
# Stands for all stored keys in a report. No root key can have this id.
ANY_STORED_KEY = "(user key)"


class StoredKey(NamedTuple):
    id: str
    cipher: Cipher

    # No part of the associated data can hold NUL, so it reads in only one way.
    def encrypt(self, plaintext: str, user_id: str, thread_id: str, field: str) -> str:
        sealed = self.cipher.encrypt(plaintext, f"{user_id}\0{thread_id}\0{field}")
        return f"{STORED}{self.id}:{sealed}"

    def decrypt(self, value: str, user_id: str, thread_id: str, field: str) -> str:
        parts = value.split(":", 5)
        if len(parts) != 6 or parts[2] != self.id:
            raise undecryptable()
        return self.cipher.decrypt(parts[3], parts[4], parts[5], f"{user_id}\0{thread_id}\0{field}")


def stored_key_id(value: str) -> str:
    return value[len(STORED) : len(STORED) + STORED_ID_LENGTH]


def plain_length(value: str) -> int:
    """The bytes of a payload's plaintext, which takes no key."""
    return len(value.rpartition(":")[2].rstrip("=")) * 3 // 4


def key_label(value: str) -> str | None:
    """The key of a bucket's value, for a report."""
    return ANY_STORED_KEY if value.startswith(STORED) else key_id(value)


def prefix(key_id: str) -> str:
    return f"enc:v1:{key_id}:"


def encrypt(ring: KeyRing, plaintext: str, user_id: str, thread_id: str, field: str) -> str:
    key_id, key = ring.active()
    sealed = key.for_user(user_id).encrypt(plaintext, f"{user_id}:{thread_id}:{field}")
    return prefix(key_id) + sealed


def decrypt(ring: KeyRing, value: str, user_id: str, thread_id: str, field: str) -> str:
    parts = value.split(":", 5)
    if len(parts) != 6 or parts[0] != "enc" or parts[1] != "v1":
        raise undecryptable()
    try:
        key = ring.key(parts[2])
    except Failure:
        # Only a well-formed payload's key id may be quoted; anything else may be chat text.
        if key_id(value) is None:
            raise undecryptable() from None
        raise
    associated = f"{user_id}:{thread_id}:{field}"
    return key.for_user(user_id).decrypt(parts[3], parts[4], parts[5], associated)


def key_id(value: str) -> str | None:
    """The key of a complete, well-formed payload."""
    match = re.fullmatch(_COMPLETE, value) if value.startswith("enc:v1:") else None
    return match[1] if match else None


def claims_encryption(value: str) -> bool:
    """Outside buckets, such a value decrypts or fails, and any other is plaintext."""
    return value.startswith("enc:v") and "0" <= value[5:6] <= "9"


def own_field(field: str) -> str:
    """Check a caller's field, so that it can never make the associated data of a bucket row."""
    if not field or ":" in field or field.startswith(BUCKET_FIELDS):
        raise Failure(
            BAD_ARGUMENT,
            f'field must not be empty, hold a colon or start with "{BUCKET_FIELDS}"',
            "Name the column, as in 'messages.content'.",
        )
    return field
