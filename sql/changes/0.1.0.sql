CREATE SCHEMA chat_memory;
COMMENT ON SCHEMA chat_memory IS 'Internals of the extension chat_memory';

-- At most one row, and none from this script: it would collide with the row of a dump.
CREATE TABLE chat_memory.key_settings (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key_file text,
    active_key text,
    check_values jsonb NOT NULL DEFAULT '{}'
);
SELECT pg_catalog.pg_extension_config_dump('chat_memory.key_settings', '');

CREATE TABLE chat_memory.buckets (
    bucket text PRIMARY KEY,
    encryption text NOT NULL
);
SELECT pg_catalog.pg_extension_config_dump('chat_memory.buckets', '');

CREATE TYPE @extschema@.memory_row AS (
    id bigint, chat_id text, user_id text, message text, role text, created_at timestamptz, data json
);
CREATE TYPE @extschema@.memory_turn AS (role text, content text);
CREATE TYPE @extschema@.memory_match AS (id bigint, fact text, similarity float8, created_at timestamptz);
