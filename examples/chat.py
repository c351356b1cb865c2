"""A terminal chat with history, a rolling summary and long-term facts.

    pip install openai
    OPENAI_API_KEY=… python examples/chat.py postgresql:///app --model MODEL --embedder MODEL

OPENAI_BASE_URL picks any other OpenAI-compatible endpoint. The bucket must exist.
"/remember TEXT" stores a fact for all of the user's chats. Ctrl-D ends.
"""

import argparse
import sys

from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam

from pg_chat_memory import ChatMemory, ChatMemoryError, Message

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("database", help="a connection string")
parser.add_argument("--model", required=True)
parser.add_argument("--embedder", required=True, help="the embedding model")
parser.add_argument("--bucket", default="support")
parser.add_argument("--chat", default="terminal")
parser.add_argument("--user", default="me")
parser.add_argument("--max-tokens", type=int, default=4000)
options = parser.parse_args()
endpoint = OpenAI()


def complete(messages: list[ChatCompletionMessageParam]) -> str:
    reply = endpoint.chat.completions.create(model=options.model, messages=messages)
    return reply.choices[0].message.content or ""


def embed(text: str) -> list[float]:
    return endpoint.embeddings.create(model=options.embedder, input=text).data[0].embedding


def summarize(so_far: str | None, messages: list[Message]) -> str:
    lines = "\n".join(f"{each.role}: {each.message}" for each in messages)
    task = f"Summarize this chat in under 100 words.\n\nEarlier: {so_far or 'nothing'}\n\n{lines}"
    return complete([{"role": "user", "content": task}])


def answer(memory: ChatMemory, line: str) -> str:
    if line.startswith("/remember "):
        memory.remember(options.bucket, options.user, line.removeprefix("/remember "))
        return "Noted."
    chat = memory.chat(options.bucket, options.chat, options.user)
    facts = "".join(
        f"\n- {each.fact}" for each in memory.recall(options.bucket, options.user, line)
    )
    rules = f"Be helpful. Known about the user:{facts or ' nothing'}"
    chat.insert(line)
    history = chat.prompt(max_tokens=options.max_tokens)["messages"]
    reply = complete([{"role": "system", "content": rules}, *history])
    chat.insert(reply, "assistant")
    chat.summarize(summarize, max_tokens=options.max_tokens)
    return reply


with ChatMemory(options.database, embed=embed) as client:
    try:
        while True:
            if typed := input("> ").strip():
                print(answer(client, typed))
    except (EOFError, KeyboardInterrupt):
        print()
    except ChatMemoryError as error:
        sys.exit(str(error))
