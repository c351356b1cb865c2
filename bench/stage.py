"""The server and the data that the measurements share."""

import json
import random
import re
from collections.abc import Callable
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import psycopg

from scripts.server import Server

MESSAGE_BYTES = 480
_rng = random.Random(0)
# Real English that comes with Python: the paragraphs of its reference manual, without the code.
_PROSE = " ".join(
    " ".join(paragraph.split())
    for topic in topics.values()
    for paragraph in topic.split("\n\n")
    if re.fullmatch(r"[A-Z][^*=|]{200,}\.", paragraph)
).encode()


def text() -> str:
    start = _PROSE.index(b" ", _rng.randrange(len(_PROSE) - 2 * MESSAGE_BYTES)) + 1
    return _PROSE[start : start + MESSAGE_BYTES].decode(errors="ignore")


def turns(count: int) -> list[dict[str, Any]]:
    return [{"role": ("user", "assistant")[n % 2], "content": text()} for n in range(count)]


def private_memory(pid: int, measure: str = "RssAnon") -> float:
    """Of one of our server's processes, in MiB."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{measure}:\s+(\d+)", status)[0]) / 1024


class Stage:
    """`size` scales the rounds and the data; 1 is the published run."""

    def __init__(self, server: Server, size: float) -> None:
        self.server = server
        self.size = size
        self.connection = server.connect()

    def scaled(self, count: int) -> int:
        return max(round(count * self.size), 2)

    def run(self, statement: str, *values: Any) -> list[Any]:
        cursor = self.connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else []

    def prepared(self, statement: str, rows: int, *values: Any) -> Callable[[], None]:
        """A call of a prepared statement, which must return that many rows."""
        cursor = psycopg.Cursor(self.connection)

        def call() -> None:
            if len(cursor.execute(statement, values, prepare=True).fetchall()) != rows:
                raise RuntimeError(f"{statement} did not return {rows} rows")

        return call

    def pair(self, name: str, chats: int = 0, length: int = 0) -> None:
        """The bucket `name`, and the plaintext table `plain_<name>` of the same shape and rows."""
        self.run("SELECT memory_create_bucket(%s)", name)
        self.run(f"""
            CREATE TABLE plain_{name} (
                id bigserial, chat_id text NOT NULL, user_id text NOT NULL, message text NOT NULL,
                role text NOT NULL, created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
                data text, encrypted boolean NOT NULL DEFAULT false, idempotency_key text,
                batch_position integer, PRIMARY KEY (id, chat_id));
            CREATE INDEX ON plain_{name} (chat_id, created_at, id);
            CREATE INDEX ON plain_{name} (user_id, created_at, id);
            CREATE INDEX ON plain_{name} (created_at, id)""")
        batch = json.dumps(turns(length))
        self.run(
            f"""INSERT INTO plain_{name} (chat_id, user_id, message, role, created_at)
                SELECT chat_id, user_id, message, role, created_at
                FROM generate_series(1, %s) AS n,
                     memory_append(%s, 'chat' || n, 'user' || n, %s)""",
            chats, name, batch,
        )  # fmt: skip
        self.run("VACUUM ANALYZE")


def plain_fetch(name: str, chat: str, count: int) -> str:
    return f"""
        SELECT * FROM (
            SELECT id, chat_id, user_id, message, role, created_at, data FROM plain_{name}
            WHERE chat_id = {chat} AND created_at >= now() - interval '24 hours'
            ORDER BY created_at DESC, id DESC LIMIT {count}) AS newest
        ORDER BY created_at, id"""


def plain_context(name: str) -> str:
    return f"""
        SELECT json_agg(json_build_object('role', role, 'content', message) ORDER BY created_at, id)
        FROM (SELECT id, role, message, created_at FROM plain_{name} WHERE chat_id = %s
              ORDER BY created_at DESC, id DESC LIMIT 50) AS newest"""


def plain_insert(name: str, values: str) -> str:
    return f"""INSERT INTO plain_{name} (chat_id, user_id, message, role) VALUES ({values}, 'user')
               RETURNING id, chat_id, user_id, message, role, created_at, data"""


def plain_mapped(name: str) -> str:
    return f"""
        SELECT role, message FROM (
            SELECT * FROM plain_{name} WHERE chat_id = %s
            ORDER BY created_at DESC, id DESC LIMIT 50) AS newest
        ORDER BY created_at, id"""
