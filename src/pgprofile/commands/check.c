/*
 * check.c
 *		pgprofile check: fails a CI job if profile_changes() finds a regression.
 *
 * Every size is a fraction of the whole profile before, so that one threshold
 * serves any metric and scale.
 */
#include "pgprofile/commands/check.h"

#include <math.h>

#include "pgprofile/commands/callers.h"
#include "pgprofile/common/printable.h"

/* The columns of profile_changes() that we ask for, in its order of rows. */
enum
{
	CHANGE_NAME,
	CHANGE_FILE,
	CHANGE_MODULE,
	CHANGE_BEFORE,
	CHANGE_AFTER,
	CHANGE_DELTA,
	CHANGE_LOW,
	CHANGE_HIGH,
	CHANGE_VERDICT,
	CHANGE_IS_CAUSE,
	CHANGE_IS_TESTED,
};

#define NO_ROW (-1)

typedef struct Check
{
	Sides sides;
	double min_delta;
	PGresult *changes;
	int whole; /* the row "all"; NO_ROW where sizes are shares already */
} Check;

/* A bare 5 is refused: it could mean 5% or 500%. */
static double
read_min_delta(const char *text)
{
	char *end;
	double value = strtod(text, &end);
	bool is_percent = strcmp(end, "%") == 0;

	if (end == text || !isfinite(value) || value < 0 ||
		(!is_percent && (*end != '\0' || value >= 1)))
		usage_error("--min-delta takes a percentage such as 2%%, or a fraction "
					"below 1 such as 0.02, not \"%s\"",
					text);
	return is_percent ? value / 100 : value;
}

static PGresult *
fetch_changes(const Sides *sides)
{
	Database *db = sides->table->db;
	Parameters parameters = {0};
	char *rows = sides_query(sides, &parameters);
	char *sql = psprintf(
		"SELECT name, file, module, total_a::pg_catalog.text, "
		"       total_b::pg_catalog.text, delta::pg_catalog.text, "
		"       ci_low::pg_catalog.text, ci_high::pg_catalog.text, verdict, "
		"       is_cause IS TRUE, q_value IS NOT NULL "
		"FROM pg_catalog.unnest((SELECT %s.profile_changes(p, is_after, "
		"    " SIDES_METRIC ", " SIDES_SCALE_BY ", " SIDES_GROUP_BY
		") FROM %s))",
		db->schema, rows);

	return require(execute(db, sql, &parameters),
				   "could not compare the profiles");
}

/* A function may be named "all" too, but none can weigh more than the whole. */
static int
find_whole(const PGresult *changes)
{
	int whole = NO_ROW;

	for (int i = 0; i < PQntuples(changes); i++)
	{
		if (strcmp(PQgetvalue(changes, i, CHANGE_NAME), "all") == 0 &&
			(whole == NO_ROW || get_number(changes, i, CHANGE_BEFORE) >
									get_number(changes, whole, CHANGE_BEFORE)))
			whole = i;
	}
	return whole;
}

static double
size_of(const Check *check, int row, int column)
{
	double size = get_number(check->changes, row, column);

	if (check->whole == NO_ROW)
		return size;
	return size / get_number(check->changes, check->whole, CHANGE_BEFORE);
}

static bool
is_tested(const PGresult *changes)
{
	for (int i = 0; i < PQntuples(changes); i++)
	{
		if (get_boolean(changes, i, CHANGE_IS_TESTED))
			return true;
	}
	return false;
}

/*
 * The total is shown too, since several causes that are each below the
 * threshold may add up to a regression.
 */
static bool
is_shown(const Check *check, int row)
{
	return !PQgetisnull(check->changes, row, CHANGE_VERDICT) &&
		   (row == check->whole ||
			get_boolean(check->changes, row, CHANGE_IS_CAUSE));
}

static bool
is_slower(const Check *check, int row)
{
	const char *verdict = PQgetvalue(check->changes, row, CHANGE_VERDICT);

	return strcmp(verdict, "slower") == 0 || strcmp(verdict, "added") == 0;
}

static bool
is_regression(const Check *check, int row)
{
	return is_shown(check, row) && is_slower(check, row) &&
		   size_of(check, row, CHANGE_DELTA) >= check->min_delta;
}

static Function
function_in(const Check *check, int row)
{
	return (Function){PQgetvalue(check->changes, row, CHANGE_NAME),
					  PQgetvalue(check->changes, row, CHANGE_FILE),
					  PQgetvalue(check->changes, row, CHANGE_MODULE)};
}

