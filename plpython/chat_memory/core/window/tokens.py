"""An estimate of tokens that needs no vocabulary and leans high. See docs/context.md."""

import re

from chat_memory.core.messages.neutral import Attachment, Call, Neutral, Part, Result

_EACH_MESSAGE = 4
# An image, sound or file, inline or linked. Its encoded length says little of its cost.
_EACH_ATTACHMENT = 1600
# The id and the framing of a call or a result.
_EACH_CALL = 12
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


def _of_part(part: Part) -> int:
    if isinstance(part, Attachment):
        return _EACH_ATTACHMENT if part.text is None else of_text(part.text)
    if isinstance(part, Call):
        return _EACH_CALL + of_text(part.name) + of_text(part.arguments)
    if isinstance(part, Result):
        return _EACH_CALL + sum(map(_of_part, part.parts))
    return of_text(part.text)


def of_message(message: Neutral) -> int:
    return _EACH_MESSAGE + sum(map(_of_part, message.parts))
