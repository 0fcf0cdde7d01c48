/*
 * check.c
 *		pgprofile check: fails a CI job if profile_changes() finds a regression.
 *
 * sides.c and services.c choose the rows, changes.c tests them, comparison.c
 * decides what is a regression, and report.h prints the result.
 */
#include "pgprofile/commands/check.h"

#include <math.h>

#include "pgprofile/commands/report.h"
#include "pgprofile/commands/services.h"
#include "pgprofile/common/printable.h"

/* The q-value below which profile_changes() gives a verdict. */
#define FALSE_DISCOVERY_RATE 0.05

typedef void (*Printer)(const CheckReport *report);

static const int exit_statuses[] = {
	[OUTCOME_PASSED] = EXIT_SUCCESS,
	[OUTCOME_TOO_FEW] = EXIT_TOO_LITTLE_DATA,
	[OUTCOME_ERROR] = EXIT_FAILURE,
	[OUTCOME_REGRESSION] = EXIT_REGRESSION,
};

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

static Printer
read_output_format(const char *name)
{
	if (strcmp(name, "markdown") == 0)
		return print_as_markdown;
	if (strcmp(name, "json") == 0)
		return print_as_json;
	if (strcmp(name, "text") != 0)
		usage_error("--output-format takes text, markdown or json, not \"%s\"",
					name);
	return print_as_text;
}

static void
refuse_wrong_options(const Options *options)
{
	const char *group_by = find_setting(&options->arguments, "group-by");
	int sides = (options->before.count + options->before_labels.count > 0) +
				(options->after.count > 0);

	if (options->after_labels.count == 0 &&
		(sides == 1 || (sides == 0 && !options->all_services)))
		usage_error("check needs --before KEY=VALUE and --after KEY=VALUE");
	if (options->all_services && !options->store)
		usage_error("--all-services needs --store");
	if (options->operands[0])
		usage_error("check takes only options, and \"%s\" is none",
					options->operands[0]);
	if (group_by && strcmp(group_by, "line") == 0)
		usage_error(
			"check cannot group by line, since lines move between releases");
}

static void
log_too_few(const Comparison *c)
{
	const Sides *sides = &c->sides;

	pg_log_error("too few profiles to compare: %ld of %s, and %ld of %s",
				 sides->before.rows, printable(sides->before.label),
				 sides->after.rows, printable(sides->after.label));
	pg_log_error_hint(
		"Each side needs at least two that have weight in the metric%s%s.",
		sides->after.sample_labels ? ", in samples with its labels" : "",
		c->scale_by && strcmp(c->scale_by, "duration") == 0 ? ", and a duration"
															: "");
}

static bool
is_skipped(const Sides *sides)
{
	return sides->options->all_services && sides->after.rows == 0;
}

/*
 * Each comparison has its chance of a false alarm.  So they share the error
 * rate, or a check of 30 healthy services would fail as often as not.
 */
static void
compare_all(CheckReport *report, const Sides *sides)
{
	Thresholds thresholds = {report->min_delta};
	int tested = 0;

	for (int i = 0; i < report->count; i++)
		tested += !is_skipped(&sides[i]);
	thresholds.max_q_value = FALSE_DISCOVERY_RATE / Max(tested, 1);
	report->comparisons = pg_malloc(report->count * sizeof(Comparison));
	for (int i = 0; i < report->count; i++)
	{
		Comparison *c = &report->comparisons[i];

		*c = is_skipped(&sides[i])
				 ? (Comparison){sides[i], .outcome = OUTCOME_SKIPPED}
				 : compare_sides(sides[i], thresholds);
		if (c->outcome == OUTCOME_TOO_FEW)
			log_too_few(c);
		report->outcome = Max(report->outcome, c->outcome);
	}
	if (tested == 0)
	{
		pg_log_error("no service has profiles to compare");
		report->outcome = OUTCOME_TOO_FEW;
	}
}

int
check_command(const Options *options)
{
	Printer print = read_output_format(options->output_format);
	CheckReport report = {.count = 1,
						  .min_delta = read_min_delta(options->min_delta)};
	Database *db;
	Table *table;

	refuse_wrong_options(options);
	db = database_open(options, false);

	/* Each statement sees the same rows.  JIT only slows a store's view. */
	PQclear(require(PQexec(db->conn, "BEGIN ISOLATION LEVEL REPEATABLE READ "
									 "READ ONLY; SET LOCAL jit = off"),
					"could not begin a transaction"));
	table = table_open(db, options, FOR_READING);
	if (db->has_coordinator)
		PQclear(require(
			PQexec(db->conn, "SET LOCAL enable_partitionwise_aggregate = on"),
			"could not let the shards merge"));
	if (options->all_services)
		compare_all(&report, sides_of_services(table, options, &report.count));
	else
		compare_all(&report, (Sides[]){sides_open(table, options)});
	PQclear(PQexec(db->conn, "ROLLBACK"));
	PQfinish(db->conn);

	print(&report);
	if (fflush(stdout) != 0 || ferror(stdout))
		pg_fatal("could not write to standard output: %m");
	return exit_statuses[report.outcome];
}
