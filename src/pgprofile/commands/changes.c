/*
 * changes.c
 *		The result of profile_changes() for two sides, under one scale.
 */
#include "pgprofile/commands/changes.h"

enum
{
	CHANGE_NAME,
	CHANGE_FILE,
	CHANGE_MODULE,
	CHANGE_RENAMED_FROM,
	CHANGE_VERDICT,
	CHANGE_IS_CAUSE,
	CHANGE_IS_WHOLE,
	CHANGE_BEFORE,
	CHANGE_AFTER,
	CHANGE_DELTA,
	CHANGE_LOW,
	CHANGE_HIGH,
	CHANGE_DETECTABLE,
	CHANGE_Q_VALUE,
	CHANGE_PRODUCERS_A,
	CHANGE_PRODUCERS_B,
};

/* A function may be named "all" too, but only the whole has no in_app. */
static PGresult *
run_query(const Sides *sides, const char *scale_by)
{
	Database *db = sides->table->db;
	Parameters parameters = {0};
	char *rows = sides_query(sides, scale_by, &parameters);
	char *sql = psprintf(
		"SELECT name, file, module, renamed_from, verdict, is_cause, "
		"       in_app IS NULL, total_a::pg_catalog.text, "
		"       total_b::pg_catalog.text, delta::pg_catalog.text, "
		"       ci_low::pg_catalog.text, ci_high::pg_catalog.text, "
		"       detectable::pg_catalog.text, q_value::pg_catalog.text, "
		"       producers_a::pg_catalog.text, producers_b::pg_catalog.text "
		"FROM pg_catalog.unnest((SELECT %s.profile_changes(p, is_after, "
		"    " SIDES_METRIC ", " SIDES_SCALE_BY ", " SIDES_GROUP_BY
		", producer, %s) FROM %s)) "
		"WHERE q_value IS NOT NULL",
		db->schema, sides_are_same_work(sides) ? "true" : "false", rows);

	return execute(db, sql, &parameters);
}

static Change
change_in(const PGresult *result, int row, double whole)
{
	return (Change){
		.function = {PQgetvalue(result, row, CHANGE_NAME),
					 PQgetvalue(result, row, CHANGE_FILE),
					 PQgetvalue(result, row, CHANGE_MODULE)},
		.renamed_from = PQgetvalue(result, row, CHANGE_RENAMED_FROM),
		.verdict = PQgetvalue(result, row, CHANGE_VERDICT),
		.is_cause = get_boolean(result, row, CHANGE_IS_CAUSE),
		.is_whole = get_boolean(result, row, CHANGE_IS_WHOLE),
		.before = get_number(result, row, CHANGE_BEFORE) / whole,
		.after = get_number(result, row, CHANGE_AFTER) / whole,
		.delta = get_number(result, row, CHANGE_DELTA) / whole,
		.low = get_number(result, row, CHANGE_LOW) / whole,
		.high = get_number(result, row, CHANGE_HIGH) / whole,
		.detectable = get_number(result, row, CHANGE_DETECTABLE) / whole,
		.q_value = get_number(result, row, CHANGE_Q_VALUE)};
}

/* The changes point into the query's result, which is never freed. */
bool
fetch_changes(const Sides *sides, const char *scale_by, Changes *changes)
{
	PGresult *result = run_query(sides, scale_by);
	double whole = 1;

	*changes = (Changes){0};
	if (!succeeded(result, psprintf("could not compare the profiles of %s",
									sides->after.label)))
		return false;
	for (int row = 0; row < PQntuples(result); row++)
	{
		if (get_boolean(result, row, CHANGE_IS_WHOLE))
			whole = get_number(result, row, CHANGE_BEFORE);
	}
	if (PQntuples(result) == 0 || whole == 0)
		return true;

	changes->count = PQntuples(result);
	changes->items = pg_malloc(changes->count * sizeof(Change));
	changes->producers[0] = get_count(result, 0, CHANGE_PRODUCERS_A);
	changes->producers[1] = get_count(result, 0, CHANGE_PRODUCERS_B);
	for (int row = 0; row < changes->count; row++)
	{
		changes->items[row] = change_in(result, row, whole);
		changes->items[row].scale_by = scale_by;
		if (changes->items[row].is_whole)
			changes->whole = &changes->items[row];
	}
	return true;
}
