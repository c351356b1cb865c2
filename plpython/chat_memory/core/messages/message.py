"""A chat-completions message, and its split into the columns `role`, `message` and `data`."""

import json
from typing import Any, NamedTuple

from chat_memory.core import jsontext, limits
from chat_memory.core.errors import BAD_ARGUMENT, BAD_ROLE, TOO_LARGE, Failure

ROLES = ("user", "assistant", "system", "tool")
# Under this key a framework keeps what only it needs. A model's context leaves it out.
NATIVE = "chat_memory"
_TEXT_PARTS = ("text", "input_text", "output_text")

Json = dict[str, Any]


class Message(NamedTuple):
    role: str
    message: str
    data: str | None


def role_name(value: object) -> str:
    role = value.strip().lower() if isinstance(value, str) else None
    if role not in ROLES:
        # Not quoted: with swapped arguments, this is the message.
        raise Failure(BAD_ROLE, "unsupported role", f"Roles are {', '.join(ROLES)}.")
    return role


def text_of(parts: list[Any]) -> str:
    """The text parts of a list, joined by line breaks."""
    texts = [
        part.get("text")
        if isinstance(part, dict)
        and part.get("type", part.get("block_type", "text")) in _TEXT_PARTS
        else part
        for part in parts
    ]
    return "\n".join(text for text in texts if isinstance(text, str))


def from_text(role: object, text: str) -> Message:
    limits.check_text(text, limits.MESSAGE_BYTES, "the message")
    return Message(role_name(role), text, None)


def from_json(value: object) -> Message:
    if not isinstance(value, dict):
        raise Failure(BAD_ARGUMENT, "a message must be a JSON object with role and content")
    content = value.get("content")
    if not isinstance(content, (str, list)) and content is not None:
        raise Failure(BAD_ARGUMENT, "content must be text, a list of parts or null")
    text = jsontext.storable(text_of(content) if isinstance(content, list) else content or "")
    message = from_text(value.get("role"), text)
    rest = {key: item for key, item in value.items() if key != "role"}
    if rest == {"content": text}:
        return message
    if text and content == text:
        del rest["content"]
    data = jsontext.dump(rest)
    limits.check_text(data, limits.MESSAGE_BYTES, "the message")
    return message._replace(data=data)


def to_json(role: str, message: str, data: str | None) -> Json:
    """The inverse of `from_json`."""
    if data is None:
        return {"role": role, "content": message}
    whole = {"role": role, "content": message} if message else {"role": role}
    whole.update(json.loads(data))
    return whole


def parse_batch(document: str) -> list[Message]:
    """A JSON list of messages. A single message counts as a list of one."""
    limits.check_text(document, limits.BATCH_BYTES, "the batch")
    values = jsontext.parse(document, "messages")
    if not isinstance(values, list):
        values = [values]
    if len(values) > limits.BATCH_MESSAGES:
        raise Failure(
            TOO_LARGE, f"a batch holds at most {limits.BATCH_MESSAGES} messages", "Split it."
        )
    messages = []
    for number, value in enumerate(values, 1):
        try:
            messages.append(from_json(value))
        except Failure as failure:
            raise failure.at(f"message {number}") from None
    return messages
