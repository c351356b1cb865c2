"""The two ways to run steps: blocking, and awaiting.

Steps are a generator that yields the outcome of each call to psycopg or to a user's callable,
and gets its value back. With a blocking connection the outcome is the value already; with an
async one it is first awaited. So nothing else is written twice.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Generator
from functools import update_wrapper
from inspect import isawaitable, iscoroutine
from types import MethodType
from typing import Any, ClassVar, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

import psycopg

P = ParamSpec("P")
R = TypeVar("R")
Steps = Generator[Any, Any, R]


class Blocking:
    _lock_type: ClassVar[Any] = threading.Lock
    _connection_type: ClassVar[Any] = psycopg.Connection
    _cursor_type: ClassVar[Any] = psycopg.RawCursor

    @staticmethod
    def _run(steps: Steps[R]) -> R:
        value = None
        try:
            while not iscoroutine(value := steps.send(value)):
                pass
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
        value.close()
        steps.close()
        raise TypeError("an async callable needs AsyncChatMemory")

    @classmethod
    def _within(cls, manager: Any, body: Callable[[Any], Steps[R]]) -> R:
        with manager as entered:
            return cls._run(body(entered))


class _LockForAnyLoop:
    """asyncio's lock serves one event loop, but each thread of a server may run its own."""

    def __init__(self) -> None:
        self._between_loops = threading.Lock()
        self._thread = threading.local()

    async def __aenter__(self) -> None:
        if getattr(self._thread, "loop", None) is not (loop := asyncio.get_running_loop()):
            self._thread.loop, self._thread.queue = loop, asyncio.Lock()
        await self._thread.queue.acquire()
        try:
            while not self._between_loops.acquire(blocking=False):
                await asyncio.sleep(0.001)
        except BaseException:
            self._thread.queue.release()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._between_loops.release()
        self._thread.queue.release()


class Awaiting:
    _lock_type: ClassVar[Any] = _LockForAnyLoop
    _connection_type: ClassVar[Any] = psycopg.AsyncConnection
    _cursor_type: ClassVar[Any] = psycopg.AsyncRawCursor

    @staticmethod
    async def _run(steps: Steps[R]) -> R:
        resume: Callable[[Any], Any] = steps.send
        value: Any = None
        while True:
            try:
                outcome = resume(value)
            except StopIteration as done:
                return done.value  # type: ignore[no-any-return]
            try:
                resume, value = steps.send, await outcome if isawaitable(outcome) else outcome
            except BaseException as error:
                resume, value = steps.throw, error

    @classmethod
    async def _within(cls, manager: Any, body: Callable[[Any], Steps[R]]) -> R:
        async with manager as entered:
            return await cls._run(body(entered))


class operation(Generic[P, R]):
    """Turns steps into a method: a blocking one or a coroutine, as its object demands."""

    def __init__(self, steps: Callable[Concatenate[Any, P], Steps[R]]) -> None:
        def method(owner: Any, *args: P.args, **kwargs: P.kwargs) -> Any:
            return owner._run(steps(owner, *args, **kwargs))

        self.steps = steps
        self._method = update_wrapper(method, steps)

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: Blocking, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, instance: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else MethodType(self._method, instance)
