-- Strip whatever default privileges gave, then grant what is meant.
DO $$
DECLARE
    object record;
BEGIN
    FOR object IN
        WITH members AS (
            SELECT d.classid, d.objid FROM pg_catalog.pg_depend AS d
            JOIN pg_catalog.pg_extension AS e ON e.oid = d.refobjid
            WHERE d.deptype = 'e' AND e.extname = 'chat_memory'
        ), acls AS (
            SELECT 'ROUTINE' AS kind, tableoid, oid, proacl AS acl, proowner AS owner FROM pg_catalog.pg_proc
            UNION ALL SELECT 'TABLE', tableoid, oid, relacl, relowner FROM pg_catalog.pg_class
            UNION ALL SELECT 'SCHEMA', tableoid, oid, nspacl, nspowner FROM pg_catalog.pg_namespace
        )
        SELECT kind, (pg_catalog.pg_identify_object(classid, objid, 0)).identity,
               ARRAY(SELECT DISTINCT grantee::pg_catalog.regrole::pg_catalog.text
                     FROM pg_catalog.aclexplode(acl) WHERE grantee NOT IN (0, owner)) AS holders
        FROM members JOIN acls ON (acls.tableoid, acls.oid) = (classid, objid)
    LOOP
        EXECUTE pg_catalog.format('REVOKE ALL ON %s %s FROM %s', object.kind, object.identity,
            pg_catalog.array_to_string(pg_catalog.array_append(object.holders, 'PUBLIC'), ', '));
    END LOOP;
END $$;

GRANT USAGE ON SCHEMA chat_memory TO PUBLIC;
GRANT SELECT ON
    chat_memory.key_state, chat_memory.bucket_state, chat_memory.value_access,
    chat_memory.source_versions, chat_memory.source_columns, chat_memory.source_indexes
TO PUBLIC;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA chat_memory TO PUBLIC;

-- These check the caller's access to the bucket or table. The others (creating and adopting
-- buckets, single values, keys and the doctor) stay closed.
GRANT EXECUTE ON ROUTINE
    @extschema@.memory_buckets, @extschema@.memory_drop_bucket,
    @extschema@.memory_insert, @extschema@.memory_append, @extschema@.memory_fetch,
    @extschema@.memory_text, @extschema@.memory_pop,
    @extschema@.memory_delete_oldest, @extschema@.memory_delete,
    @extschema@.memory_delete_chat, @extschema@.memory_delete_ids,
    @extschema@.memory_load_mapped, @extschema@.memory_load_query, @extschema@.memory_describe,
    @extschema@.memory_import, @extschema@.memory_create_view,
    @extschema@.memory_unlock, @extschema@.memory_grant, @extschema@.memory_revoke,
    @extschema@.memory_set_encryption, @extschema@.memory_reencrypt, @extschema@.memory_verify,
    @extschema@.memory_export_user, @extschema@.memory_forget_user,
    @extschema@.memory_context, @extschema@.memory_set_summary, @extschema@.memory_summary,
    @extschema@.memory_chats, @extschema@.memory_remember, @extschema@.memory_recall,
    @extschema@.memory_facts, @extschema@.memory_delete_facts
TO PUBLIC;
