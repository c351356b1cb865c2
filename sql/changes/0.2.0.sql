-- Each default is what a row of 0.1.0 means, here or in a dump.
ALTER TABLE chat_memory.buckets ADD format integer NOT NULL DEFAULT 1;

-- False until the first encrypted bucket. So long, a dump's keys may take the place of these.
ALTER TABLE chat_memory.key_settings ADD in_use boolean NOT NULL DEFAULT true;
ALTER TABLE chat_memory.key_settings ADD retired text[] NOT NULL DEFAULT '{}';

-- derived; moving, while rows may be left under derived keys; or stored.
ALTER TABLE chat_memory.buckets ADD user_keys text NOT NULL DEFAULT 'derived';
-- The key that was active, and wrapped every user key, at the last export.
ALTER TABLE chat_memory.buckets ADD exported_under text;

CREATE TYPE @extschema@.memory_chat AS (
    chat_id text, user_id text, title text, metadata jsonb, created_at timestamptz, last_at timestamptz
);

-- The session_id of a langchain view. That library's own column is a uuid, so its = must find a
-- uuid however it is spelled. The function is inlined, which keeps the index on chat_id in use.
-- The operator is in pg_catalog, as no search_path can then hide it.
CREATE DOMAIN chat_memory.session_id AS text;
CREATE FUNCTION chat_memory.same_session(stored chat_memory.session_id, given chat_memory.session_id)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT stored::pg_catalog.text OPERATOR(pg_catalog.=) ANY (chat_memory.spellings(given::pg_catalog.text))
$$;
CREATE OPERATOR pg_catalog.= (
    LEFTARG = chat_memory.session_id, RIGHTARG = chat_memory.session_id, FUNCTION = chat_memory.same_session
);
