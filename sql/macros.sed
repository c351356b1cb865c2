# Expanded when the files of this folder are joined into the install script.

# A PL/Python function whose queries no caller's settings can sway. Times cross PL/Python as
# text, and only the ISO style always parses back to the same instant.
s|@python@|LANGUAGE plpython3u SET search_path = pg_catalog, pg_temp SET DateStyle = ISO|

# For functions that take a few messages from one end of a chat: always walk its index, even
# when the statistics say that chats are short. (Penalised plans would otherwise set off JIT.)
s|@by_index@|SET enable_sort = off SET jit = off|

# The package's entry point, loaded by a connection's first call.
s|\$\$ \(.*\)@call@|$$\
call = GD.get("chat_memory @version@") or plpy.execute("SELECT chat_memory.load()") and GD["chat_memory @version@"]\
\1call|

# The arguments that several functions share.
s|@filters@|chat_id text = NULL, user_id text = NULL, role text = NULL, all_chats boolean = false|
s|@mapping@|role_column text = NULL, session_column text = NULL, order_column text = NULL, content_column text = NULL, role_map jsonb = NULL, role_path text[] = NULL, content_path text[] = NULL, where_equals jsonb = NULL, layout text = NULL, field text = NULL|

# The columns from which a call makes its key ring.
s|@key_state@|key_file, active_key, check_values::pg_catalog.text, pg_catalog.current_setting('chat_memory.unlocked', true) AS token, '@extschema@'::pg_catalog.regnamespace AS schema|
