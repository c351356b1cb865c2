"""A table that a user already has, and the mapping that they give for it."""

from typing import NamedTuple

from chat_memory.core.errors import NO_COLUMN, Failure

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


class Mapping(NamedTuple):
    """The MAPPING arguments, in the order of the SQL signatures."""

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
