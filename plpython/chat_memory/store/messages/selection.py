"""Which messages a call means, as a WHERE clause with its parameters."""

from typing import Any, NamedTuple

from chat_memory.core import arguments
from chat_memory.core.buckets.tables import ACROSS_CHATS
from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.core.messages.message import role_name


class Position(NamedTuple):
    """Where a message stands in its chat."""

    created_at: str
    id: int


class Selection(NamedTuple):
    where: str
    values: tuple[Any, ...] = ()

    def also(self, condition: str, *values: Any) -> "Selection":
        """Add a condition, in which each `{}` stands for one value."""
        first = len(self.values) + 1
        marks = [f"${first + offset}" for offset in range(len(values))]
        return Selection(f"{self.where} AND {condition.format(*marks)}", self.values + values)

    def among(self, ids: list[int]) -> "Selection":
        if len(ids) == 1:  # for an array, PostgreSQL 15 and 16 may rather walk the whole chat
            return self.also("id = {}::int8", *ids)
        return self.also("id = ANY ({}::int8[])", ids)

    def placed(self, operator: str, position: Position) -> "Selection":
        return self.also(f"(created_at, id) {operator} ({{}}::timestamptz, {{}}::int8)", *position)

    def aged(self, operator: str, hours: float) -> "Selection":
        """Compare the time with that many hours ago; 0 is no condition."""
        if not hours:
            return self
        ago = "statement_timestamp() - {}::float8 * interval '1 hour'"
        return self.also(f"created_at {operator} {ago}", hours)


def of_chat(chat_id: str | None) -> Selection:
    return Selection("chat_id = $1", (arguments.identifier(chat_id, "chat_id"),))


def of_user(user_id: str | None) -> Selection:
    return Selection("user_id = $1", (arguments.identifier(user_id, "user_id"),))


def filtered(
    chat_id: str | None, user_id: str | None, role: str | None, all_chats: bool | None
) -> Selection:
    if chat_id is not None:
        selection = of_chat(chat_id)
        if user_id is not None:
            # IS TRUE keeps the planner on the chat's index; a user may have many chats.
            user = arguments.identifier(user_id, "user_id")
            selection = selection.also("(user_id = {}) IS TRUE", user)
    elif user_id is not None:
        selection = of_user(user_id)
    elif all_chats:
        selection = Selection(ACROSS_CHATS)
    else:
        raise Failure(
            BAD_ARGUMENT,
            "neither chat_id nor user_id is given",
            "To mean everybody's messages, pass all_chats => true.",
        )
    return selection if role is None else selection.also("role = {}", role_name(role))
