"""A layout: which columns a table's messages are in, and how a row becomes a message."""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from chat_memory.core import arguments, jsontext, limits
from chat_memory.core.errors import BAD_ARGUMENT, BAD_ROLE, UNDECRYPTABLE, Failure
from chat_memory.core.keys import payload
from chat_memory.core.mapped import detection
from chat_memory.core.mapped.presets import PRESETS, Preset, RoleMap
from chat_memory.core.mapped.relation import Column, Mapping, Relation
from chat_memory.core.messages.dialects import langchain

SPEAKERS = ("system", "user", "assistant")
_SHOWN_CHARACTERS = 40
_TEXT_PARTS = ("text", "input_text", "output_text")

Decrypt = Callable[[str], str] | None


class Filter(NamedTuple):
    column: Column
    value: str | None
    negated: bool = False


class Skipped(NamedTuple):
    """A row that is not conversation. `kind` completes "so many …" in a report."""

    kind: str


NO_CONTENT = Skipped("without a content field")


class Layout(NamedTuple):
    relation: Relation
    session: Column | None
    order: Column
    serial: Column | None
    role: Column
    role_path: tuple[str, ...]
    content: Column
    content_path: tuple[str, ...]
    roles: RoleMap
    where: tuple[Filter, ...]
    field: str | None
    preset: Preset | None
    reasons: dict[str, str]
    # The role and the content are columns of their own, with no JSON to take apart.
    flat: bool

    def document(self, stored: str | None, decrypt: Decrypt) -> Any:
        """The content column's value: decrypted, and parsed if it is JSON."""
        if stored is None:
            return None
        limits.check_text(stored, limits.BATCH_BYTES, "a row")
        value = jsontext.parse(stored, "a row") if self.content.is_json else stored
        return reveal(value, decrypt)

    def role_value(
        self, role: str | None, content: str | None, decrypt: Decrypt
    ) -> tuple[str | None, Any]:
        """The role as the table has it, and the content's document if the role was inside it."""
        if self.role == self.content:
            document = self.document(content, decrypt)
            if self.role_path:
                document = _parsed(document, self.content)
            return as_text(_follow(document, self.role_path, self.role)), document
        if role is not None and (self.role_path or self.role.is_json):
            value = _parsed(role, self.role) if self.role.is_json else role
            return as_text(_follow(value, self.role_path, self.role)), None
        return role, None

    def speaker(self, value: str | None) -> str | None:
        """Our role for a stored one, or None to skip the row."""
        try:
            return self.roles[value and value.strip().lower()]
        except KeyError:
            raise Failure(
                BAD_ROLE,
                f'role {shown(value)} in column "{self.role.name}" has no mapping',
                """Pass role_map, such as '{"bot": "assistant", "tool": null}'; null skips.""",
            ) from None

    def value(self, document: Any, decrypt: Decrypt) -> Any:
        """What the content path leads to."""
        if not self.content_path:
            return document
        value = _follow(document, self.content_path, self.content)
        if value is None and self.preset and self.preset.langchain:
            whole = _parsed(document, self.content)
            if isinstance(whole, dict) and (fields := langchain.fields_of(whole)):
                value = langchain.content_of(fields)  # under another name, or in the other shape
        return reveal(value, decrypt)

    def text(self, document: Any, decrypt: Decrypt) -> str:
        value = self.value(document, decrypt)
        if self.preset and self.preset.wrapped:
            value = _unwrap(value)
        return text_of(value) if isinstance(value, list) else as_text(value) or ""

    def turn(
        self, role: str | None, content: str | None, decrypt: Decrypt
    ) -> tuple[str, str] | None:
        """The row's role and text, or None if it is not conversation."""
        if self.flat and content and (speaker := self.roles.get(role)):
            return speaker, reveal(content, decrypt) if content.startswith("enc:v") else content
        found = self.read(role, content, decrypt)
        return None if isinstance(found, Skipped) else found

    def read(
        self, role: str | None, content: str | None, decrypt: Decrypt
    ) -> tuple[str, str] | Skipped:
        value, document = self.role_value(role, content, decrypt)
        speaker = self.speaker(value) or self._user_after_all(value, content, decrypt)
        if speaker is None:
            return Skipped(f"with the role {shown(value and value.strip().lower())}")
        document = document or self.document(content, decrypt)
        text = self.text(document, decrypt)
        if speaker == "assistant":
            if not text.strip() and (self.preset or _has_parts(self.value(document, decrypt))):
                return Skipped("of the assistant without text")
            whole = self.preset and self.preset.langchain and _parsed(document, self.content)
            if whole and langchain.only_names_calls(whole):
                return Skipped("that only call a tool")
        elif not text and self.lacks_content(document):
            return NO_CONTENT
        return speaker, text

    def lacks_content(self, document: Any) -> bool:
        """A LangChain message with no field for its text, as opposed to an empty one."""
        if not (self.preset and self.preset.langchain and self.content_path):
            return False
        parent = _follow(_parsed(document, self.content), self.content_path[:-1], self.content)
        return not isinstance(parent, dict) or self.content_path[-1] not in parent

    @property
    def mixes_chats(self) -> str | None:
        """A warning if the table is read as one conversation, but a column may tell of several."""
        fixed = {each.column.name for each in self.where if not each.negated}
        candidates = detection.session_candidates(self.relation)
        if self.session or not candidates or fixed.intersection(candidates):
            return None
        return (
            f"{self.relation.name} is read as one conversation, but {' or '.join(candidates)} "
            "may tell several apart. If so, pass session_column."
        )

    def _user_after_all(
        self, role: str | None, content: str | None, decrypt: Decrypt
    ) -> str | None:
        rule = self.preset and self.preset.users_if
        if not rule or (role or "").strip().lower() != rule.role:
            return None
        try:
            found = _follow(self.document(content, decrypt), rule.path, self.content)
        except Failure as failure:
            if failure.code != BAD_ARGUMENT:  # older rows hold plain text
                raise
            return None
        return "user" if found in rule.values else None

    def has_content_at_path(self, content: str | None) -> bool:
        return _follow(self.document(content, None), self.content_path, self.content) is not None


