"""A stored message with another text or other metadata, and otherwise as it was."""

from chat_memory.core import metadata
from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.core.messages import dialects
from chat_memory.core.messages.dialects import gemini, openai_responses
from chat_memory.core.messages.neutral import ENVELOPE, Json, field

_TEXT_TYPES = ("text", "input_text", "output_text")


def with_metadata(message: Json, patch: Json) -> Json:
    envelope = message.get(ENVELOPE, {})
    if not isinstance(envelope, dict):
        raise Failure(BAD_ARGUMENT, f"the message uses the key {ENVELOPE} for something else")
    merged = metadata.patched(envelope.get("metadata"), patch)
    return {**message, ENVELOPE: {**envelope, "metadata": merged}}


def with_text(message: Json, text: str) -> Json:
    """Its text parts become one. Attachments, calls and reasoning stay."""
    changed = _replaced(message, text)
    if item := field(field(message.get(ENVELOPE)).get("openai_agents")):
        changed[ENVELOPE] = {**message[ENVELOPE], "openai_agents": _replaced(item, text)}
    if dialects.read(changed).text != text:
        raise Failure(
            BAD_ARGUMENT,
            "the text of this message cannot be changed, as it is not the message's own",
            "It holds tool results or a refusal, or is only a call. Delete it and append another.",
        )
    return changed


def _replaced(message: Json, text: str) -> Json:
    for wrapper in ("data", "kwargs"):  # LangChain's nested shapes
        if "role" not in message and isinstance(message.get(wrapper), dict):
            return {**message, wrapper: _replaced(message[wrapper], text)}
    name = next(
        (
            each
            for each in ("content", "parts", "blocks", "output")
            if message.get(each) is not None
        ),
        "content",
    )
    old = message.get(name)
    if not isinstance(old, list):
        return {**message, name: text}
    places = [at for at, part in enumerate(old) if _is_text(part)]
    if not places:
        return {**message, name: [*old, {**_text_part(message, name), "text": text}]}
    first = old[places[0]]
    new = text if isinstance(first, str) else {**first, "text": text}
    return {
        **message,
        name: [
            new if at == places[0] else part for at, part in enumerate(old) if at not in places[1:]
        ],
    }


def _is_text(part: object) -> bool:
    fields = field(part)
    return isinstance(part, str) or (
        isinstance(fields.get("text"), str)
        and fields.get("type", "text") in _TEXT_TYPES
        and not fields.get("thought")
    )


def _text_part(message: Json, name: str) -> Json:
    """An empty one, in the message's dialect."""
    read = dialects.read(message)
    if read.dialect == gemini.NAME:
        return {}
    if read.dialect == openai_responses.NAME:
        spoken = read.role == "assistant"
        return {"type": "output_text", "annotations": []} if spoken else {"type": "input_text"}
    return {"block_type" if name == "blocks" else "type": "text"}
