/*
 * callers.c
 *		Finds the callers of a function that got slower.
 */
#include "pgprofile/commands/callers.h"

#include <limits.h>

/* Only the heaviest boxes are fetched; the rest are too small to be shown. */
#define MAX_BOXES 100000

#define CALLERS_IN_CHAIN 3
#define SMALLEST_SHARE_SHOWN 0.05

/* Boxes come depth-first, and a box's id is its row's number. */
enum
{
	BOX_PARENT,
	BOX_DEPTH,
	BOX_NAME,
	BOX_FILE,
	BOX_MODULE,
	BOX_DELTA,
};

typedef struct Chain
{
	char *callers; /* the nearest first */
	double delta;
} Chain;

PGresult *
fetch_diff(const Sides *sides, const char *scale_by)
{
	Database *db = sides->table->db;
	Parameters parameters = {0};
	char *rows = sides_query_to_merge(sides, scale_by, &parameters);
	char *sql = psprintf(
		"SELECT parent_id::pg_catalog.text, depth::pg_catalog.text, name, "
		"       file, module, delta::pg_catalog.text "
		"FROM (SELECT %s.profile_merge(p) FILTER (WHERE NOT is_after) AS a, "
		"             %s.profile_merge(p) FILTER (WHERE is_after) AS b "
		"      FROM %s) AS merged, "
		"     %s.flamegraph_diff(a, b, " SIDES_METRIC ", " SIDES_GROUP_BY
		", " SIDES_SCALE_BY ", max_rows => %d) "
		"ORDER BY id",
		db->schema, db->schema, rows, db->schema, MAX_BOXES);
	PGresult *diff = execute(db, sql, &parameters);

	succeeded(diff, "could not find the callers");
	pfree(sql);
	return diff;
}

static bool
is_box_of(const PGresult *diff, int box, const Function *function, bool by_name)
{
	return strcmp(PQgetvalue(diff, box, BOX_NAME), function->name) == 0 &&
		   (by_name ||
			(strcmp(PQgetvalue(diff, box, BOX_FILE), function->file) == 0 &&
			 strcmp(PQgetvalue(diff, box, BOX_MODULE), function->module) == 0));
}

/* Box 0 is the root, which is not a function. */
static char *
callers_of(const PGresult *diff, int box)
{
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; i < CALLERS_IN_CHAIN; i++)
	{
		box = (int) get_count(diff, box, BOX_PARENT);
		if (box == 0)
			break;
		appendStringInfo(&names, "%s%s", i > 0 ? " < " : "",
						 PQgetvalue(diff, box, BOX_NAME));
	}
	return names.data;
}

/* Gives a chain for each outermost call, so that recursion counts once. */
static int
find_calls(const PGresult *diff, const Function *function, bool by_name,
		   Chain *chains)
{
	long depth_of_call = LONG_MAX;
	int count = 0;

	for (int box = 1; box < PQntuples(diff); box++)
	{
		long depth = get_count(diff, box, BOX_DEPTH);

		if (depth > depth_of_call)
			continue;
		depth_of_call = LONG_MAX;
		if (!is_box_of(diff, box, function, by_name))
			continue;
		depth_of_call = depth;
		chains[count++] =
			(Chain){callers_of(diff, box), get_number(diff, box, BOX_DELTA)};
	}
	return count;
}

static int
by_callers(const void *a, const void *b)
{
	return strcmp(((const Chain *) a)->callers, ((const Chain *) b)->callers);
}

static int
by_delta_descending(const void *a, const void *b)
{
	double first = ((const Chain *) a)->delta;
	double second = ((const Chain *) b)->delta;

	return first == second ? by_callers(a, b) : first < second ? 1 : -1;
}

/* Adds up equal chains, and returns how many are left. */
static int
combine(Chain *chains, int count)
{
	int kept = 0;

	qsort(chains, count, sizeof(Chain), by_callers);
	for (int i = 0; i < count; i++)
	{
		if (kept > 0 && by_callers(&chains[kept - 1], &chains[i]) == 0)
			chains[kept - 1].delta += chains[i].delta;
		else
			chains[kept++] = chains[i];
	}
	qsort(chains, kept, sizeof(Chain), by_delta_descending);
	return kept;
}

Callers
find_callers(const PGresult *diff, const Function *function)
{
	Chain *chains = pg_malloc(PQntuples(diff) * sizeof(Chain));
	int count = find_calls(diff, function, false, chains);
	double rise = 0;
	Callers callers = {0};

	/* In the merges, 'stable' may have cut the file's path at another place. */
	if (count == 0)
		count = find_calls(diff, function, true, chains);
	count = combine(chains, count);
	for (int i = 0; i < count; i++)
		rise += Max(chains[i].delta, 0);

	for (int i = 0; i < Min(count, CHAINS_SHOWN) && rise > 0; i++)
	{
		double share = chains[i].delta / rise;

		if (i > 0 && share < SMALLEST_SHARE_SHOWN)
			break;
		callers.chains[callers.count] = chains[i].callers;
		callers.shares[callers.count++] = share;
	}
	pg_free(chains);
	return callers;
}
