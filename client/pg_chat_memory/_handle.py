"""What a chat handle holds. Its methods are generated from the client's."""

from typing import Generic, TypeVar

from pg_chat_memory._arguments import Id
from pg_chat_memory.errors import InvalidArgument

Client = TypeVar("Client")


class Handle(Generic[Client]):
    def __init__(self, memory: Client, bucket: str, chat_id: Id, user_id: Id | None) -> None:
        if chat_id is None:
            raise InvalidArgument("chat_id must not be None")
        self._memory = memory
        self.bucket = bucket
        self.chat_id = chat_id
        self.user_id = user_id

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.bucket!r}, {self.chat_id!r}, {self.user_id!r})"
