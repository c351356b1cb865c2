import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from database import call, result, said
from frameworks import LANGCHAIN
from loops.run_langchain import Scripted, weather
from pg_chat_memory import AsyncChatMemory, ChatMemory
from pg_chat_memory.adapters.langchain import (
    ChatMemoryMiddleware,
    ReadOnlyMemoryMiddleware,
    from_langchain,
    to_langchain,
)
from pg_chat_memory.adapters.openai_agents import ChatMemorySession

ITEMS = [
    {"role": "developer", "content": "Be brief."},
    {"role": "user", "content": "Weather?"},
    {
        "type": "reasoning",
        "summary": [{"type": "summary_text", "text": "Hm."}],
        "encrypted_content": "x",
    },
    {"type": "function_call", "call_id": "1", "name": "weather", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "1", "output": "sn\0w"},
    {"type": "computer_call_output", "call_id": "2", "output": {"image_url": "data:"}},
    {"id": "a reference"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Snow."}]},
]


@pytest.fixture
def chat(db):
    return ChatMemory(db.connection).chat("b", "c", "u")


@pytest.mark.parametrize("framework", ["openai_agents", "langchain"])
def test_a_second_process_sees_the_first_turn_of_a_real_agent_loop(db, framework):
    script = Path(__file__).parent / "loops" / f"run_{framework}.py"
    command = [sys.executable, script, db.role(b="write").dsn]
    first, second = (
        json.loads(subprocess.check_output([*command, q])) for q in ("Today?", "Later?")
    )
    assert first == [said("user", "Today?")]
    assert (second[0], second[-1]) == (said("user", "Today?"), said("user", "Later?"))
    assert "snow" in second[-3].values() and "It snows." in str(second[-2])
    assert db.texts().count("It snows.") == 2
    assert db("SELECT key_id FROM memory_verify('b')") == [("k1",)]
    assert "snow" not in str(db("TABLE conversation_b"))


def test_a_session_gives_every_item_back_exactly(db, chat):
    async def use(session):
        await session.add_items(ITEMS)
        assert await session.get_items(100) == ITEMS
        assert await session.get_items() == ITEMS[-3:]
        assert await session.get_items(0) == []
        shown = chat.text()
        assert await session.pop_item() == ITEMS[-1]
        await session.clear_session()
        assert await session.pop_item() is None
        return shown

    assert asyncio.run(use(ChatMemorySession(chat, {"limit": 3}))).splitlines() == [
        "System: Be brief.", "User: Weather?", "Assistant: [reasoning] Hm.",
        "Assistant: weather({})", "Tool: sn\ufffdw", "Tool: [computer_call_output]",
        "Assistant: [item]", "Assistant: Snow.",
    ]  # fmt: skip


def test_a_session_reads_all_of_a_long_old_chat_that_something_else_wrote(db, chat):
    db.age(1000, *db.append([*[said("user", str(n)) for n in range(2500)], call("1"), result("1")]))
    *spoken, asked, answered = asyncio.run(ChatMemorySession(chat).get_items())
    assert spoken == [said("user", str(n)) for n in range(2500)]
    assert (asked["type"], asked["name"], asked["call_id"]) == ("function_call", "look_up", "1")
    assert answered == {"type": "function_call_output", "call_id": "1", "output": "found"}


def test_langchain_messages_come_back_exactly(chat):
    broken = {"id": "2", "name": "f", "args": "{oops", "error": None}
    messages = [
        SystemMessage("rules"), *LANGCHAIN, HumanMessage("hi", id="7", name="someone"),
        AIMessage("", invalid_tool_calls=[broken], response_metadata={"model": "m"}),
        ToolMessage("no", tool_call_id="2", status="error", artifact={"x": 1}),
    ]  # fmt: skip
    chat.append(from_langchain(messages))
    assert to_langchain(chat.fetch()) == messages
    from_context = to_langchain(chat.context())
    assert list(map(type, from_context)) == list(map(type, messages))
    assert from_context[2].tool_calls == messages[2].tool_calls
    assert from_context[-2].invalid_tool_calls[0]["args"] == "{oops"


def contents(prompt):
    return [message["content"] for message in prompt]


def test_the_middleware_picks_a_chat_for_each_async_run_and_stores_no_instructions(db):
    async def use():
        async with AsyncChatMemory(db.dsn) as memory:
            middleware = ChatMemoryMiddleware(
                lambda runtime: memory.chat("b", runtime.context, "u")
            )
            agent = create_agent(model, [weather], middleware=[middleware])
            for chat_id, question in (("c", "1"), ("other", "2"), ("c", "3")):
                await agent.ainvoke({"messages": [("system", "rules"), question]}, context=chat_id)

    model = Scripted(prompts=[])
    asyncio.run(use())
    assert contents(model.prompts[2]) == ["rules", "2"]
    assert contents(model.prompts[4]) == ["rules", "1", "", "snow", "It snows.", "3"]
    assert "rules" not in db.texts()


def test_with_a_checkpointer_and_an_interrupt_nothing_is_stored_or_sent_twice(db, chat):
    model, config = Scripted(prompts=[]), {"configurable": {"thread_id": "t"}}
    middleware = [ChatMemoryMiddleware(chat), HumanInTheLoopMiddleware({"weather": True})]
    agent = create_agent(model, [weather], middleware=middleware, checkpointer=InMemorySaver())
    for question in "12":
        agent.invoke({"messages": question}, config)
        agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config)
    assert db.texts() == ["1", "", "snow", "It snows.", "2", "", "snow", "It snows."]
    assert contents(model.prompts[-1]) == db.texts()[:-1]


