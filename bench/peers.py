"""Our adapters against the frameworks' own stores, each with the driver that it documents."""

import asyncio
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from agents.extensions.memory import EncryptedSession, SQLAlchemySession
from cryptography.fernet import Fernet
from langchain_postgres import PostgresChatMessageHistory

from bench.measure import Result, compare
from bench.stage import Stage, turns
from pg_chat_memory import AsyncChatMemory, ChatMemory
from pg_chat_memory.adapters.langchain import to_langchain
from pg_chat_memory.adapters.openai_agents import ChatMemorySession


def agents_sdk(stage: Stage) -> Iterator[Result]:
    server = stage.server
    stage.run("SELECT memory_create_bucket('sdk')")
    url = f"postgresql+asyncpg://postgres:{server.password}@{server.host}:{server.port}/postgres"
    store = SQLAlchemySession.from_url("chat", url=url, create_tables=True)
    theirs = EncryptedSession("chat", store, Fernet.generate_key().decode(), ttl=86400)
    memory = AsyncChatMemory(server.dsn())
    ours = ChatMemorySession(memory.chat("sdk", "chat", "user"))
    items: list[Any] = turns(200)
    with asyncio.Runner() as runner:
        run = runner.get_loop().run_until_complete
        for session in (ours, theirs):
            run(session.add_items(items))
            if run(session.get_items(50)) != items[-50:]:
                raise RuntimeError("a session gave other items back")
        peer, rounds = "`EncryptedSession`", stage.scaled(1000)
        chat = ChatMemory(stage.connection).chat("sdk", "chat", "user")
        one, two = items[:1], items[:2]

        def our_turn() -> None:
            chat.prompt(max_tokens=100_000, max_messages=50)
            chat.append(two)

        async def their_turn() -> None:
            await theirs.get_items(50)
            await theirs.add_items(two)

        read, write = lambda: run(theirs.get_items(50)), lambda: run(theirs.add_items(one))
        calls: list[tuple[str, Callable[[], object], Callable[[], object]]] = [
            ("a turn: a prompt of 50, then append two", our_turn, lambda: run(their_turn())),
            ("read 50", lambda: chat.fetch(max_messages=50), read),
            ("read 50, as an async session", lambda: run(ours.get_items(50)), read),
            ("write one", lambda: chat.append(one), write),
            ("write one, as an async session", lambda: run(ours.add_items(one)), write),
        ]
        for work, our_call, their_call in calls:
            yield compare(work, our_call, peer, their_call, rounds)
        run(memory.close())
        run(store.engine.dispose())


def langchain_postgres(stage: Stage) -> Iterator[Result]:
    memory, session, messages = ChatMemory(stage.connection), str(uuid.uuid4()), turns(2000)
    memory.create_bucket("langchain")
    chat = memory.chat("langchain", session, "user")
    chat.append(messages)
    PostgresChatMessageHistory.create_tables(stage.connection, "history")
    history = PostgresChatMessageHistory("history", session, sync_connection=stage.connection)
    history.add_messages(to_langchain(messages))
    if to_langchain(chat.fetch(max_messages=50)) != history.get_messages()[-50:]:
        raise RuntimeError("the two stores gave different messages")
    yield compare(
        "the newest 50 of 2,000", lambda: chat.fetch(max_messages=50),
        "`langchain-postgres`", lambda: history.get_messages()[-50:], stage.scaled(200),
    )  # fmt: skip
