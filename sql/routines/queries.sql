CREATE OR REPLACE FUNCTION @extschema@.memory_load_query(query text, params text[] = '{}')
RETURNS SETOF @extschema@.memory_turn LANGUAGE plpython3u
AS $$
if "chat_memory @version@" not in GD:
    plpy.execute("SELECT chat_memory.load()")
return GD["chat_memory @version@"]("queries.load_query", query=query, params=params)
$$;
COMMENT ON FUNCTION @extschema@.memory_load_query IS
    'Runs one SELECT with the columns role and content, read-only, with params as $1, $2 and so on.';
