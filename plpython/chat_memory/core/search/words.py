"""What a word is, and the one spelling in which words are compared."""

import re
from itertools import pairwise
from unicodedata import normalize

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han. Korean too, as its particles join the word.
_UNSPACED = (
    r"\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    r"\uac00-\ud7af\U00020000-\U000323af"
)
# Vowel signs and accents belong to their word, though `\w` does not match them.
_MARKS = r"\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
# These go into each term's pattern. With the wide ranges above, each would take ms to compile.
LETTER = rf"(?:[^\W_]|[{_MARKS}])"
GAP = rf"(?:[^\w\0{_MARKS}]|_)"

_RUN = re.compile(rf"[{_UNSPACED}]+")
_WORD = re.compile(rf"{_RUN.pattern}|{LETTER}+")
_SEAM = re.compile(rf"[{_UNSPACED}](?=[^\W{_UNSPACED}])|[^\W{_UNSPACED}](?=[{_UNSPACED}])")
# Only on Latin and Greek letters. Elsewhere a mark makes another letter, as in й or が.
_ACCENTS = re.compile(r"[\u0300-\u036f](?<=[a-z\u00e6\u00f8\u03b1-\u03c9].)[\u0300-\u036f]*")
_PLAIN = {
    "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i", "\u0451": "\u0435",
    "\u2019": "'", "\ufe0f": "",
}  # fmt: skip


def fold(text: str) -> str:
    """Without case and accents, and with ligatures and full-width forms spelled out.

    A space parts a script without spaces from other letters.
    """
    if text.isascii():
        return text.lower()
    folded = normalize("NFC", _ACCENTS.sub("", normalize("NFKD", text).casefold()))
    for letter, plain in _PLAIN.items():
        if letter in folded:
            folded = folded.replace(letter, plain)
    return _SEAM.sub(r"\g<0> ", folded) if _RUN.search(folded) else folded


def split(text: str) -> list[str]:
    """In a script without spaces, a whole run counts as one word."""
    return _WORD.findall(text)


def is_unspaced(word: str) -> bool:
    return _RUN.match(word) is not None


def starting_with(prefix: str) -> str:
    """A pattern for the start of a word. It leads with the text, which `re` finds fastest."""
    return rf"{re.escape(prefix)}(?<!{LETTER}.{{{len(prefix)}}})"


def in_a_row(words: list[str]) -> str:
    """A pattern for these whole words in this order, whatever punctuation lies between them."""
    pattern = re.escape(words[0]) if is_unspaced(words[0]) else starting_with(words[0])
    for before, word in pairwise(words):
        may_touch = is_unspaced(before) or is_unspaced(word)
        pattern += f"{GAP}{'*' if may_touch else '+'}{re.escape(word)}"
    return pattern if is_unspaced(words[-1]) else f"{pattern}(?!{LETTER})"
