"""The client, put together from the methods of each subject."""

from copy import copy
from typing import Self

from pg_chat_memory._arguments import Id
from pg_chat_memory._async.administration import AsyncAdministration
from pg_chat_memory._async.buckets import AsyncBuckets
from pg_chat_memory._async.chat import AsyncChat
from pg_chat_memory._async.chats import AsyncChats
from pg_chat_memory._async.checkpoints import AsyncCheckpoints
from pg_chat_memory._async.context import AsyncContext
from pg_chat_memory._async.deletes import AsyncDeletes
from pg_chat_memory._async.facts import AsyncFacts
from pg_chat_memory._async.keys import AsyncKeys
from pg_chat_memory._async.messages import AsyncMessages
from pg_chat_memory._async.search import AsyncSearch
from pg_chat_memory._async.summarizing import AsyncSummarizing
from pg_chat_memory._async.tables import AsyncTables
from pg_chat_memory._async.user_client import AsyncUserMemory
from pg_chat_memory._async.users import AsyncUsers
from pg_chat_memory._async.values import AsyncValues
from pg_chat_memory._calls import id_text
from pg_chat_memory.errors import NotAllowed


class AsyncChatMemory(
    AsyncSummarizing,
    AsyncAdministration,
    AsyncBuckets,
    AsyncChats,
    AsyncCheckpoints,
    AsyncContext,
    AsyncDeletes,
    AsyncFacts,
    AsyncKeys,
    AsyncMessages,
    AsyncSearch,
    AsyncTables,
    AsyncUsers,
    AsyncValues,
):
    """A method for each SQL function, named without `memory_`. Threads and tasks may share it.

    An argument that is left at DEFAULT is not sent, and takes its default from SQL.
    """

    def as_user(self, user_id: Id) -> AsyncUserMemory:
        """Return a client that acts as this user in each call, on the same connection or pool."""
        acting = copy(self)
        acting._acting = id_text(user_id)
        if self._acting not in (None, acting._acting):
            raise NotAllowed("this client already acts as another user")
        return AsyncUserMemory(acting, user_id)

    def chat(self, bucket: str, chat_id: Id, user_id: Id | None = None) -> AsyncChat:
        """Return an object bound to one chat. Storing messages through it needs `user_id`."""
        return AsyncChat(self, bucket, chat_id, user_id)

    async def close(self) -> None:
        """Close the connection that this client opened itself, if any."""
        await self._connections.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
