\echo Use CREATE EXTENSION or ALTER EXTENSION to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

DO $$ BEGIN
    IF pg_catalog.getdatabaseencoding() OPERATOR(pg_catalog.<>) 'UTF8' THEN
        RAISE 'chat_memory needs a database with the encoding UTF8' USING ERRCODE = '55000';
    END IF;
END $$;

DO $$
DECLARE
    members oid[] := ARRAY(
        SELECT d.objid FROM pg_catalog.pg_depend AS d
        JOIN pg_catalog.pg_extension AS e ON e.oid = d.refobjid
        WHERE d.deptype = 'e' AND e.extname = 'chat_memory');
    patience interval := pg_catalog.current_setting('deadlock_timeout')::interval / 2;
    lock_timeout text := pg_catalog.current_setting('lock_timeout');
    deadline timestamptz;
    locking text;
    told boolean := false;
BEGIN
    -- privileges.sql leaves alone what was there before this script.
    PERFORM pg_catalog.set_config('chat_memory.old_members', members::text, true);

    -- An upgrade takes all its locks now. If it cannot get them well within deadlock_timeout, it
    -- lets go and tries again, so the application neither waits long nor loses a deadlock.
    -- LOCK TABLE on a view would also lock the catalogs behind it.
    LOOP
        deadline := pg_catalog.clock_timestamp() + patience;
        BEGIN
            FOR locking IN
                SELECT pg_catalog.format(
                    CASE relkind WHEN 'v' THEN 'ALTER VIEW %s RESET (check_option)' ELSE 'LOCK TABLE %s' END,
                    oid::regclass)
                FROM pg_catalog.pg_class WHERE oid = ANY (members) AND relkind IN ('r', 'v')
                ORDER BY relkind DESC, relname
            LOOP
                PERFORM pg_catalog.set_config('lock_timeout', greatest(
                    1, 1000 * EXTRACT(epoch FROM deadline - pg_catalog.clock_timestamp()))::int::text, true);
                EXECUTE locking;
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF NOT told THEN
                RAISE WARNING 'waiting for open transactions that have used chat_memory';
                told := true;
            END IF;
            PERFORM pg_catalog.pg_sleep_for(patience);
        END;
    END LOOP;
    PERFORM pg_catalog.set_config('lock_timeout', lock_timeout, true);
END $$;
