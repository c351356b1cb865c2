"""A value of LangGraph's state as JSON for the server: serialized, with its messages taken out."""

import json
import math
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from copy import copy
from itertools import groupby
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.types import Send

from pg_chat_memory.results import Json

# Stands in a list for the messages that were taken out at that place.
_GAP = "__chat_memory_messages__"
_CLASSES: dict[str, type[BaseMessage]] = {
    "human": HumanMessage,
    "ai": AIMessage,
    "system": SystemMessage,
    "tool": ToolMessage,
}

# For the id of each message that has a row: that row's id, and the message's fields.
Known = Mapping[str | None, tuple[int, Json]]


def _is_json(value: object) -> bool:
    """Whether it comes back from JSON exactly."""
    if type(value) is dict:
        return all(type(key) is str and _is_json(item) for key, item in value.items())
    if type(value) is list:
        return all(map(_is_json, value))
    return (
        value is None
        or type(value) in (str, int, bool)
        or (type(value) is float and math.isfinite(value))
    )


def _same_types(one: Any, other: Any) -> bool:
    """For two values that are equal, as 1, 1.0 and True are."""
    if type(one) is not type(other):
        return False
    if type(one) is dict:
        for key, item in one.items():
            if item is None or type(item) is str or (not item and type(item) is type(other[key])):
                continue
            if not _same_types(item, other[key]):
                return False
        return True
    return type(one) is not list or all(map(_same_types, one, other))


def _is_unchanged(message: BaseMessage, stored: Json) -> bool:
    """This runs for every message at every step, so it spares the copy that `model_dump` makes."""
    fields = vars(message) | (message.model_extra or {})
    try:
        return stored == fields and _same_types(stored, fields)
    except ValueError:  # an array in an artifact has no truth value
        return False


def _rebuilt(value: Any, change_list: Callable[[list[Any]], list[Any]]) -> Any:
    """The value with each list changed, within the containers that a graph passes messages in."""
    if type(value) is list:
        return change_list(value)
    if type(value) is dict:
        return {key: _rebuilt(item, change_list) for key, item in value.items()}
    if type(value) is Send:
        send = copy(value)
        send.arg = _rebuilt(value.arg, change_list)
        return send
    return value


class Codec:
    def __init__(self, serde: SerializerProtocol) -> None:
        self._serde = serde

    def _packed(self, value: object) -> list[str]:
        kind, data = self._serde.dumps_typed(value)
        return [kind, b64encode(data).decode()]

    def _unpacked(self, packed: list[str]) -> Any:
        return self._serde.loads_typed((packed[0], b64decode(packed[1])))

    def dump(self, value: object, known: Known) -> Json:
        lists: list[list[int | Json]] = []

        def take_out(items: list[Any]) -> list[Any]:
            left: list[Any] = []
            for is_spoken, some in groupby(items, _can_be_a_row):
                if is_spoken:
                    left.append({_GAP: len(lists)})
                    lists.append([self._reference(message, known) for message in some])
                else:
                    left += [_rebuilt(item, take_out) for item in some]
            return left

        return {"data": self._packed(_rebuilt(value, take_out)), "lists": lists}

    def _reference(self, message: BaseMessage, known: Known) -> int | Json:
        """The id of its row, or else the message as the server takes it."""
        is_plain = type(message) is _CLASSES.get(message.type)
        if is_plain and (row := known.get(message.id)) and _is_unchanged(message, row[1]):
            return row[0]
        fields = message.model_dump()
        if is_plain and _is_json(fields):
            return {"chat_memory": {"langchain": fields}}
        shown = json.loads(
            json.dumps(fields, default=lambda _: None, skipkeys=True), parse_constant=str
        )
        kind = next(name for name, base in _CLASSES.items() if isinstance(message, base))
        return {
            "chat_memory": {"langchain": {**shown, "type": kind}, "exact": self._packed(message)}
        }

    def load(self, value: Json, rows: Mapping[int, Json]) -> Any:
        """`rows` has the envelope of each message by its row's id. One that is gone is absent."""

        def put_back(items: list[Any]) -> list[Any]:
            whole: list[Any] = []
            for item in items:
                if type(item) is not dict or item.keys() != {_GAP}:
                    whole.append(_rebuilt(item, put_back))
                    continue
                for each in value["lists"][item[_GAP]]:
                    if envelope := rows.get(each) if isinstance(each, int) else each["chat_memory"]:
                        whole.append(self._message(envelope))
            return whole

        skeleton = self._unpacked(value["data"])
        return _rebuilt(skeleton, put_back) if value["lists"] else skeleton

    def _message(self, envelope: Json) -> Any:
        fields = envelope["langchain"]
        if "exact" not in envelope:
            return _CLASSES[fields["type"]](**fields)
        return self._unpacked(envelope["exact"])


def _can_be_a_row(item: object) -> bool:
    return isinstance(item, tuple(_CLASSES.values()))


def envelopes(messages: list[list[Any]]) -> dict[int, Json]:
    """From the rows as the server gives them: id, text and data."""
    found = {}
    for row_id, text, data in messages:
        found[row_id] = envelope = data["chat_memory"]
        envelope["langchain"]["content"] = data.get("content", text)
    return found
