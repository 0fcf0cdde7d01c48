/*
 * regressions.c
 *		profile_regressions() and profile_changes().
 */
#include "pg/aggregates/observed_state.h"

#include "pg/datum/options.h"
#include "pg/datum/rows.h"
#include "pg/datum/site.h"

#include "analysis/changes/causes.h"
#include "analysis/changes/renamings.h"
#include "analysis/merge/metrics.h"

#define NS_PER_SECOND 1e9

/* What to divide a row's weights by.  If it is 0, the row is skipped. */
static double
divisor_of(const Summary *summary, uint32 metric, ScaleBy scale_by)
{
	if (scale_by == SCALE_BY_DURATION)
		return (double) summary->extent.duration / NS_PER_SECOND;
	if (scale_by == SCALE_BY_PROFILES)
		return (double) summary->extent.profiles;
	return (double) summary->metrics[metric].total;
}

/* What one sample weighs in the metric, or 0 if the row does not say. */
static double
sample_weight_of(const Summary *summary, uint32 metric)
{
	uint32 samples = summary_find_metric(summary, STR("samples"));

	if (samples != NOT_FOUND && summary->metrics[samples].total > 0)
		return (double) summary->metrics[metric].total /
			   (double) summary->metrics[samples].total;
	return str_equal(summary->metrics[metric].unit, STR("count"));
}

/*
 * Reads the argument producer, if there is one.  Each level's name includes the
 * wider levels', since two hosts may have a process of the same number.
 */
static void
read_producers(FunctionCallInfo fcinfo, int arg, RowFacts *facts)
{
	StringInfoData path;
	Str *names;
	int count;

	if (PG_NARGS() <= arg || PG_ARGISNULL(arg))
		return;
	names = texts_in(PG_GETARG_ARRAYTYPE_P(arg), &count);
	check_limit(count, PRODUCER_LEVELS, "number of elements of producer");
	initStringInfo(&path);
	for (int level = 0; level < count; level++)
	{
		appendStringInfo(&path, "%zu:", names[level].len);
		append_str(&path, names[level]);
		if (names[level].len > 0)
			facts->producers[level] = str_of(pstrdup(path.data));
	}
}

/* (state, p, is_after [, metric ...]) */
static Datum
observe_row(FunctionCallInfo fcinfo, Question question)
{
	const Value *value = arg_value(fcinfo, 1, NEED_STACKS);
	const Summary *summary;
	ObservedState *state;
	uint32 metric;
	RowFacts facts = {0};

	if (value == NULL || PG_ARGISNULL(2))
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	summary = &value->summary;
	question.metric = arg_text(fcinfo, 3);
	if (question.metric.data == NULL && question.scale_by == SCALE_BY_TOTAL)
		question.clock = default_clock(summary);
	if (question.metric.data == NULL)
		question.metric = summary->metrics[summary->default_metric].name;
	metric = summary_find_metric(summary, question.metric);
	if (metric == NOT_FOUND)
		PG_RETURN_POINTER(observed_state_for(
			fcinfo, question, str_of(list_metrics(summary, NULL))));

	state = observed_state_for(fcinfo, question, NO_STR);
	observed_metric(state, summary->metrics[metric].unit);
	facts.side = PG_GETARG_BOOL(2);
	facts.divisor = divisor_of(summary, metric, question.scale_by);
	facts.sample_weight = sample_weight_of(summary, metric);
	read_producers(fcinfo, 6, &facts);
	state->without_duration +=
		question.scale_by == SCALE_BY_DURATION && facts.divisor == 0;
	observations_add(state->observations, site_pool(fcinfo, false), value,
					 metric, &facts);
	PG_RETURN_POINTER(state);
}

SQL_FUNCTION(profile_regressions_step)
{
	return observe_row(fcinfo, (Question){.scale_by = SCALE_BY_TOTAL,
										  .group_by = GROUP_BY_FUNCTION});
}

/* (state, p, is_after [, metric, scale_by, group_by, producer, renamings]) */
SQL_FUNCTION(profile_changes_step)
{
	Str group_by = arg_text(fcinfo, 5);
	bool renamings = PG_NARGS() <= 7 || PG_ARGISNULL(7) || PG_GETARG_BOOL(7);

	return observe_row(
		fcinfo, (Question){.scale_by = parse_row_scale(arg_text(fcinfo, 4)),
						   .group_by = group_by.data ? parse_group_by(group_by)
													 : GROUP_BY_STABLE,
						   .totals = true,
						   .renamings = renamings});
}

static Changes *
changes_of(const ObservedState *state)
{
	if (!state->metric_found)
		unknown_option(
			"metric", state->question.metric,
			pnstrdup(state->other_metrics.data, state->other_metrics.len));
	return test_changes(observations_settle(state->observations));
}

