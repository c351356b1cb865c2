\echo Use "CREATE EXTENSION chat_memory CASCADE" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

DO $$ BEGIN
    IF pg_catalog.getdatabaseencoding() OPERATOR(pg_catalog.<>) 'UTF8' THEN
        RAISE 'chat_memory needs a database with the encoding UTF8' USING ERRCODE = '55000';
    END IF;
END $$;

CREATE SCHEMA chat_memory;
COMMENT ON SCHEMA chat_memory IS 'Internals of the extension chat_memory';

CREATE FUNCTION chat_memory.load() RETURNS void @python@ AS $$
import sys
folder, version = "@package@", "@version@"
if getattr(sys.modules.get("chat_memory"), "VERSION", None) != version:
    for name in [name for name in sys.modules if name.partition(".")[0] == "chat_memory"]:
        del sys.modules[name]
sys.path.insert(0, folder)
try:
    import chat_memory
    if chat_memory.VERSION != version:
        raise ImportError(f"it is version {chat_memory.VERSION}")
    from chat_memory import bootstrap
    GD[f"chat_memory {version}"] = bootstrap.start()
except ImportError as error:
    plpy.error(
        f"the SQL of chat_memory is version {version}, but its package in {folder} cannot serve: {error}",
        sqlstate="55000",
        hint="Run make install for this server. If that installs a newer version, then run: ALTER EXTENSION chat_memory UPDATE;")
finally:
    sys.path.remove(folder)
$$;

-- These run only what the package has just handed over; see store/db.py.
CREATE FUNCTION chat_memory.as_owner() RETURNS void SECURITY DEFINER @python@
AS $$ @call@("internal.run_pending", ["as_owner"]) $$;

CREATE FUNCTION chat_memory.as_caller() RETURNS void LANGUAGE plpython3u
AS $$ @call@("internal.run_pending", ["read_only"]) $$;

-- PL/Python cannot do this itself: each of its queries is a subtransaction, whose end would
-- restore the mode. The rollback also undoes what read-only mode lets through.
CREATE FUNCTION chat_memory.read_only() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    SET LOCAL transaction_read_only = on;
    PERFORM chat_memory.as_caller();
    RAISE SQLSTATE 'CM999';
EXCEPTION WHEN SQLSTATE 'CM999' THEN
END $$;

CREATE FUNCTION chat_memory.refuse_plaintext() RETURNS boolean LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE 'this bucket requires encryption, so plaintext was not stored'
        USING ERRCODE = 'CM002', HINT = 'Write with memory_insert or memory_append.';
END $$;

-- Privileges alone would let pg_write_all_data through.
CREATE FUNCTION chat_memory.require_superuser() RETURNS trigger LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN
        RAISE insufficient_privilege USING MESSAGE = 'only a superuser may change this table';
    END IF;
    RETURN NULL;
END $$;