def shown(role: str | None) -> str:
    """A role for an error or a report, cut short: the column may be one that holds messages."""
    if role is None:
        return "NULL"
    cut = role[:_SHOWN_CHARACTERS] + ("…" if len(role) > _SHOWN_CHARACTERS else "")
    return f'"{jsontext.storable(cut)}"'


def text_of(parts: list[Any]) -> str:
    """The text parts of a list, joined by line breaks."""
    texts = [
        part.get("text")
        if isinstance(part, dict)
        and part.get("type", part.get("block_type", "text")) in _TEXT_PARTS
        and not part.get("thought")
        else part
        for part in parts
    ]
    return "\n".join(text for text in texts if isinstance(text, str))


def _has_parts(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(part, dict) for part in value)


def as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else jsontext.dump(value)


def reveal(value: Any, decrypt: Decrypt) -> Any:
    """Decrypt a payload, or refuse it: a model is never handed ciphertext."""
    if isinstance(value, str) and value.startswith("enc:v"):
        if decrypt is None:
            if payload.key_id(value):
                raise Failure(
                    UNDECRYPTABLE,
                    "the content is encrypted",
                    "Pass user_id and field (to memory_import: user_column and field; in a "
                    "query, call memory_decrypt). A bucket is read with memory_fetch.",
                )
        elif payload.claims_encryption(value):
            return decrypt(value)
    return value


def _parsed(value: Any, column: Column) -> Any:
    """JSON that is held as text, parsed."""
    return jsontext.parse(value, f'column "{column.name}"') if isinstance(value, str) else value


def _follow(value: Any, path: Sequence[str], column: Column) -> Any:
    """Like PostgreSQL's #>, which fails on a row that holds \\u0000 anywhere."""
    if path:
        value = _parsed(value, column)
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.removeprefix("-").isdecimal():
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            return None
    return value


def _unwrap(value: Any) -> Any:
    """The parts of a JSON message. Text that only resembles one stays as it is."""
    inner = value
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            inner = json.loads(value)
        except (ValueError, RecursionError):
            return value
    if isinstance(inner, dict) and isinstance(inner.get("parts"), list):
        return text_of(inner["parts"]) or as_text(inner.get("content"))
    if isinstance(inner, list) and all(isinstance(part, dict) and "type" in part for part in inner):
        return inner
    return value


def _object(document: str | None, argument: str) -> dict[str, Any]:
    """A jsonb argument, with numbers left as text so that none loses a digit."""
    value = json.loads(document or "{}", parse_float=str, parse_int=str)
    if not isinstance(value, dict):
        raise Failure(BAD_ARGUMENT, f"{argument} must be a flat JSON object")
    return value


def _scalar(value: Any, argument: str) -> Any:
    if isinstance(value, (dict, list)):
        raise Failure(BAD_ARGUMENT, f"{argument} must be a flat JSON object")
    return value


