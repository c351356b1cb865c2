CREATE OR REPLACE FUNCTION @extschema@.memory_update_message(
    bucket text, chat_id text, id bigint, message text = NULL, metadata jsonb = NULL
) RETURNS @extschema@.memory_row @python@
AS $$
if "chat_memory @version@" not in GD:
    plpy.execute("SELECT chat_memory.load()")
return GD["chat_memory @version@"](
    "edits.update_message", bucket=bucket, chat_id=chat_id, id=id, message=message, metadata=metadata)
$$;
COMMENT ON FUNCTION @extschema@.memory_update_message IS
    'Changes the text of a message, or its metadata by a JSON merge patch. It keeps its id and place.';
