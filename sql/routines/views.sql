CREATE OR REPLACE FUNCTION chat_memory.view_message(text, text, text, timestamptz, bigint)
RETURNS json STABLE @python@
AS $$ return @call@("views.view_message", args) $$;

CREATE OR REPLACE FUNCTION chat_memory.write_through_view() RETURNS trigger @python@ @by_index@
AS $$ return @call@("views.write_through_view", [TD]) $$;

CREATE OR REPLACE FUNCTION chat_memory.create_view(text, text, text, text, name) RETURNS text @python@
AS $$ return @call@("views.create_view", args) $$;

CREATE OR REPLACE FUNCTION @extschema@.memory_create_view(
    bucket text, view_name text, layout text, user_id_pattern text = NULL
) RETURNS text LANGUAGE sql
AS $$ SELECT chat_memory.create_view($1, $2, $3, $4, pg_catalog.current_schema()) $$;
COMMENT ON FUNCTION @extschema@.memory_create_view IS
    'Creates a view of a bucket, shaped like the n8n or langchain table, that encrypts on INSERT and decrypts on SELECT.';