def _roles(preset: Preset | None, role_map: str | None) -> RoleMap:
    given: dict[str | None, str | None] = {}
    for stored, role in _object(role_map, "role_map").items():
        speaker = role if _scalar(role, "role_map") is None else str(role).strip().lower()
        if speaker is not None and speaker not in SPEAKERS:
            raise Failure(
                BAD_ROLE,
                f"role_map maps {shown(stored)} to an unsupported role",
                f"It maps stored values to {', '.join(SPEAKERS)} or null.",
            )
        if given.setdefault(stored.strip().lower(), speaker) != speaker:
            raise Failure(BAD_ARGUMENT, f"role_map maps {shown(stored)} in two ways")
    return {**{role: role for role in SPEAKERS}, **(preset.roles if preset else {}), **given}


def _where(relation: Relation, preset: Preset | None, where_equals: str | None) -> list[Filter]:
    """`{"not": [values]}` in place of a value leaves out the rows that have one of those."""
    given = _object(where_equals, "where_equals")
    defaults: dict[str, Any] = {}
    if preset and (given or where_equals is None):
        defaults.update(preset.where)
        if preset.unless and relation.find(preset.unless):
            defaults[preset.unless] = {"not": True}
    filters = []
    for name, wanted in {**defaults, **given}.items():
        negated = isinstance(wanted, dict) and wanted.keys() == {"not"}
        values = wanted["not"] if negated else wanted
        for value in values if negated and isinstance(values, list) else [values]:
            filters.append(
                Filter(relation.column(name), as_text(_scalar(value, "where_equals")), negated)
            )
    return filters


def _preset_order(relation: Relation, preset: Preset) -> str | None:
    """None if the table's column does not order rows as the preset assumes."""
    found = [column for name in preset.order if (column := relation.find(name))]
    usable = [column for column in found if detection.can_order(column)]
    if not found and not detection.creation_time(relation):
        return preset.order[0]  # for the error that names it
    return detection.with_zone(relation, usable[0]).name if usable else None


def _with_preset(relation: Relation, mapping: Mapping, preset: Preset) -> Mapping:
    defaults = {
        "role_column": preset.role,
        "session_column": preset.session,
        "order_column": _preset_order(relation, preset),
        "content_column": preset.content,
        "role_path": preset.role_path,
        "content_path": preset.content_path,
        "field": preset.field,
    }
    left: dict[str, Any] = {
        name: value for name, value in defaults.items() if getattr(mapping, name) is None
    }
    return mapping._replace(**left)


def resolve(relation: Relation, given: Mapping, user_column: str | None = None) -> Layout:
    """Complete a mapping: from its preset, then by detection."""
    name = None if given.layout is None else arguments.choice(given.layout, "layout", PRESETS)
    preset = PRESETS[name] if name else None
    mapping = _with_preset(relation, given, preset) if preset else given
    reasons = {
        argument: "given" if getattr(given, argument) is not None else f"from layout {name}"
        for argument in Mapping._fields
        if getattr(mapping, argument) is not None
    }
    if mapping.role_column is None:
        raise Failure(
            BAD_ARGUMENT,
            "role_column or layout is required",
            "memory_describe suggests a call for this table.",
        )
    role = relation.column(mapping.role_column)
    session = None if mapping.session_column is None else relation.column(mapping.session_column)
    where = _where(relation, preset, mapping.where_equals)
    if mapping.order_column is None:
        order, reasons["order_column"] = detection.order(relation)
    else:
        order = relation.column(mapping.order_column)
    if mapping.content_column is not None:
        content = relation.column(mapping.content_column)
    elif mapping.role_path and mapping.content_path:
        content, reasons["content_column"] = role, "both paths reach into it"
    else:
        used = {
            role.name,
            order.name,
            *(each.column.name for each in where if not each.negated),
            *filter(None, (mapping.session_column, user_column)),
        }
        content, reasons["content_column"] = detection.content(
            relation, used, bool(mapping.content_path)
        )
    return Layout(
        relation=relation,
        session=session,
        order=order,
        serial=detection.serial_key(relation),
        role=role,
        role_path=mapping.role_path or (),
        content=content,
        content_path=mapping.content_path or (),
        roles=_roles(preset, mapping.role_map),
        where=tuple(where),
        field=None if mapping.field is None else payload.own_field(mapping.field),
        preset=preset,
        reasons=reasons,
        flat=not (preset or role == content or role.is_json or content.is_json)
        and not (mapping.role_path or mapping.content_path),
    )
