"""Reading messages as rows. It needs no dialect, so a connection's first fetch imports none."""

from typing import Unpack

from chat_memory.core.buckets.tables import MemoryRow, memory_rows
from chat_memory.store.messages import fetching


def fetch(before_id: int | None, **filters: Unpack[fetching.Filters]) -> list[MemoryRow]:
    return memory_rows(fetching.read(filters, before_id))
