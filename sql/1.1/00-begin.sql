\echo Use "ALTER EXTENSION profile UPDATE TO '1.1'" to load this file. \quit

-- A new installation runs profile--1.0.sql and then this script, so it equals an
-- updated one.  Costs are in the units that profile--1.0.sql explains.
