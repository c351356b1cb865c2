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
