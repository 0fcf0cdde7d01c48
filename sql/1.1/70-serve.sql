

-- What pgprofile serve needs beyond the store

CREATE FUNCTION profile_relabel(p profile, mapping jsonb)
RETURNS profile AS 'MODULE_PATHNAME'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25000;
COMMENT ON FUNCTION profile_relabel(profile, jsonb)
IS 'replace labels, by name and value, with other labels';

CREATE FUNCTION profile_store_refuse(reason text)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE program_limit_exceeded USING MESSAGE = reason;
END $$;
COMMENT ON FUNCTION profile_store_refuse(text)
IS 'part of the server: fail with this message, unless it is null';
