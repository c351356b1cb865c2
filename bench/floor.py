"""What PL/Python costs at the least: the same calls with no check, key ring or option."""

from collections.abc import Iterator

from bench.measure import Result, compare, interleaved, timed
from bench.stage import Stage, plain_fetch, plain_insert, plain_mapped, text

_SET_UP = """
import json, os, sys
sys.path.insert(0, {package!r})
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pybase64 import b64decode, b64encode_as_string
newest = "FROM plain_{{}} WHERE chat_id = $1 ORDER BY created_at DESC, id DESC LIMIT {{}}".format
columns = "id, chat_id, user_id, message, role, created_at, data"
plans = {{
    n: plpy.prepare(f"SELECT {{columns}} {{newest('sealed', n)}}", ["text"]) for n in (10, 50)
}}
plans["mapped"] = plpy.prepare(f"SELECT role, message {{newest('floor', 50)}}", ["text"])
plans["insert"] = plpy.prepare({insert!r}, ["text"] * 3)
GD["floor"] = AESGCM(bytes(32)), b64decode, b64encode_as_string, os.urandom, plans
"""
_UNPACK = 'cipher, decode, encode, urandom, plans = GD["floor"]\n'
_FUNCTIONS = {
    "bare_seal(text) RETURNS text": """
iv = urandom(12)
return f"{encode(iv)}:{encode(cipher.encrypt(iv, args[0].encode(), b'place'))}"
""",
    "bare_fetch(text, integer) RETURNS memory_row[]": """
rows = plans[args[1]].execute([args[0]])[::-1]
for row in rows:
    iv, body = row["message"].split(":", 1)
    plain = cipher.decrypt(decode(iv, None, True), decode(body, None, True), b"place")
    row["message"] = plain.decode()
return [tuple(row.values()) for row in rows]
""",
    "bare_mapped(text) RETURNS memory_turn[]": """
return [(row["role"], row["message"]) for row in plans["mapped"].execute(args)[::-1]]
""",
    "bare_insert(text, text, text) RETURNS memory_row": """
iv = urandom(12)
sealed = f"{encode(iv)}:{encode(cipher.encrypt(iv, args[2].encode(), b'place'))}"
return {**plans["insert"].execute([*args[:2], sealed])[0], "message": args[2]}
""",
}


def floor(stage: Stage) -> Iterator[Result]:
    stage.pair("floor", chats=200, length=200)
    stage.pair("sealed", chats=200, length=200)
    ((package,),) = stage.run("""SELECT format('%s/chat_memory/%s', setting, extversion)
        FROM pg_config, pg_extension WHERE name = 'PKGLIBDIR' AND extname = 'chat_memory'""")
    set_up = _SET_UP.format(package=package, insert=plain_insert("sealed", "$1, $2, $3"))
    stage.run(f"DO LANGUAGE plpython3u $body${set_up}$body$")
    for signature, body in _FUNCTIONS.items():
        stage.run(f"CREATE FUNCTION {signature} LANGUAGE plpython3u AS $${_UNPACK}{body}$$")
    stage.run("UPDATE plain_sealed SET message = bare_seal(message)")
    stage.run("VACUUM FULL ANALYZE plain_sealed")
    for work, bare, plain, rows, values in (
        ("fetch 10", "unnest(bare_fetch(%s, 10))", plain_fetch("floor", "%s", 10), 10, ["chat7"]),
        ("fetch 50", "unnest(bare_fetch(%s, 50))", plain_fetch("floor", "%s", 50), 50, ["chat7"]),
        ("mapped load", "unnest(bare_mapped(%s))", plain_mapped("floor"), 50, ["chat7"]),
        (
            "insert",
            "bare_insert(%s, %s, %s)",
            plain_insert("floor", "%s, %s, %s"),
            1,
            ["c", "u", text()],
        ),
    ):
        ours, theirs = (
            stage.prepared(each, rows, *values) for each in (f"SELECT * FROM {bare}", plain)
        )
        yield compare(f"floor: {work}", ours, "plain", theirs, stage.scaled(3000))

    def first(body: str) -> float:
        with stage.server.connect() as connection:
            return timed(lambda: connection.execute(f"DO LANGUAGE plpython3u $body${body}$body$"))

    imports = set_up.partition("newest")[0]
    loaded, empty = interleaved(stage.scaled(150), lambda: first(imports), lambda: first("pass"))
    yield Result("floor: first call (imports alone)", loaded, "empty PL/Python", empty)
