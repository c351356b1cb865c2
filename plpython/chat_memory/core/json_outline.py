"""Measuring JSON without parsing it. As Python's objects, it may take forty times its size."""

from collections.abc import Iterator
from itertools import accumulate

from chat_memory.core import cancel, limits
from chat_memory.core.errors import TOO_LARGE, Failure

_NO_MARK = bytes(byte for byte in range(256) if byte not in b'[]{},:"')
_STEPS = bytes.maketrans(b'[{]},:"', b"\1\1\xff\xff\0\0\0")
_ALLOWED_DEPTHS = bytes(range(limits.JSON_DEPTH + 1))
_PIECE = 256 * 1024


def too_deep(what: str) -> Failure:
    return Failure(TOO_LARGE, f"{what} is nested more than {limits.JSON_DEPTH} deep")


def _marks(text: str) -> Iterator[bytes]:
    """The brackets, commas and colons outside strings, and a quote for each string."""
    in_string, escape = 0, b""
    for start in range(0, len(text), _PIECE):
        cancel.watch.check()
        raw = (escape + text[start : start + _PIECE].encode(errors="replace")).replace(b"\\\\", b"")
        escape = b"\\" if raw.endswith(b"\\") else b""
        between_quotes = raw.replace(b'\\"', b"").translate(None, _NO_MARK).split(b'"')
        yield b'"'.join(between_quotes[in_string::2])
        in_string = (in_string + len(between_quotes) - 1) % 2


def _depths(text: str, what: str) -> Iterator[bytes]:
    """How deep the text is nested after each of its marks, a piece at a time."""
    depth = 0
    for marks in _marks(text):
        steps = memoryview(marks.translate(_STEPS)).cast("b")
        try:
            piece = bytes(accumulate(steps, initial=depth))
        except ValueError:
            if max(accumulate(steps, initial=depth)) > limits.JSON_DEPTH:
                raise too_deep(what) from None
            return  # it closes more than it opens, as the parser will say
        if piece.translate(None, _ALLOWED_DEPTHS):
            raise too_deep(what)
        depth = piece[-1]
        yield piece[1:]


def check(text: str, what: str, is_batch: bool) -> None:
    """Refuse what is sure to be past a limit. Each mark is at least a byte of a stored message."""
    if len(text) <= limits.MIB and text.count("[") + text.count("{") <= limits.JSON_DEPTH:
        return
    outer, inner = 0, 0
    for piece in _depths(text, what):
        # In a list, an item has at most two marks of depth 1: its last, and the comma.
        first_outer = piece.find(1) if is_batch else -1
        if inner + (len(piece) if first_outer < 0 else first_outer) > limits.MESSAGE_BYTES:
            raise limits.too_large("a message", limits.MESSAGE_BYTES)
        if first_outer < 0:
            inner += len(piece)
        else:
            outer, inner = outer + piece.count(1), len(piece) - piece.rfind(1) - 1
            limits.check_batch(outer // 2)
