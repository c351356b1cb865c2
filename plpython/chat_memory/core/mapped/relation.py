"""A table that a user already has, and the mapping that they give for it."""

from typing import Any, NamedTuple, TypedDict

from chat_memory.core.errors import BAD_ARGUMENT, NO_COLUMN, Failure

INTEGERS = ("int2", "int4", "int8")
TIMES = ("timestamptz", "timestamp", "date")


class Column(NamedTuple):
    name: str
    # For a domain, these three describe its base type.
    type: str
    type_schema: str
    category: str
    # Where the type's own = lives: not in pg_catalog for citext, for example.
    equals_schema: str
    not_null: bool
    serial: bool

    @property
    def is_text(self) -> bool:
        return self.category == "S"

    @property
    def is_json(self) -> bool:
        return self.type in ("json", "jsonb")


class Relation(NamedTuple):
    name: str
    # A plain or partitioned table, or a materialized view.
    stored: bool
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...]
    # The leading columns of each whole B-tree index.
    indexes: tuple[tuple[str, ...], ...]

    def find(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    def column(self, name: str) -> Column:
        column = self.find(name)
        if column is None:
            raise Failure(
                NO_COLUMN,
                f'{self.name} has no column "{name[:63]}"',
                "Names are taken literally, without quotes. It has: "
                + ", ".join(each.name for each in self.columns),
            )
        return column


class MappingArguments(TypedDict):
    """The arguments that say how to read a table, as they come from SQL."""

    role_column: str | None
    session_column: str | None
    order_column: str | None
    content_column: str | None
    role_map: str | None
    role_path: list[str | None] | None
    content_path: list[str | None] | None
    where_equals: str | None
    layout: str | None
    field: str | None


class Mapping(NamedTuple):
    """The same, checked and hashable. `layout` names a preset."""

    role_column: str | None
    session_column: str | None
    order_column: str | None
    content_column: str | None
    role_map: str | None
    role_path: tuple[str, ...] | None
    content_path: tuple[str, ...] | None
    where_equals: str | None
    layout: str | None
    field: str | None

    @classmethod
    def of(cls, given: MappingArguments) -> "Mapping":
        paths = {
            "role_path": _path(given["role_path"]),
            "content_path": _path(given["content_path"]),
        }
        checked: dict[str, Any] = {**given, **paths}
        return cls(**checked)


def _path(steps: list[str | None] | None) -> tuple[str, ...] | None:
    if steps is None:
        return None
    path = tuple(step for step in steps if isinstance(step, str))
    if len(path) != len(steps):
        raise Failure(BAD_ARGUMENT, "a path must be a flat array without NULL")
    return path
