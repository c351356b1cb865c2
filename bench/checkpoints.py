"""Our checkpointer against LangGraph's own with its encrypting serializer, on one growing chat."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import psycopg
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.graph import START, MessagesState, StateGraph
from psycopg.rows import dict_row

from bench.measure import Result, interleaved, timed
from bench.stage import Stage, text
from pg_chat_memory import ChatMemory
from pg_chat_memory.adapters.langgraph import ChatMemorySaver

_OURS = "SELECT bytes FROM memory_buckets() WHERE bucket = 'threads'"
_THEIRS = """SELECT sum(pg_total_relation_size(oid)) FROM pg_class
             WHERE relname IN ('checkpoints', 'checkpoint_blobs', 'checkpoint_writes')"""
_TIMED_TURNS = 20


def _chat(saver: BaseCheckpointSaver[Any]) -> Callable[[], float]:
    """A function that takes the next turn, and gives its time."""
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [AIMessage(text())]})
    graph: Any = builder.add_edge(START, "model").compile(checkpointer=saver)
    config = {"configurable": {"thread_id": "chat"}}
    return partial(timed, lambda: graph.invoke({"messages": [HumanMessage(text())]}, config))


def checkpoints(stage: Stage) -> Iterator[Result]:
    stage.run("SELECT memory_create_bucket('threads')")
    dsn, turns = stage.server.dsn(), max(stage.scaled(200), _TIMED_TURNS)
    with (
        ChatMemory(dsn) as memory,
        psycopg.connect(dsn, autocommit=True, row_factory=dict_row) as connection,
    ):
        peer = PostgresSaver(
            connection, serde=EncryptedSerializer.from_pycryptodome_aes(key=os.urandom(32))
        )
        peer.setup()
        chats = [_chat(ChatMemorySaver(memory, "threads")), _chat(peer)]
        for taken in (turns, 2 * turns):
            # `interleaved` adds a tenth for warming up.
            for _ in range(turns - _TIMED_TURNS - _TIMED_TURNS // 10):
                for turn in chats:
                    turn()
            ours, theirs = interleaved(_TIMED_TURNS, *chats)
            sizes = [stage.run(query)[0][0] / 10**6 for query in (_OURS, _THEIRS)]
            print(f"{taken} turns take {sizes[0]:.1f} MB, and {sizes[1]:.1f} MB in PostgresSaver")
            work = f"the last {_TIMED_TURNS} of {taken} turns of a graph"
            yield Result(work, ours, "`PostgresSaver`, encrypting", theirs)
