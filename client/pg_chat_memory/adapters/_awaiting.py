"""Using either client from async code."""

import asyncio
from collections.abc import Callable
from typing import Any

from pg_chat_memory import AsyncChat, AsyncChatMemory


async def awaited(method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a method of a client or a chat. A blocking one runs in a thread."""
    if isinstance(getattr(method, "__self__", None), (AsyncChat, AsyncChatMemory)):
        return await method(*args, **kwargs)
    return await asyncio.to_thread(method, *args, **kwargs)
