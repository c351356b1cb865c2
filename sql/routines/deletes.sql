CREATE OR REPLACE FUNCTION @extschema@.memory_delete_oldest(
    bucket text, @filters@, max_messages integer = 5, confirm boolean = false
) RETURNS bigint @python@ @by_index@
AS $$ return @call@("deletes.delete_oldest", args) $$;
COMMENT ON FUNCTION @extschema@.memory_delete_oldest IS
    'Deletes the oldest matching messages and returns how many.';

CREATE OR REPLACE FUNCTION @extschema@.memory_delete(
    bucket text, @filters@, older_than_hours float8 = 168, confirm boolean = false
) RETURNS bigint @python@
AS $$ return @call@("deletes.delete", args) $$;
COMMENT ON FUNCTION @extschema@.memory_delete IS
    'Deletes matching messages older than so many hours (0: of any age) and returns how many.';

CREATE OR REPLACE FUNCTION @extschema@.memory_delete_chat(
    bucket text, chat_id text, from_id bigint = NULL, confirm boolean = false
) RETURNS bigint @python@
AS $$ return @call@("deletes.delete_chat", args) $$;
COMMENT ON FUNCTION @extschema@.memory_delete_chat IS
    'Deletes a chat, or the message from_id and all after it, and returns how many.';

CREATE OR REPLACE FUNCTION @extschema@.memory_delete_ids(
    bucket text, chat_id text, ids bigint[], confirm boolean = false
) RETURNS bigint @python@
AS $$ return @call@("deletes.delete_ids", args) $$;
COMMENT ON FUNCTION @extschema@.memory_delete_ids IS
    'Deletes these messages of a chat and returns how many.';
