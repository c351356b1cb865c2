CREATE OR REPLACE FUNCTION @extschema@.memory_context(
    bucket text, chat_id text, user_id text = NULL, max_tokens integer = NULL,
    max_messages integer = 50
) RETURNS json @python@ @by_index@
AS $$ return @call@("context.context", args) $$;
COMMENT ON FUNCTION @extschema@.memory_context IS
    'Returns the messages to send to a model: system messages, summary and the newest whole turns that fit.';
