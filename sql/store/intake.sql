-- What pgprofile calls to put profiles into a store

CREATE OR REPLACE FUNCTION profile_store_refuse(reason text)
RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE program_limit_exceeded USING MESSAGE = reason;
END $$;
COMMENT ON FUNCTION profile_store_refuse(text)
IS 'part of the server: fail with this message, unless it is null';
