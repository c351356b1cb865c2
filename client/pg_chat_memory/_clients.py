"""The two clients."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, Protocol, Self

import psycopg

from pg_chat_memory._chat import AsyncChat, Chat
from pg_chat_memory._connections import Connections
from pg_chat_memory._executors import Awaiting, Blocking, Steps, operation
from pg_chat_memory._operations import Id
from pg_chat_memory._summarizing import Summarizing
from pg_chat_memory.results import Json


class Pool(Protocol):
    def connection(self) -> Any: ...


class _Client(Summarizing):
    def __init__(
        self,
        source: str | psycopg.Connection[Any] | psycopg.AsyncConnection[Any] | Pool,
        *,
        schema: str | None = None,
        keys: Mapping[str, str] | str | None = None,
        embed: Callable[[str], Iterable[float] | Awaitable[Iterable[float]]] | None = None,
        on_load: Callable[[list[Json]], object] | None = None,
        on_notice: Callable[[str], object] | None = None,
    ) -> None:
        """Use a connection string, or a connection or pool, which is never closed or committed.

        schema: where the extension is, if not on the search_path.
        keys: key id to secret, unlocked for each call, if the server has no key file.
        embed: turns text into an embedding, for `remember` and `recall`.
        on_load: gets the messages of each `load_mapped` and `load_query`.
        on_notice: gets the server's notices, such as the progress of `import_`.
        """
        executor = Awaiting if isinstance(self, Awaiting) else Blocking
        self._connections = Connections(source, executor, schema, keys, on_notice)
        self._embed = embed
        self._on_load = on_load

    @operation
    def close(self) -> Steps[None]:
        """Close the connection that this client opened itself, if any."""
        return self._connections.close()


class ChatMemory(_Client, Blocking):
    """A method for each SQL function, named without `memory_`. Threads may share it."""

    def chat(self, bucket: str, chat_id: Id, user_id: Id | None = None) -> Chat:
        """A handle on one chat. Storing messages needs `user_id`."""
        return Chat(self, bucket, chat_id, user_id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncChatMemory(_Client, Awaiting):
    """ChatMemory with coroutines. Tasks may share it."""

    def chat(self, bucket: str, chat_id: Id, user_id: Id | None = None) -> AsyncChat:
        """A handle on one chat. Storing messages needs `user_id`."""
        return AsyncChat(self, bucket, chat_id, user_id)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
