"""What the objects bound to a chat or a user hold. Their methods are generated."""

from typing import Generic, TypeVar

from pg_chat_memory._arguments import DEFAULT, Id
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

    @property
    def memory(self) -> Client:
        """The client that made this handle."""
        return self._memory

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.bucket!r}, {self.chat_id!r}, {self.user_id!r})"


class UserHandle(Generic[Client]):
    def __init__(self, memory: Client, user_id: Id) -> None:
        self._memory = memory
        self._user_id = user_id

    @property
    def user_id(self) -> Id:
        return self._user_id

    def _filter(self, chat_id: Id | None) -> Id | None:
        """A call about one chat covers all of it, as the server checks that it is the user's."""
        return self._user_id if chat_id is None or chat_id is DEFAULT else None

    def _filter_for_deleting(self, chat_id: Id | None) -> Id | None:
        """A request that lacks its chat id must not empty all of the user's chats."""
        if chat_id is None:
            raise InvalidArgument(
                "chat_id must not be None", "To delete from all of the user's chats, leave it out."
            )
        return self._filter(chat_id)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._user_id!r})"
