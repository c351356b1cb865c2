"""Messages as LangChain stores them, to chat-completions messages and back.

The shape `langchain` is `{"type": …, "data": {fields}}`; `n8n` is the fields and the type in one.
"""

from typing import Any

from chat_memory.core import jsontext
from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.core.messages.message import NATIVE, Json, role_name

VIEW_SHAPES = ("n8n", "langchain")
_TYPES = {"user": "human", "assistant": "ai", "system": "system", "tool": "tool"}
_ROLES = {kind: role for role, kind in _TYPES.items()} | {"function": "tool"}


def _objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def to_completion(stored: Any, role: str | None = None) -> Json:
    """The message of either shape. Its other fields are kept, so that it comes back exactly."""
    if not isinstance(stored, dict) or not isinstance(stored.get("type"), str):
        raise Failure(BAD_ARGUMENT, 'a LangChain message is a JSON object with a "type"')
    nested = "content" not in stored and isinstance(stored.get("data"), dict)
    fields = {**(stored["data"] if nested else stored), "type": stored["type"]}
    kind = stored["type"].lower().removesuffix("messagechunk")
    # A generic message names its own role, which may be any.
    own = _ROLES.get(kind) or str(fields.get("role")).lower()
    role = role or role_name(_ROLES.get(own, own))
    message = {"role": role, "content": fields.pop("content", "")}
    calls = _objects(fields.get("tool_calls")) + _objects(fields.get("invalid_tool_calls"))
    if calls:
        message["tool_calls"] = [_completion_call(call) for call in calls]
    if fields.get("tool_call_id") is not None:
        message["tool_call_id"] = fields["tool_call_id"]
    return {**message, NATIVE: {"langchain": fields}}


def _completion_call(call: Json) -> Json:
    given = call.get("args")
    arguments = given if isinstance(given, str) else jsontext.dump(given or {})
    function = {"name": call.get("name"), "arguments": arguments}
    return {"id": call.get("id"), "type": "function", "function": function}


def from_completion(message: Json, shape: str) -> Json:
    native = message.get(NATIVE)
    kept = native.get("langchain") if isinstance(native, dict) else None
    fields = kept if isinstance(kept, dict) and "type" in kept else _fields(message)
    content = message.get("content")
    fields = {**fields, "content": "" if content is None else content}
    return fields if shape == "n8n" else {"type": fields["type"], "data": fields}


def _fields(message: Json) -> Json:
    """For a message that LangChain did not write."""
    fields: Json = {"type": _TYPES[role_name(message["role"])], "additional_kwargs": {}}
    if isinstance(message.get("name"), str):
        fields["name"] = message["name"]
    if message["role"] == "tool":
        fields["tool_call_id"] = message.get("tool_call_id") or ""
    if message["role"] == "assistant":
        calls = [_langchain_call(call) for call in _objects(message.get("tool_calls"))]
        fields["tool_calls"] = [call for call in calls if call["type"] == "tool_call"]
        fields["invalid_tool_calls"] = [call for call in calls if call["type"] != "tool_call"]
    return fields


def _langchain_call(call: Json) -> Json:
    function = call["function"] if isinstance(call.get("function"), dict) else {}
    given = function.get("arguments") or "{}"
    try:
        arguments = jsontext.parse(given, "arguments") if isinstance(given, str) else given
        jsontext.dump(arguments)  # refuses NaN
    except Failure:
        arguments = None
    named = {"id": call.get("id"), "name": function.get("name") or ""}
    if isinstance(arguments, dict):
        return {**named, "args": arguments, "type": "tool_call"}
    return {**named, "args": str(given), "error": None, "type": "invalid_tool_call"}
