"""Chat tables that an application already has, and views in their shape."""

from collections.abc import Sequence
from typing import Unpack

from pg_chat_memory._arguments import DEFAULT, Id, TableMapping, checked_mapping
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory._concurrency import async_resolve
from pg_chat_memory.results import (
    Description,
    Turn,
)


class AsyncTables(AsyncBase):
    async def load_mapped(
        self,
        source: str,
        *,
        session_id: Id | None = DEFAULT,
        user_id: Id | None = DEFAULT,
        max_messages: int = DEFAULT,
        **mapping: Unpack[TableMapping],
    ) -> list[Turn]:
        """Read a chat's history from a table of your own.

        `mapping` says how to read the table: see `TableMapping`.

        Defaults: session_id=None, user_id=None, max_messages=50.
        """
        return await self._load(
            "load_mapped",
            source=source,
            session_id=session_id,
            user_id=user_id,
            max_messages=max_messages,
            **checked_mapping(mapping),
        )

    async def load_query(self, query: str, params: Sequence[object] = DEFAULT) -> list[Turn]:
        """Read a history with a query of your own, which returns `role` and `content`.

        Defaults: params=[].
        """
        return await self._load("load_query", query=query, params=params)

    async def describe(self, source: str, **mapping: Unpack[TableMapping]) -> list[Description]:
        """Show how a table of your own would be read.

        `mapping` says how to read the table: see `TableMapping`.
        """
        return await self._all(Description, "describe", source=source, **checked_mapping(mapping))

    async def import_(
        self,
        bucket: str,
        source: str,
        *,
        user_column: str | None = DEFAULT,
        batch_size: int = DEFAULT,
        **mapping: Unpack[TableMapping],
    ) -> str:
        """Copy a table of your own into a bucket.

        `mapping` says how to read the table: see `TableMapping`.
        Returns the closing report. Progress goes to the client's `on_notice`.

        Defaults: user_column=None, batch_size=1000.
        """
        return await self._value(
            str,
            "import",
            bucket=bucket,
            source=source,
            user_column=user_column,
            batch_size=batch_size,
            **checked_mapping(mapping),
        )

    async def create_view(
        self, bucket: str, view_name: str, layout: str, *, user_id_pattern: str | None = DEFAULT
    ) -> str:
        """Create a view that shows a bucket in the shape of a framework's table.

        Defaults: user_id_pattern=None.
        """
        return await self._value(
            str,
            "create_view",
            bucket=bucket,
            view_name=view_name,
            layout=layout,
            user_id_pattern=user_id_pattern,
        )

    async def _load(self, function: str, /, **arguments: object) -> list[Turn]:
        turns = await self._all(Turn, function, **arguments)
        if self._on_load:
            await async_resolve(self._on_load([turn.as_dict() for turn in turns]))
        return turns
