"""Embeddings, which cross PL/Python as text: a list of floats would cost far more."""

from typing import NamedTuple

from chat_memory.core import arguments, limits
from chat_memory.core.errors import BAD_ARGUMENT, TOO_LARGE, Failure


class Embedding(NamedTuple):
    vector: str
    dimensions: int


def parse(array: str | None) -> Embedding:
    """From the text of a real[] to that of a pgvector vector."""
    numbers = arguments.required(array, "embedding").rpartition("=")[2][1:-1]
    if not numbers or "{" in numbers:
        raise Failure(BAD_ARGUMENT, "embedding must be a flat array of numbers")
    if "N" in numbers or "I" in numbers:
        raise Failure(BAD_ARGUMENT, "embedding must not hold NULL, NaN or Infinity")
    dimensions = numbers.count(",") + 1
    if dimensions > limits.DIMENSIONS:
        raise Failure(TOO_LARGE, f"embedding has more than {limits.DIMENSIONS} dimensions")
    if not numbers.strip("-0,"):
        raise Failure(BAD_ARGUMENT, "embedding is a zero vector, which has no direction")
    return Embedding(f"[{numbers}]", dimensions)
