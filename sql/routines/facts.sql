CREATE OR REPLACE FUNCTION chat_memory.remember(text, text, text, text, bigint) RETURNS bigint @python@
AS $$ return @call@("facts.remember", args) $$;

CREATE OR REPLACE FUNCTION @extschema@.memory_remember(
    bucket text, user_id text, fact text, embedding real[], fact_id bigint = NULL
) RETURNS bigint LANGUAGE sql SET extra_float_digits = 1
AS $$ SELECT chat_memory.remember($1, $2, $3, $4::pg_catalog.text, $5) $$;
COMMENT ON FUNCTION @extschema@.memory_remember IS
    'Stores a fact about a user with its embedding, or replaces fact_id, and returns its id. Needs pgvector.';

CREATE OR REPLACE FUNCTION chat_memory.recall(text, text, text, integer)
RETURNS @extschema@.memory_match[] @python@
AS $$ return @call@("facts.recall", args) $$;

CREATE OR REPLACE FUNCTION @extschema@.memory_recall(
    bucket text, user_id text, embedding real[], max_facts integer = 5
) RETURNS SETOF @extschema@.memory_match LANGUAGE sql STABLE
AS $$ SELECT * FROM pg_catalog.unnest(chat_memory.recall($1, $2, $3::pg_catalog.text, $4)) $$;
COMMENT ON FUNCTION @extschema@.memory_recall IS
    'Returns the facts of one user that are most similar to the embedding, best first. Needs pgvector.';

CREATE OR REPLACE FUNCTION @extschema@.memory_facts(bucket text, user_id text)
RETURNS TABLE (id bigint, fact text, created_at timestamptz) @python@
AS $$ return @call@("facts.list_facts", args) $$;
COMMENT ON FUNCTION @extschema@.memory_facts IS 'Lists the facts of one user, oldest first. Needs pgvector.';

CREATE OR REPLACE FUNCTION @extschema@.memory_delete_facts(
    bucket text, user_id text, ids bigint[], confirm boolean = false
) RETURNS bigint @python@
AS $$ return @call@("facts.delete_facts", args) $$;
COMMENT ON FUNCTION @extschema@.memory_delete_facts IS
    'Deletes these facts of one user and returns how many. Needs pgvector.';
