CREATE OR REPLACE PROCEDURE @extschema@.memory_upgrade() LANGUAGE plpython3u
AS $$
if "chat_memory @version@" not in GD:
    plpy.execute("SELECT chat_memory.load()")
GD["chat_memory @version@"]("upgrade.upgrade")
$$;
COMMENT ON PROCEDURE @extschema@.memory_upgrade IS
    'Brings every bucket to the newest format, while it is in use. Safe to repeat. For superusers.';
