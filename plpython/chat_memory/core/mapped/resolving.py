"""From the arguments of a call to a layout: from its preset first, and then by detection."""

import json
from typing import Any

from chat_memory.core import arguments
from chat_memory.core.errors import BAD_ARGUMENT, BAD_ROLE, Failure
from chat_memory.core.keys import payload
from chat_memory.core.mapped import detection
from chat_memory.core.mapped.layout import SPEAKERS, Filter, Layout, as_text, shown
from chat_memory.core.mapped.presets import PRESETS, Preset, RoleMap
from chat_memory.core.mapped.relation import Mapping, Relation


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
