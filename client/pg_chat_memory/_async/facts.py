"""Long-term facts about a user."""

from collections.abc import Iterable

from pg_chat_memory._arguments import DEFAULT, Id
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory._concurrency import async_resolve
from pg_chat_memory.errors import InvalidArgument
from pg_chat_memory.results import Fact, Match


class AsyncFacts(AsyncBase):
    async def remember(
        self,
        bucket: str,
        user_id: Id,
        fact: str,
        embedding: Iterable[float] = DEFAULT,
        *,
        fact_id: int | None = DEFAULT,
    ) -> int:
        """Store a fact, or replace the one with `fact_id`, and return its id.

        Without `embedding`, the client's `embed` makes one of the fact.

        Defaults: fact_id=None.
        """
        if embedding is DEFAULT:
            embedding = await self._embedded(fact)
        return await self._value(
            int,
            "remember",
            bucket=bucket,
            user_id=user_id,
            fact=fact,
            embedding=embedding,
            fact_id=fact_id,
        )

    async def recall(
        self,
        bucket: str,
        user_id: Id,
        embedding: Iterable[float] | str,
        *,
        max_facts: int = DEFAULT,
    ) -> list[Match]:
        """Return the user's facts that are nearest to an embedding.

        Given a question in place of an embedding, the client's `embed` makes one.

        Defaults: max_facts=5.
        """
        if isinstance(embedding, str):
            embedding = await self._embedded(embedding)
        return await self._all(
            Match,
            "recall",
            bucket=bucket,
            user_id=user_id,
            embedding=embedding,
            max_facts=max_facts,
        )

    async def facts(self, bucket: str, user_id: Id) -> list[Fact]:
        """List a user's facts."""
        return await self._all(Fact, "facts", bucket=bucket, user_id=user_id)

    async def delete_facts(
        self, bucket: str, user_id: Id, ids: Iterable[int], *, confirm: bool = DEFAULT
    ) -> int:
        """Delete these facts of a user, and return how many. Needs `confirm=True`.

        Defaults: confirm=False.
        """
        return await self._value(
            int, "delete_facts", bucket=bucket, user_id=user_id, ids=ids, confirm=confirm
        )

    async def _embedded(self, text: str) -> Iterable[float]:
        if self._embed is None:
            raise InvalidArgument("no embedding is given", "Pass one, or give the client embed=.")
        return await async_resolve(self._embed(text))
