-- A procedure with a SET clause could not commit, so each batch sets what it needs.
CREATE OR REPLACE PROCEDURE @extschema@.memory_import(
    bucket text, source regclass, @mapping@, user_column text = NULL, batch_size integer = 1000
) LANGUAGE plpython3u
AS $$ @call@("imports.import_table", args) $$;
COMMENT ON PROCEDURE @extschema@.memory_import IS
    'Copies every conversation of a chat table into a bucket, in batches. Safe to interrupt and repeat.';
