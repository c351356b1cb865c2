CREATE FUNCTION @extschema@.memory_grant(bucket text, grantee text, access text) RETURNS void @python@
AS $$ @call@("access.grant", args) $$;
COMMENT ON FUNCTION @extschema@.memory_grant IS
    'Sets the access of a role to one bucket: read, write or admin.';

CREATE FUNCTION @extschema@.memory_revoke(bucket text, grantee text) RETURNS void @python@
AS $$ @call@("access.revoke", args) $$;
COMMENT ON FUNCTION @extschema@.memory_revoke IS 'Takes away the access of a role to one bucket.';
