"""An estimate of tokens that needs no vocabulary and leans high. See docs/context.md."""

import re
from typing import Any

from chat_memory.core import jsontext
from chat_memory.core.messages.message import Json

_EACH_MESSAGE = 4
# An image, sound or file, inline or linked. Its encoded length says little of its cost.
_EACH_ATTACHMENT = 1600
_ATTACHMENTS = ("image", "audio", "video", "file", "document")
_PIECES = (
    r" ?[A-Z][a-z]{1,3}| ?[a-z]{1,4}| ?[A-Z]{1,2}|[0-9]{1,2}| ?[!-/:-@\[-`{-~]{1,2}"
    r"| {1,8}|\n{1,2}|[\s\S]"
)
# Keys, hashes and base64 fall into shorter pieces than words do.
_RANDOM = r"[A-Za-z0-9+/]{24,}"


def of_text(text: str) -> int:
    """Short runs of one kind of character, plus a share for each byte beyond ASCII."""
    pieces = re.subn(_PIECES, "", text)[1]
    pieces += sum(map(len, re.findall(_RANDOM, text))) // 6
    if text.isascii():
        return pieces
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    astral = len(text.encode("utf-16-le", errors="replace")) // 2 - len(text)
    return pieces + (extra_bytes + 3) // 4 + astral


def _of_part(part: Any) -> int:
    if isinstance(part, dict):
        kind = str(part.get("type"))
        if any(word in kind for word in _ATTACHMENTS):
            return _EACH_ATTACHMENT
        if isinstance(part.get("text"), str):
            return of_text(part["text"])
    return of_text(part if isinstance(part, str) else jsontext.dump(part))


def of_message(message: Json) -> int:
    content = message.get("content") or ""
    parts = content if isinstance(content, list) else [content]
    rest = {key: value for key, value in message.items() if key not in ("role", "content")}
    return (
        _EACH_MESSAGE + sum(map(_of_part, parts)) + (_of_part(jsontext.dump(rest)) if rest else 0)
    )
