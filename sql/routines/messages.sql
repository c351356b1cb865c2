CREATE OR REPLACE FUNCTION @extschema@.memory_insert(
    bucket text, chat_id text, user_id text, message text, role text = 'user',
    idempotency_key text = NULL
) RETURNS @extschema@.memory_row @python@ @by_index@
AS $$ return @call@("messages.insert", args) $$;
COMMENT ON FUNCTION @extschema@.memory_insert IS
    'Stores one message and returns its row. A repeated idempotency_key returns the first row.';

-- A set-returning PL/Python function is entered anew for each row, SET clauses and all. So the
-- busy ones return an array, which a wrapper unnests.
CREATE OR REPLACE FUNCTION chat_memory.append(text, text, text, text, text)
RETURNS @extschema@.memory_row[] @python@ @by_index@
AS $$ return @call@("messages.append", args) $$;

CREATE OR REPLACE FUNCTION @extschema@.memory_append(
    bucket text, chat_id text, user_id text, messages anycompatible, idempotency_key text = NULL
) RETURNS SETOF @extschema@.memory_row LANGUAGE sql
AS $$ SELECT * FROM pg_catalog.unnest(chat_memory.append($1, $2, $3, $4::pg_catalog.text, $5)) $$;
COMMENT ON FUNCTION @extschema@.memory_append IS
    'Stores a JSON list of chat-completions messages, all or none. Takes json, jsonb or text.';

-- The wrapper is STABLE so that it is inlined. This one is not, or the planner would run it
-- once more to count its rows.
CREATE OR REPLACE FUNCTION chat_memory.fetch(text, text, text, text, boolean, integer, float8, boolean, bigint)
RETURNS @extschema@.memory_row[] @python@ @by_index@
AS $$ return @call@("messages.fetch", args) $$;

CREATE OR REPLACE FUNCTION @extschema@.memory_fetch(
    bucket text, @filters@,
    max_messages integer = 10, max_age_hours float8 = 24, oldest boolean = false,
    before_id bigint = NULL
) RETURNS SETOF @extschema@.memory_row LANGUAGE sql STABLE
AS $$ SELECT * FROM pg_catalog.unnest(chat_memory.fetch($1, $2, $3, $4, $5, $6, $7, $8, $9)) $$;
COMMENT ON FUNCTION @extschema@.memory_fetch IS
    'Returns the newest messages, oldest first. It looks back 24 hours unless told otherwise; 0 is no limit.';

CREATE OR REPLACE FUNCTION @extschema@.memory_text(
    bucket text, @filters@,
    max_messages integer = 10, max_age_hours float8 = 24, oldest boolean = false,
    include_id boolean = false, include_chat_id boolean = false, include_user_id boolean = false,
    include_time boolean = false, include_role boolean = true, include_message boolean = true
) RETURNS text @python@ @by_index@
AS $$ return @call@("messages.text", args) $$;
COMMENT ON FUNCTION @extschema@.memory_text IS
    'Like memory_fetch, as one text for a prompt, with an entry for each message.';

CREATE OR REPLACE FUNCTION @extschema@.memory_pop(bucket text, chat_id text)
RETURNS SETOF @extschema@.memory_row @python@ @by_index@
AS $$ return @call@("messages.pop", args) $$;
COMMENT ON FUNCTION @extschema@.memory_pop IS
    'Deletes the newest message of a chat and returns it, if there is one.';
