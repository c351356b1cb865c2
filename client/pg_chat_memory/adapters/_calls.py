"""Running work that is written once for blocking and async clients."""

from collections.abc import Generator
from functools import partial
from inspect import iscoroutine
from typing import Any, TypeVar

from pg_chat_memory import TooLarge
from pg_chat_memory.adapters._awaiting import awaited

T = TypeVar("T")
# Yields calls of a client's methods, and is sent their results.
Calls = Generator[partial[Any], Any, T]


def blocking(result: Any) -> Any:
    if iscoroutine(result):
        result.close()
        raise TypeError("with an async client, run the agent with ainvoke or astream")
    return result


def run(calls: Calls[T]) -> T:
    try:
        call = next(calls)
        while True:
            try:
                result = blocking(call())
            except TooLarge as error:
                call = calls.throw(error)
            else:
                call = calls.send(result)
    except StopIteration as end:
        done: T = end.value
        return done


async def arun(calls: Calls[T]) -> T:
    try:
        call = next(calls)
        while True:
            try:
                result = await awaited(call.func, *call.args, **call.keywords)
                result = await result if iscoroutine(result) else result
            except TooLarge as error:
                call = calls.throw(error)
            else:
                call = calls.send(result)
    except StopIteration as end:
        done: T = end.value
        return done
