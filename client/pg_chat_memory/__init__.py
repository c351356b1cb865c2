"""A thin client for the PostgreSQL extension chat_memory. It only calls the SQL functions."""

from pg_chat_memory._arguments import Id, TableMapping
from pg_chat_memory._async.chat import AsyncChat
from pg_chat_memory._async.client import AsyncChatMemory
from pg_chat_memory._async.user_client import AsyncUserMemory
from pg_chat_memory._blocking.chat import Chat
from pg_chat_memory._blocking.client import ChatMemory
from pg_chat_memory._blocking.user_client import UserMemory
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
    ChatInfo,
    Description,
    Fact,
    Finding,
    Hit,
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
    "AsyncUserMemory",
    "Bucket",
    "Chat",
    "ChatEntry",
    "ChatInfo",
    "ChatMemory",
    "ChatMemoryError",
    "ColumnNotFound",
    "DecryptionError",
    "Description",
    "Fact",
    "Finding",
    "Hit",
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
    "UserMemory",
    "Verification",
]
