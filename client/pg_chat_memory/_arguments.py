"""The types of arguments that several methods share."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Protocol, TypedDict
from uuid import UUID

from pg_chat_memory.results import Message

Id = str | int | UUID
Summarizer = Callable[[str | None, list[Message]], str | Awaitable[str]]


class SdkObject(Protocol):
    """A pydantic object: an SDK's message, item or whole response, or a LangChain message."""

    def model_dump(self) -> dict[str, Any]: ...


MessageInput = Sequence[Mapping[str, Any] | SdkObject] | Mapping[str, Any] | SdkObject | str


class _Default:
    def __repr__(self) -> str:
        return "DEFAULT"


# An argument left at this is not sent, so defaults have one home: the SQL signatures.
DEFAULT: Any = _Default()


class TableMapping(TypedDict, total=False):
    """How to read a chat table that you already have. Each option defaults to None."""

    role_column: str | None
    session_column: str | None
    order_column: str | None
    content_column: str | None
    role_map: Mapping[Any, str | None] | None
    role_path: Sequence[str | int] | None
    content_path: Sequence[str | int] | None
    where_equals: Mapping[str, Any] | None
    layout: str | None
    field: str | None


def checked_mapping(mapping: TableMapping) -> TableMapping:
    if unknown := mapping.keys() - TableMapping.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument: {', '.join(sorted(unknown))}")
    return mapping
