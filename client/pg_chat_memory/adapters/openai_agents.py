"""A session for the OpenAI Agents SDK."""

from typing import Any, cast

from agents import TResponseInputItem
from agents.memory import SessionABC, SessionSettings
from agents.memory.session import await_session_mutation
from agents.memory.session_settings import coerce_session_settings, resolve_session_limit

from pg_chat_memory import AsyncChat, Chat, Message
from pg_chat_memory.adapters._awaiting import awaited
from pg_chat_memory.results import Json

_PAGE = 1000
_ROLES = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}


class ChatMemorySession(SessionABC):
    """Gives every item back exactly. Each is also a message that other readers understand."""

    def __init__(
        self,
        chat: Chat | AsyncChat,
        session_settings: SessionSettings | dict[str, Any] | None = None,
    ) -> None:
        self.chat = chat
        self.session_id = str(chat.chat_id)
        self.session_settings = coerce_session_settings(session_settings or SessionSettings())

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        limit = resolve_session_limit(limit, self.session_settings)
        rows: list[Message] = []
        while (wanted := _PAGE if limit is None else min(_PAGE, limit - len(rows))) > 0:
            before_id = rows[0].id if rows else None
            page = await awaited(
                self.chat.fetch, max_messages=wanted, max_age_hours=0, before_id=before_id
            )
            rows[:0] = page
            if len(page) < wanted:
                break
        items = [item for row in rows for item in _items(row)]
        return cast(list[TResponseInputItem], items[-limit:] if limit else items)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        if items:
            messages = [_message(dict(item)) for item in items]
            await await_session_mutation(awaited(self.chat.append, messages))

    async def pop_item(self) -> TResponseInputItem | None:
        return await await_session_mutation(self._pop())

    async def _pop(self) -> TResponseInputItem | None:
        row = await awaited(self.chat.pop)
        if row is None:
            return None
        # A message that something else wrote may be several items.
        *rest, last = cast(list[TResponseInputItem], _items(row))
        await self.add_items(rest)
        return last

    async def clear_session(self) -> None:
        await await_session_mutation(awaited(self.chat.delete_chat, confirm=True))


def _text(content: Any) -> str:
    if isinstance(content, list):
        parts = [
            part.get("text") or part.get("refusal") for part in content if isinstance(part, dict)
        ]
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def _message(item: Json) -> Json:
    """The nearest chat-completions message. Unless that is the item, it carries the item."""
    kind = str(item.get("type") or "item")
    message: Json
    if role := _ROLES.get(str(item.get("role"))):
        message = {"role": role, "content": _text(item.get("content"))}
    elif kind == "function_call":
        function = {"name": item.get("name"), "arguments": item.get("arguments")}
        call = {"id": item.get("call_id"), "type": "function", "function": function}
        text = f"{function['name']}({function['arguments']})"
        message = {"role": "assistant", "content": text, "tool_calls": [call]}
    elif kind.endswith(("_output", "_response")):
        text = _text(item.get("output")) or f"[{kind}]"
        message = {"role": "tool", "content": text, "tool_call_id": item.get("call_id")}
    else:
        message = {"role": "assistant", "content": f"[{kind}] {_text(item.get('summary'))}".strip()}
    return message if message == item else {**message, "chat_memory": {"openai_agents": item}}


def _items(row: Message) -> list[Json]:
    """The item that was stored, or the items for a message that something else wrote."""
    if row.data is None:
        return [{"role": row.role, "content": row.message}]
    native = row.data.get("chat_memory")
    if isinstance(native, dict) and "openai_agents" in native:
        return [native["openai_agents"]]
    if row.role == "tool":
        call_id = row.data.get("tool_call_id")
        return [{"type": "function_call_output", "call_id": call_id, "output": row.message}]
    calls = list(map(_call, row.data.get("tool_calls") or []))
    content = row.data.get("content")
    parts = list(map(_part, content)) if row.role == "user" and isinstance(content, list) else None
    spoken = {"role": row.role, "content": parts or row.message}
    return [spoken, *calls] if row.message or not calls else calls


def _call(call: Json) -> Json:
    kind = "custom" if "custom" in call else "function"
    name = "custom_tool_call" if kind == "custom" else "function_call"
    return {"type": name, "call_id": call.get("id"), **call.get(kind, {})}


def _part(part: Any) -> Any:
    """A chat-completions part, as the SDK spells it."""
    match part:
        case {"type": "text", "text": text} | str(text):
            return {"type": "input_text", "text": text}
        case {"type": "image_url", "image_url": {"url": url}}:
            return {"type": "input_image", "image_url": url, "detail": "auto"}
        case {"type": "file", "file": dict(file)}:
            return {"type": "input_file", **file}
    return part
