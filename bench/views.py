"""n8n's read of a session, through a view and from the table that n8n makes."""

import json
from collections.abc import Iterator

from bench.measure import Result, compare
from bench.stage import Stage, text

_LENGTH = 200
_SHARED: dict[str, object] = {"additional_kwargs": {}, "response_metadata": {}}
_KINDS = ({"type": "human"}, {"type": "ai", "tool_calls": [], "invalid_tool_calls": []})


def views(stage: Stage) -> Iterator[Result]:
    stage.run("SELECT memory_create_bucket('n8n'), memory_create_view('n8n', 'n8n_view', 'n8n')")
    stage.run("""CREATE TABLE n8n_table (
                     id serial PRIMARY KEY, session_id varchar(255) NOT NULL,
                     message jsonb NOT NULL);
                 CREATE INDEX ON n8n_table (session_id, id)""")
    session = [{**_KINDS[n % 2], "content": text(), **_SHARED} for n in range(_LENGTH)]
    names = ("n8n_view", "n8n_table")
    for name in names:
        stage.run(
            f"""INSERT INTO {name} (session_id, message) SELECT 'chat' || n, message
                FROM generate_series(1, 100) AS n, json_array_elements(%s) AS message ORDER BY n""",
            json.dumps(session),
        )
    stage.run("VACUUM ANALYZE conversation_n8n, n8n_table")
    read = "SELECT message FROM {} WHERE session_id = %s ORDER BY id".format
    if stage.run(read("n8n_view"), "chat7") != stage.run(read("n8n_table"), "chat7"):
        raise RuntimeError("the view and the table gave different messages")
    ours, plain = (stage.prepared(read(each), _LENGTH, "chat7") for each in names)
    work = f"a session of {_LENGTH} through a view"
    yield compare(work, ours, "n8n's table, indexed", plain, stage.scaled(1000))
