"""What a framework's checkpointer calls. docs/langgraph.md describes the JSON."""

from collections.abc import Iterable

from pg_chat_memory._arguments import DEFAULT, Id
from pg_chat_memory._async.base import AsyncBase
from pg_chat_memory.results import Json


class AsyncCheckpoints(AsyncBase):
    async def put_checkpoint(
        self,
        bucket: str,
        chat_id: Id,
        namespace: str,
        checkpoint_id: str,
        step: Json,
        user_id: Id | None = DEFAULT,
    ) -> Json:
        """Store a checkpoint with its new messages, or the pending writes of a task.

        Defaults: user_id=None.
        """
        return await self._value(
            dict,
            "put_checkpoint",
            bucket=bucket,
            chat_id=chat_id,
            namespace=namespace,
            checkpoint_id=checkpoint_id,
            step=step,
            user_id=user_id,
        )

    async def get_checkpoints(
        self,
        bucket: str,
        chat_id: Id | None = DEFAULT,
        *,
        all_chats: bool = DEFAULT,
        namespace: str | None = DEFAULT,
        checkpoint_id: str | None = DEFAULT,
        metadata: Json | None = DEFAULT,
        before: str | None = DEFAULT,
        max_checkpoints: int = DEFAULT,
        with_state: bool = DEFAULT,
    ) -> Json:
        """Return the newest checkpoints, with their pending writes and their messages.

        Defaults: chat_id=None, all_chats=False, namespace=None, checkpoint_id=None,
        metadata=None, before=None, max_checkpoints=1, with_state=True.
        """
        return await self._value(
            dict,
            "get_checkpoints",
            bucket=bucket,
            chat_id=chat_id,
            all_chats=all_chats,
            namespace=namespace,
            checkpoint_id=checkpoint_id,
            metadata=metadata,
            before=before,
            max_checkpoints=max_checkpoints,
            with_state=with_state,
        )

    async def delete_checkpoints(
        self,
        bucket: str,
        chat_id: Id,
        namespace: str,
        checkpoint_ids: Iterable[str],
        *,
        confirm: bool = DEFAULT,
    ) -> int:
        """Delete these checkpoints and their pending writes. The messages stay.

        Defaults: confirm=False.
        """
        return await self._value(
            int,
            "delete_checkpoints",
            bucket=bucket,
            chat_id=chat_id,
            namespace=namespace,
            checkpoint_ids=checkpoint_ids,
            confirm=confirm,
        )
