"""Loading the newest messages of a table that a user already has."""

from contextlib import closing
from functools import lru_cache
from itertools import islice
from typing import Unpack

from chat_memory.core import arguments, limits
from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.core.jsontext import storable
from chat_memory.core.mapped import selects
from chat_memory.core.mapped.layout import NO_CONTENT, Decrypt, Layout, Skipped
from chat_memory.core.mapped.relation import Mapping, MappingArguments, Relation
from chat_memory.core.mapped.resolving import resolve
from chat_memory.core.mapped.selects import Query
from chat_memory.store import acting, db, doors
from chat_memory.store.keys import key_state
from chat_memory.store.mapped import user_tables

Turn = tuple[str, str]


@lru_cache(maxsize=64)
def _plan(relation: Relation, given: Mapping) -> tuple[Layout, list[Query]]:
    layout = resolve(relation, given)
    return layout, selects.newest(layout)


def load_mapped(
    source: int | None,
    session_id: str | None,
    user_id: str | None,
    max_messages: int | None,
    **mapping: Unpack[MappingArguments],
) -> list[Turn]:
    limit = arguments.count(max_messages, "max_messages", limits.MAPPED_MESSAGES)
    given = Mapping.of(mapping)
    layout, queries = _plan(user_tables.look_up(source), given)
    if (layout.session is None) != (session_id is None) or session_id == "":
        raise Failure(
            BAD_ARGUMENT,
            "a session column and a session_id that is not empty go together",
            "Pass both, or neither if the table is one conversation.",
        )
    if user_id == "" or (given.field if user_id is None else layout.field is None):
        raise Failure(BAD_ARGUMENT, "field and a user_id that is not empty go together")
    if user_id:
        acting.require_self(acting.current(), user_id)
    ring = key_state.ring_for_decrypting_values() if user_id else None
    decrypt = user_tables.decrypter(ring, user_id or "", session_id or "", layout.field)

    if warning := layout.mixes_chats:
        db.warning(warning)
    session = [] if session_id is None else [session_id]

    def load() -> list[Turn]:
        turns: list[Turn] = []
        odd: set[Turn | Skipped] = set()
        for query in queries:
            if len(turns) < limit:
                turns += _newest(layout, query, session, limit - len(turns), decrypt, odd)
        if not turns and NO_CONTENT in odd:
            raise Failure(
                BAD_ARGUMENT,
                f"no message has {' → '.join(layout.content_path)}",
                "memory_describe shows which layout fits.",
            )
        return turns[::-1]

    return doors.read_only(load)


def _newest(
    layout: Layout,
    query: Query,
    session: list[str],
    wanted: int,
    decrypt: Decrypt,
    odd: set[Turn | Skipped],
) -> list[Turn]:
    """Only Python can tell which rows are skipped, so read further back until there are enough.

    While none is found, `odd` collects why.
    """
    limit = wanted
    while True:
        turns: list[Turn] = []
        seen = size = 0
        with closing(user_tables.cursor(query, *session, limit)) as cursor:
            for chunk in cursor.chunks():
                seen += len(chunk)
                found = (layout.turn(row["role"], row["content"], decrypt) for row in chunk)
                fresh = list(islice(filter(None, found), wanted - len(turns)))
                together = "".join([text for _, text in fresh])
                if (clean := storable(together)) != together:
                    fresh = [(role, storable(text)) for role, text in fresh]
                size += limits.utf8_size(clean)
                limits.check_result(size)
                turns += fresh
                if len(turns) == wanted:
                    return turns
                if not turns:
                    odd.update(layout.read(row["role"], row["content"], decrypt) for row in chunk)
        if seen < limit:
            return turns
        limit *= 4
