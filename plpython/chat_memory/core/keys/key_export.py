"""The text that memory_export_user_keys gives: wrapped keys and tombstones, but no user's id."""

import re
from typing import NamedTuple

from chat_memory.core import jsontext, limits
from chat_memory.core.buckets.tables import Row
from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.core.keys import payload
from chat_memory.core.keys.keyring import KEY_ID

_FORMAT = "chat_memory user keys 1"
_STORED_ID = f"[0-9a-f]{{{payload.STORED_ID_LENGTH}}}"
_HINT = "Pass the whole text that memory_export_user_keys gave for this bucket."


class KeyExport(NamedTuple):
    # Each key's id, and the key as its table holds it.
    keys: dict[str, str]
    tombstones: list[Row]


def dump(bucket: str, export: KeyExport) -> str:
    tombstones = {each["id"]: each["roots"] for each in export.tombstones}
    text = jsontext.dump(
        {"format": _FORMAT, "bucket": bucket, "keys": export.keys, "tombstones": tombstones}
    )
    limits.check_result(len(text), "Spread the users over several buckets.")
    return text


def parse(bucket: str, text: str) -> KeyExport:
    limits.check_text(text, limits.RESULT_BYTES, "keys")
    try:
        document = jsontext.parse(text, "keys")
    except Failure as failure:
        raise Failure(failure.code, failure.message, _HINT) from None
    match document:
        case {
            "format": str(format),
            "bucket": name,
            "keys": dict(keys),
            "tombstones": dict(buried),
        } if format == _FORMAT and _is_sound(keys, buried):
            if name != bucket:
                raise Failure(BAD_ARGUMENT, "this is the export of another bucket", _HINT)
            return KeyExport(keys, [{"id": each, "roots": roots} for each, roots in buried.items()])
    raise Failure(BAD_ARGUMENT, "keys is no export of user keys, or is damaged", _HINT)


def _is_sound(keys: dict[str, object], tombstones: dict[str, object]) -> bool:
    return (
        all(re.fullmatch(_STORED_ID, each) for each in (*keys, *tombstones))
        and not keys.keys() & tombstones.keys()
        and all(isinstance(key, str) and payload.key_id(key) for key in keys.values())
        and all(
            isinstance(roots, list)
            and all(isinstance(root, str) and re.fullmatch(KEY_ID, root) for root in roots)
            for roots in tombstones.values()
        )
    )
