"""A thin client for the PostgreSQL extension chat_memory. It only calls the SQL functions."""

from pg_chat_memory._chat import AsyncChat, Chat
from pg_chat_memory._clients import AsyncChatMemory, ChatMemory
from pg_chat_memory._operations import Id, TableMapping
from pg_chat_memory.errors import (
    ChatMemoryError,
    ColumnNotFound,
    DecryptionError,
    InvalidArgument,
    KeyUnavailable,
    NotAllowed,
    NotConfirmed,
    NotFound,
    NotSetUp,
    ReadOnly,
    RoleError,
    TooLarge,
)
from pg_chat_memory.results import (
    Bucket,
    ChatEntry,
    Description,
    Fact,
    Finding,
    Key,
    Match,
    Message,
    Summary,
    Turn,
    Verification,
)

__all__ = [
    "AsyncChat",
    "AsyncChatMemory",
    "Bucket",
    "Chat",
    "ChatEntry",
    "ChatMemory",
    "ChatMemoryError",
    "ColumnNotFound",
    "DecryptionError",
    "Description",
    "Fact",
    "Finding",
    "Id",
    "InvalidArgument",
    "Key",
    "KeyUnavailable",
    "Match",
    "Message",
    "NotAllowed",
    "NotConfirmed",
    "NotFound",
    "NotSetUp",
    "ReadOnly",
    "RoleError",
    "Summary",
    "TableMapping",
    "TooLarge",
    "Turn",
    "Verification",
]
