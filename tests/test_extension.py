"""The extension as a whole."""

import re
import tomllib

import pytest

import chat_memory
from calls import every_call, furnish
from database import DATA
from scripts.postgres import ROOT

MEMBERS = """SELECT classid, objid FROM pg_depend WHERE deptype = 'e'
             AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'chat_memory')"""
OBJECTS = f"""
        SELECT coalesce(
            (SELECT format('%s %s(%s) %s', CASE WHEN prosecdef THEN 'definer' ELSE 'routine' END,
                           p.oid::regproc, pg_get_function_arguments(p.oid),
                           pg_get_function_result(p.oid))
             FROM pg_proc AS p WHERE (p.tableoid, p.oid) = (classid, objid)),
            pg_describe_object(classid, objid, 0))
        FROM ({MEMBERS}) AS members
        WHERE classid <> 'pg_type'::regclass OR objid IN (
            SELECT reltype FROM pg_class WHERE relkind = 'c'
            UNION SELECT oid FROM pg_type WHERE typtype = 'd')"""


def test_the_objects_are_those_of_the_list(db):
    found = db.column(OBJECTS)
    assert sorted(map(str.strip, found)) == (DATA / "objects.txt").read_text().splitlines()


def test_every_public_routine_has_a_comment(ready):
    silent = """SELECT proname FROM pg_proc
                WHERE proname ^@ 'memory_' AND obj_description(oid, 'pg_proc') IS NULL"""
    assert ready(silent) == []


def test_the_three_versions_agree():
    control = re.search(r"default_version = '(.*)'", (ROOT / "control").read_text())[1]
    client = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert control == client == chat_memory.VERSION


@pytest.mark.parametrize("schema", ['"My Memory"', r""""it's $1, $9, $$, {} ""%s"" \""""])
def test_it_works_in_a_schema_of_its_own_under_any_search_path(blank, has_pgvector, schema):
    blank('CREATE SCHEMA "My Memory"; CREATE EXTENSION chat_memory SCHEMA "My Memory" CASCADE')
    if "$" in schema:  # CREATE EXTENSION refuses such a name
        blank(f'ALTER SCHEMA "My Memory" RENAME TO {schema}')
    assert blank.value("SHOW search_path") == '"$user", public'
    if has_pgvector:
        blank('CREATE SCHEMA "else $2 {}"; CREATE EXTENSION vector SCHEMA "else $2 {}"')
    blank(f"SET search_path = public, {schema}")
    blank("SELECT memory_set_key_file(%s), memory_create_key()", str(blank.key_file))
    blank("SELECT memory_create_bucket('b')")
    furnish(blank, has_pgvector)
    app = blank.role(b="read")
    assert app.value(f"SELECT message FROM {schema}.memory_fetch('b', 'c')") == "private"
    blank("SET search_path = ''")
    for _, _, statement in every_call(has_pgvector, schema):
        with blank.connection.transaction(force_rollback=True):
            blank(
                statement.replace("'old'", "'public.old'").replace("TABLE old", "TABLE public.old")
            )
    assert blank.value(f"SELECT count(*) FROM {schema}.conversation_b") == 1


def test_other_plpython_functions_do_not_get_our_cryptography(db):
    db("""CREATE FUNCTION theirs() RETURNS text LANGUAGE plpython3u AS $$
import importlib.util, sys
found = importlib.util.find_spec("cryptography")
return repr([found and found.origin, sys.path])
$$""")
    fresh = db.connect()
    before = fresh.value("SELECT theirs()")
    fresh.say("hi")
    assert fresh.texts() == ["hi"]
    assert fresh.value("SELECT theirs()") == before


def test_a_database_that_is_not_utf8_is_refused(blank):
    blank("CREATE DATABASE latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    with blank.server.connect("latin") as connection:
        try:
            connection.execute("CREATE EXTENSION chat_memory CASCADE")
        except Exception as error:
            refusal = str(error)
    assert "UTF8" in refusal
