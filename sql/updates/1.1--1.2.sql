\echo Use "ALTER EXTENSION profile UPDATE TO '1.2'" to load this file. \quit

-- What must be altered or dropped before today's definitions can replace those of 1.1.

DROP FUNCTION profile_store_tables(regnamespace, regnamespace);
DROP FUNCTION profile_store_writing(regnamespace, regnamespace);
DROP FUNCTION profile_store_reading(regnamespace, regnamespace);
DROP FUNCTION profile_store_dashboard(regnamespace, regnamespace);
DROP FUNCTION profile_store_roll_up(regnamespace, bigint[], timestamptz, timestamptz, text);
DROP FUNCTION profile_store_steps(text, boolean);
DROP FUNCTION profile_store_refuse(text);
