CREATE OR REPLACE FUNCTION @extschema@.memory_describe(source regclass, @mapping@)
RETURNS TABLE (item text, value text, note text) LANGUAGE plpython3u
AS $$ return @call@("describe.describe", args) $$;
COMMENT ON FUNCTION @extschema@.memory_describe IS
    'Shows how a chat table would be read and why, its role values, a call to paste and any missing index.';