/* Three columns: name, file, module. */
static void
put_function(Rows *rows, const Changes *changes, const Change *change)
{
	if (change == changes->all)
		row_word(rows, "all");
	else
		row_string(rows, change->group.shown.name);
	row_string(rows, change->group.shown.file);
	row_string(rows, change->group.shown.module);
}

/* Two columns: the mean of each side. */
static void
put_means(Rows *rows, const Test *test)
{
	for (int side = SIDE_A; side <= SIDE_B; side++)
		row_float8(rows, test->sides[side].mean, test->sides[side].count > 0);
}

/* Three columns: the difference of the means, and its interval. */
static void
put_delta(Rows *rows, const Test *test, bool tested)
{
	Moments a = test->sides[SIDE_A];
	Moments b = test->sides[SIDE_B];
	double margin = tested ? test_margin(test) : 0;

	row_float8(rows, test_delta(test), a.count > 0 && b.count > 0);
	row_float8(rows, test_delta(test) - margin, tested);
	row_float8(rows, test_delta(test) + margin, tested);
}

SQL_FUNCTION(profile_regressions_final)
{
	const Changes *changes = changes_of(arg_state(fcinfo, 0));
	bool tested = observations_suffice(changes->observations);
	uint32 *order = changes_by_certainty(changes);
	Rows *rows = rows_begin(fcinfo, changes->observations->strings);

	for (uint32 i = 0; i < changes->count; i++)
	{
		const Change *change = &changes->functions[order[i]];

		put_function(rows, changes, change);
		put_means(rows, &change->self);
		put_delta(rows, &change->self, tested);
		row_float8(rows, change->self.p_value, tested);
		row_float8(rows, change->self.q_value, tested);
		row_word(rows, change_verdict(changes, change));
		row_end(rows);
	}
	return rows_end(rows);
}

/* Each side's number of producers, or 0 if none were told apart. */
static void
count_producers(const Observations *o, int32 *counts)
{
	const Producers *sides = observed_producers(o);

	for (int side = SIDE_A; side <= SIDE_B; side++)
		counts[side] = sides ? (int32) producers_division(
								   &sides[side], observed_rows(o, side))
								   .count
							 : 0;
}

/* Two columns: those numbers. */
static void
put_producers(Rows *rows, const int32 *counts)
{
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		if (counts[side] > 0)
			row_int4(rows, counts[side]);
		else
			row_null(rows);
	}
}

static void
report_missing_rows(const ObservedState *state)
{
	const Observations *o = state->observations;

	if (state->without_duration > 0)
		ereport(NOTICE,
				errmsg("rows left out for having no duration: %lld",
					   (long long) state->without_duration),
				errhint("Scale by \"total\" or \"profiles\" to include them."));
	if (!observations_suffice(o))
		ereport(NOTICE,
				errmsg("no verdict: each side needs two observations, and "
					   "there are %lld before and %lld after",
					   (long long) observed_rows(o, SIDE_A),
					   (long long) observed_rows(o, SIDE_B)),
				errdetail("A row is one observation, unless it lacks the "
						  "metric or what it is scaled by is zero."),
				errhint("Pass the rows themselves, not their merge."));
}

SQL_FUNCTION(profile_changes_final)
{
	const ObservedState *state = arg_state(fcinfo, 0);
	Changes *changes;
	bool tested;
	double *detectable;
	int32 producers[2];
	uint32 *order;
	Rows *rows;

	/* No rows, as after a misspelt release, must not look like no changes. */
	if (state == NULL)
	{
		ereport(NOTICE, errmsg("no verdict: each side needs two observations, "
							   "and there are no rows"));
		PG_RETURN_NULL();
	}
	changes = changes_of(state);
	if (state->question.renamings)
		changes = follow_renamings(changes);
	tested = observations_suffice(changes->observations);
	report_missing_rows(state);
	mark_causes(changes);
	detectable = tested ? detectable_rises(changes) : NULL;
	count_producers(changes->observations, producers);
	order = changes_by_cause(changes);
	rows = rows_begin(fcinfo, changes->observations->strings);
	for (uint32 i = 0; i < changes->count; i++)
	{
		const Change *change = &changes->functions[order[i]];

		if (change != changes->all && change->total.sides[SIDE_A].mean == 0 &&
			change->total.sides[SIDE_B].mean == 0)
			continue; /* the old name of a renamed function */
		put_function(rows, changes, change);
		if (change == changes->all)
			row_null(rows);
		else
			row_bool(rows, change->in_app);
		put_means(rows, &change->self);
		put_means(rows, &change->total);
		put_delta(rows, &change->total, tested);
		row_float8(rows, change_q_value(change), tested);
		row_word(rows, change_verdict(changes, change));
		row_bool(rows, change->is_cause);

		/* The type profile_function_change ends here. */
		row_string(rows, change->renamed_from
							 ? change->renamed_from->group.shown.name
							 : NO_STRING);
		row_float8(rows, tested ? detectable[order[i]] : 0, tested);
		put_producers(rows, producers);
		row_end(rows);
	}
	return rows_end(rows);
}