static void
print_change(const Check *check, int row)
{
	Function function = function_in(check, row);
	const char *place = function.file[0] ? function.file : function.module;

	printf("  %s: %s", PQgetvalue(check->changes, row, CHANGE_VERDICT),
		   printable(function.name));
	if (place[0] && strcmp(place, function.name) != 0)
		printf(" (%s)", printable(place));
	printf("\n    %+.1f%%, from %.1f%% to %.1f%%; 95%% interval %+.1f%% to "
		   "%+.1f%%\n",
		   100 * size_of(check, row, CHANGE_DELTA),
		   100 * size_of(check, row, CHANGE_BEFORE),
		   100 * size_of(check, row, CHANGE_AFTER),
		   100 * size_of(check, row, CHANGE_LOW),
		   100 * size_of(check, row, CHANGE_HIGH));
}

/* Returns how many there are. */
static int
print_regressions(const Check *check)
{
	PGresult *diff = NULL;
	int count = 0;

	for (int row = 0; row < PQntuples(check->changes); row++)
	{
		Function function = function_in(check, row);

		if (!is_regression(check, row))
			continue;
		if (count++ == 0)
			printf("\nRegressions of %g%% or more:\n", 100 * check->min_delta);
		print_change(check, row);
		if (row == check->whole)
			continue;
		if (diff == NULL)
			diff = fetch_diff(&check->sides);
		print_callers(diff, &function);
	}
	PQclear(diff);
	return count;
}

static void
print_other_changes(const Check *check)
{
	int count = 0;

	for (int row = 0; row < PQntuples(check->changes); row++)
	{
		if (!is_shown(check, row) || is_regression(check, row))
			continue;
		if (count++ == 0)
			printf("\nOther changes:\n");
		print_change(check, row);
	}
}

/* A change can go undetected, so a pass reports how large one could be. */
static void
print_pass(const Check *check)
{
	double unnoticed = 0;

	for (int row = 0; row < PQntuples(check->changes); row++)
	{
		if (PQgetisnull(check->changes, row, CHANGE_VERDICT))
			unnoticed = Max(unnoticed, size_of(check, row, CHANGE_HIGH));
	}
	printf("\nNo regression of %g%% or more was found.\n",
		   100 * check->min_delta);
	if (unnoticed > check->min_delta)
		printf("A rise of up to %.1f%% could be hidden in the noise.\n",
			   100 * unnoticed);
	if (check->whole == NO_ROW)
		printf("Shares do not show that everything got slower; --scale-by "
			   "duration or profiles does.\n");
}

static int
too_little_data(const Sides *sides)
{
	pg_log_error("too few profiles to compare: %ld of %s, and %ld of %s",
				 sides->before.rows, sides->before.label, sides->after.rows,
				 sides->after.label);
	pg_log_error_hint(
		"Each side needs at least two that have weight in the metric%s.",
		strcmp(sides->scale_by, "duration") == 0 ? ", and a duration" : "");
	return EXIT_TOO_LITTLE_DATA;
}

static int
compare(Check *check)
{
	const Sides *sides = &check->sides;
	int regressions;

	if (sides->before.rows < 2 || sides->after.rows < 2)
		return too_little_data(sides);
	check->changes = fetch_changes(sides);
	if (!is_tested(check->changes))
		return too_little_data(sides);
	if (strcmp(sides->scale_by, "total") != 0)
		check->whole = find_whole(check->changes);

	printf("Compared %ld profiles of %s with %ld of %s, scaled by %s.\n"
		   "Sizes are percentages of the whole before.\n",
		   sides->before.rows, sides->before.label, sides->after.rows,
		   sides->after.label, sides->scale_by);
	regressions = print_regressions(check);
	print_other_changes(check);
	if (regressions == 0)
		print_pass(check);
	if (fflush(stdout) != 0 || ferror(stdout))
		pg_fatal("could not write to standard output: %m");
	return regressions > 0 ? EXIT_REGRESSION : EXIT_SUCCESS;
}

int
check_command(const Options *options)
{
	const char *group_by = find_setting(&options->arguments, "group-by");
	Check check = {.whole = NO_ROW};
	Database *db;
	int status;

	if (options->before.count == 0 || options->after.count == 0)
		usage_error("check needs --before KEY=VALUE and --after KEY=VALUE");
	if (options->operands[0])
		usage_error("check takes only options, and \"%s\" is none",
					options->operands[0]);
	if (group_by && strcmp(group_by, "line") == 0)
		usage_error(
			"check cannot group by line, since lines move between releases");
	check.min_delta = read_min_delta(options->min_delta);

	db = database_open(options, false);

	/* Each statement sees the same rows.  JIT only slows a store's view. */
	PQclear(require(PQexec(db->conn, "BEGIN ISOLATION LEVEL REPEATABLE READ "
									 "READ ONLY; SET LOCAL jit = off"),
					"could not begin a transaction"));
	check.sides = sides_open(table_open(db, options, FOR_READING), options);
	status = compare(&check);
	PQclear(PQexec(db->conn, "ROLLBACK"));
	PQfinish(db->conn);
	return status;
}
