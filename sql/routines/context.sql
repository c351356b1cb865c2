CREATE OR REPLACE FUNCTION @extschema@.memory_context(
    bucket text, chat_id text, user_id text = NULL, max_tokens integer = NULL,
    max_messages integer = 50
) RETURNS json @python@ @by_index@
AS $$
if "chat_memory @version@" not in GD:
    plpy.execute("SELECT chat_memory.load()")
return GD["chat_memory @version@"](
    "context.context", bucket=bucket, chat_id=chat_id, user_id=user_id, max_tokens=max_tokens,
    max_messages=max_messages)
$$;
COMMENT ON FUNCTION @extschema@.memory_context IS
    'Returns the messages to send to a model: system messages, summary and the newest whole turns that fit.';
