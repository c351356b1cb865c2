"""The few things in which the two clients differ by more than `await`.

Each comes as a pair. The blocking client gets the name without `Async` or `async_`.
"""

import asyncio
import threading
from collections.abc import Awaitable
from concurrent.futures import Future
from inspect import isawaitable, iscoroutine
from typing import TypeVar, cast

T = TypeVar("T")


def resolve(outcome: T | Awaitable[T]) -> T:
    """The value that an application's callable gave."""
    if iscoroutine(outcome):
        outcome.close()
        raise TypeError("an async callable needs AsyncChatMemory")
    return cast(T, outcome)


async def async_resolve(outcome: T | Awaitable[T]) -> T:
    """The value that an application's callable gave, whether it is async or not."""
    return cast(T, await outcome if isawaitable(outcome) else outcome)


def accepts_pool(source: object) -> bool:
    return hasattr(source, "getconn") and not hasattr(source, "__aenter__")


def async_accepts_pool(source: object) -> bool:
    return hasattr(source, "getconn") and hasattr(source, "__aenter__")


Lock = threading.Lock


class AsyncLock:
    """A lock for tasks in any number of event loops, as each thread of a server may run its own.

    The locks of asyncio, psycopg and psycopg_pool serve one loop. Here each loop's tasks queue
    among themselves, and the first of them sleeps until the holder lets go.
    """

    def __init__(self) -> None:
        self._thread = threading.local()
        self._guard = threading.Lock()
        self._released: Future[None] = Future()
        self._released.set_result(None)

    async def __aenter__(self) -> None:
        if getattr(self._thread, "loop", None) is not (loop := asyncio.get_running_loop()):
            self._thread.loop, self._thread.queue = loop, asyncio.Lock()
        await self._thread.queue.acquire()
        try:
            while not self._take():
                await asyncio.wrap_future(self._released)
        except BaseException:
            self._thread.queue.release()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._released.set_result(None)
        self._thread.queue.release()

    def _take(self) -> bool:
        with self._guard:
            if not self._released.done():
                return False
            released: Future[None] = Future()
            # Once it runs, a waiter that is cancelled cannot cancel it and so free the lock.
            released.set_running_or_notify_cancel()
            self._released = released
            return True
