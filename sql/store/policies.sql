-- Row-level security.  src/pg/store/policies.c has the rules.

CREATE OR REPLACE FUNCTION profile_store_may_read(store regnamespace, view text)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_store_may_read(regnamespace, text)
IS 'part of the store: true, or an error if this view would bypass a policy';

CREATE OR REPLACE FUNCTION profile_store_may_change(store regnamespace, role regrole)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_store_may_change(regnamespace, regrole)
IS 'part of the store: true, or an error if a policy restricts this role';

CREATE OR REPLACE FUNCTION profile_store_may_read_table(store regnamespace, view text, base text)
RETURNS boolean AS 'MODULE_PATHNAME'
LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION profile_store_may_read_table(regnamespace, text, text)
IS 'part of the store: true, or an error if this view of one other table would bypass a policy';
