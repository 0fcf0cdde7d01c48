-- Run on each shard.  See docs/sharding.md.

CREATE EXTENSION IF NOT EXISTS profile;

CREATE TABLE fleet (shard int NOT NULL, at timestamptz NOT NULL, release text, p profile)
WITH (parallel_workers = 4);

CREATE INDEX ON fleet (at);
