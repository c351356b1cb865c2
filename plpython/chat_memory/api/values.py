"""Encryption of single values, for any table. A NULL value gives NULL."""

from chat_memory.core import arguments, limits
from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.core.jsontext import storable
from chat_memory.core.keys import external, payload
from chat_memory.core.keys.cipher import undecryptable
from chat_memory.store.keys import key_state


def _place(user_id: str | None, thread_id: str | None, field: str | None) -> tuple[str, str, str]:
    """NULL is an error here: a NULL result would blank the column in an UPDATE."""
    if not arguments.required(user_id, "user_id"):
        raise Failure(BAD_ARGUMENT, "user_id must not be empty")
    return (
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
    place = _place(user_id, thread_id, field)
    return payload.encrypt(key_state.ring(), _plaintext(plaintext), *place)


def decrypt(
    value: str | None, user_id: str | None, thread_id: str | None, field: str | None
) -> str | None:
    if value is None:
        return None
    place = _place(user_id, thread_id, field)
    if not payload.claims_encryption(value):
        return value
    return storable(payload.decrypt(key_state.ring(), _stored(value), *place))


def reencrypt_value(
    value: str | None, user_id: str | None, thread_id: str | None, field: str | None
) -> str | None:
    if value is None:
        return None
    place, ring = _place(user_id, thread_id, field), key_state.ring()
    if not payload.claims_encryption(value):
        return payload.encrypt(ring, _plaintext(value), *place)
    plaintext = payload.decrypt(ring, _stored(value), *place)
    if value.startswith(payload.prefix(ring.active()[0])):
        return value
    return payload.encrypt(ring, plaintext, *place)


def key_id(value: str | None) -> str | None:
    if value is None or not payload.claims_encryption(value):
        return None
    found = payload.key_id(value)
    if found is None:
        raise undecryptable()
    return found


def encrypt_external(plaintext: str | None, key: str | None) -> str | None:
    return (
        None
        if plaintext is None
        else external.encrypt(key_state.ring(), _plaintext(plaintext), key)
    )


def decrypt_external(value: str | None) -> str | None:
    return None if value is None else storable(external.decrypt(key_state.ring(), _stored(value)))
