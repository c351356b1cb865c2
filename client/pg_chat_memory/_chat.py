"""A handle on one chat, so that no call can forget the filter."""

from functools import wraps
from inspect import signature
from typing import Any, Concatenate

from pg_chat_memory._executors import Awaiting, Blocking, P, R, Steps, operation
from pg_chat_memory._operations import Id
from pg_chat_memory._summarizing import Summarizing
from pg_chat_memory.errors import InvalidArgument


def _bind(whole: operation[..., R], *names: str) -> operation[Any, R]:
    @wraps(whole.steps)
    def steps(chat: "_Chat", /, *args: Any, **kwargs: Any) -> Steps[R]:
        return whole.steps(chat._memory, *[getattr(chat, name) for name in names], *args, **kwargs)

    full = signature(whole.steps)
    left = [each for each in full.parameters.values() if each.name not in names]
    vars(steps)["__signature__"] = full.replace(parameters=left)
    return operation(steps)


def _of_chat(whole: operation[Concatenate[str, Id, P], R]) -> operation[P, R]:
    return _bind(whole, "bucket", "chat_id")


def _by_user(whole: operation[Concatenate[str, Id, Id, P], R]) -> operation[P, R]:
    return _bind(whole, "bucket", "chat_id", "user_id")


class _Chat:
    """Messages are stored as `user_id`'s. Reads and deletes cover the whole chat."""

    def __init__(self, memory: Summarizing, bucket: str, chat_id: Id, user_id: Id | None) -> None:
        if chat_id is None:
            raise InvalidArgument("chat_id must not be None")
        self._memory = memory
        self.bucket = bucket
        self.chat_id = chat_id
        self.user_id = user_id

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.bucket!r}, {self.chat_id!r}, {self.user_id!r})"

    insert = _by_user(Summarizing.insert)
    append = _by_user(Summarizing.append)
    fetch = _of_chat(Summarizing.fetch)
    text = _of_chat(Summarizing.text)
    pop = _of_chat(Summarizing.pop)
    delete_oldest = _of_chat(Summarizing.delete_oldest)
    delete = _of_chat(Summarizing.delete)
    delete_chat = _of_chat(Summarizing.delete_chat)
    delete_ids = _of_chat(Summarizing.delete_ids)
    context = _of_chat(Summarizing.context)
    set_summary = _of_chat(Summarizing.set_summary)
    summary = _of_chat(Summarizing.summary)
    summarize = _of_chat(Summarizing.summarize)


class Chat(_Chat, Blocking):
    pass


class AsyncChat(_Chat, Awaiting):
    pass