def test_the_read_only_middleware_feeds_an_agent_in_a_read_only_connection(db):
    db("CREATE TABLE t AS SELECT 1 AS id, 'user' AS role, 'earlier' AS content")
    db("SET default_transaction_read_only = on")
    memory, model = ChatMemory(db.connection), Scripted(prompts=[])
    middleware = ReadOnlyMemoryMiddleware(lambda _: memory.load_mapped("t", role_column="role"))
    agent = create_agent(model, [weather], middleware=[middleware])
    agent.invoke({"messages": "now"})
    asyncio.run(agent.ainvoke({"messages": "now"}))
    assert contents(model.prompts[0]) == contents(model.prompts[2]) == ["earlier", "now"]


def test_popping_an_item_of_anothers_message_keeps_its_other_items(db, chat):
    image = {"type": "image_url", "image_url": {"url": "data:"}}
    asked = {**call("1"), "content": "Looking."}
    asked["tool_calls"].append({"id": "2", "type": "custom", "custom": {"name": "n", "input": "i"}})
    db.append([said("user", [image]), asked])
    session = ChatMemorySession(chat)
    *rest, last = asyncio.run(session.get_items())
    assert rest[0]["content"][0]["type"] == "input_image"
    assert asyncio.run(session.pop_item()) == last
    assert last["type"] == "custom_tool_call"
    assert asyncio.run(session.get_items()) == rest


def test_one_long_message_does_not_break_the_chat(db, chat):
    model = Scripted(prompts=[])
    chat.insert("rules", "system")
    chat.insert("word " * 1000)
    agent = create_agent(model, [weather], middleware=[ChatMemoryMiddleware(chat, max_tokens=500)])
    agent.invoke({"messages": "hi"})
    assert contents(model.prompts[0]) == ["rules", "hi"]


def test_messages_of_a_result_that_are_sent_again_are_stored_once(db, chat):
    agent = create_agent(Scripted(prompts=[]), [weather], middleware=[ChatMemoryMiddleware(chat)])
    earlier = agent.invoke({"messages": "1"})["messages"]
    agent.invoke({"messages": [*earlier, "2"]})
    assert db.texts() == ["1", "", "snow", "It snows.", "2", "", "snow", "It snows."]


def test_a_nan_in_an_artifact_does_not_lose_the_turn(chat):
    message = ToolMessage("done", tool_call_id="1", artifact={"mean": float("nan")})
    assert to_langchain(chat.append(from_langchain([message])))[0].artifact == {"mean": "NaN"}
