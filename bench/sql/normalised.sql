-- Profiles as ordinary tables, in PostgreSQL and in DuckDB.  Functions, frames and
-- stacks are shared by all profiles; finding their ids is left to the loader, untimed.
CREATE TABLE functions (id int, name text, file text);
CREATE TABLE frames (id int, function int, line int);
CREATE TABLE stacks (id int, frames int[]); -- leaf first
CREATE TABLE samples (offset_ns bigint, profile int, stack int, thread int);
