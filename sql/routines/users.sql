CREATE OR REPLACE FUNCTION @extschema@.memory_export_user(bucket text, user_id text)
RETURNS json @python@ SET row_security = off SET extra_float_digits = 1
AS $$ return @call@("users.export_user", args) $$;
COMMENT ON FUNCTION @extschema@.memory_export_user IS
    'Returns the messages, summaries and facts of one user, decrypted.';

CREATE OR REPLACE FUNCTION @extschema@.memory_forget_user(bucket text, user_id text, confirm boolean = false)
RETURNS bigint @python@ SET row_security = off
AS $$ return @call@("users.forget_user", args) $$;
COMMENT ON FUNCTION @extschema@.memory_forget_user IS
    'Deletes the messages and facts of one user, and the summaries of their chats. Returns how many rows.';
