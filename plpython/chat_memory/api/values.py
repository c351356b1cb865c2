"""Encryption of single values, for any table. A NULL value gives NULL."""

from typing import NamedTuple

from chat_memory.core import arguments, limits
from chat_memory.core.errors import BAD_ARGUMENT, UNDECRYPTABLE, Failure
from chat_memory.core.jsontext import storable
from chat_memory.core.keys import external, payload
from chat_memory.core.keys.cipher import undecryptable
from chat_memory.store import acting
from chat_memory.store.keys import key_state


class _Binding(NamedTuple):
    """What a value's ciphertext is tied to."""

    user_id: str
    thread_id: str
    field: str


def _binding(user_id: str | None, thread_id: str | None, field: str | None) -> _Binding:
    """NULL is an error here: a NULL result would blank the column in an UPDATE."""
    if not arguments.required(user_id, "user_id"):
        raise Failure(BAD_ARGUMENT, "user_id must not be empty")
    acting.require_self(acting.current(), user_id)
    return _Binding(
        user_id or "",
        arguments.required(thread_id, "thread_id"),
        payload.own_field(arguments.required(field, "field")),
    )


def _plaintext(text: str) -> str:
    limits.check_text(text, limits.MESSAGE_BYTES, "the value")
    return text


def _stored(text: str) -> str:
    limits.check_text(text, limits.PAYLOAD_BYTES, "the value")
    return text


def encrypt(
    plaintext: str | None, user_id: str | None, thread_id: str | None, field: str | None
) -> str | None:
    if plaintext is None:
        return None
    binding = _binding(user_id, thread_id, field)
    return payload.encrypt(
        key_state.ring(), _plaintext(plaintext), binding.user_id, binding.thread_id, binding.field
    )


def decrypt(
    value: str | None, user_id: str | None, thread_id: str | None, field: str | None
) -> str | None:
    if value is None:
        return None
    binding = _binding(user_id, thread_id, field)
    if not payload.claims_encryption(value):
        return value
    return storable(
        payload.decrypt(
            key_state.ring(), _stored(value), binding.user_id, binding.thread_id, binding.field
        )
    )


def reencrypt_value(
    value: str | None, user_id: str | None, thread_id: str | None, field: str | None
) -> str | None:
    if value is None:
        return None
    binding, ring = _binding(user_id, thread_id, field), key_state.ring()
    if not payload.claims_encryption(value):
        return payload.encrypt(
            ring, _plaintext(value), binding.user_id, binding.thread_id, binding.field
        )
    plaintext = payload.decrypt(
        ring, _stored(value), binding.user_id, binding.thread_id, binding.field
    )
    if value.startswith(payload.prefix(ring.active()[0])):
        return value
    return payload.encrypt(ring, plaintext, binding.user_id, binding.thread_id, binding.field)


def key_id(value: str | None) -> str | None:
    if value is None or not payload.claims_encryption(value):
        return None
    if value.startswith(payload.STORED):
        raise Failure(
            UNDECRYPTABLE,
            "the value is under a stored user key, which has no root key of its own",
            "memory_verify shows the keys of a bucket.",
        )
    found = payload.key_id(value)
    if found is None:
        raise undecryptable()
    return found


def encrypt_external(plaintext: str | None, key_id: str | None) -> str | None:
    return (
        None
        if plaintext is None
        else external.encrypt(key_state.ring(), _plaintext(plaintext), key_id)
    )


def decrypt_external(value: str | None) -> str | None:
    return None if value is None else storable(external.decrypt(key_state.ring(), _stored(value)))
