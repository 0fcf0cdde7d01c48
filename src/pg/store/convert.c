/*
 * convert.c
 *		Converts profiles whose sum would be too large, or would mix units.
 *
 * sql/store/fit.sql says what is to be converted.  A sum is made smaller by
 * factors of 1,000, each a "step" to a coarser unit: from nanoseconds to
 * microseconds, or from bytes to thousand bytes.
 */
#include "pg/datum/datum.h"

#include "utils/jsonb.h"

#include "analysis/kinds/table.h"
#include "analysis/merge/metrics.h"
#include "json/object.h"
#include "pg/datum/lazy.h"

#define MAX_STEPS 3

static const char *const times[] = {"nanoseconds", "microseconds",
									"milliseconds", "seconds"};
static const char *const prefixes[] = {"", "thousand ", "million ", "billion "};
static const int64 divisors[] = {1, 1000, 1000000, 1000000000};

/* A unit as its base unit, and the number of steps above that. */
typedef struct CoarseUnit
{
	Str base;
	int steps;
} CoarseUnit;

static CoarseUnit
coarse_unit(Str unit)
{
	for (int steps = 1; steps <= MAX_STEPS; steps++)
	{
		Str prefix = str_of(prefixes[steps]);

		if (str_equal(unit, str_of(times[steps])))
			return (CoarseUnit){str_of(times[0]), steps};
		if (str_starts_with(unit, prefix))
			return (CoarseUnit){{unit.data + prefix.len, unit.len - prefix.len},
								steps};
	}
	return (CoarseUnit){unit, 0};
}

static bool
is_time(CoarseUnit unit)
{
	return str_equal(unit.base, str_of(times[0]));
}

static Str
coarser(Str name, int steps)
{
	CoarseUnit unit = coarse_unit(name);

	if (steps < 0 || steps > MAX_STEPS - unit.steps)
		weight_overflow();
	if (steps == 0)
		return name;
	if (is_time(unit))
		return str_of(times[unit.steps + steps]);
	return str_of(psprintf("%s%.*s", prefixes[unit.steps + steps],
						   (int) unit.base.len, unit.base.data));
}

/*
 * Multiplies the weights by a fraction, and drops negative ones.  What one
 * rounding leaves over goes to the next weight, so the total stays right.
 */
static void
rescale(Profile *p, Metric *metric, int64 factor, int64 divisor)
{
	int128 rest = divisor / 2;

	metric->magnitude = 0;
	for (uint32 n = 0; n < p->stacks.nodes.count; n++)
	{
		int128 weight;

		if (metric->stack_weights[n] <= 0)
		{
			metric->stack_weights[n] = 0;
			continue;
		}
		rest += (int128) metric->stack_weights[n] * factor;
		weight = rest / divisor;
		rest %= divisor;
		if (weight > PG_INT64_MAX)
			weight_overflow();
		metric->stack_weights[n] = (int64) weight;
		add_magnitude(&metric->magnitude, (int64) weight);
	}
	metric->total = metric->magnitude;
}

/* The plan is an array of text, with a row for each metric and unit. */
enum
{
	PLAN_NAME,
	PLAN_UNIT,
	PLAN_NEW_NAME,
	PLAN_NEW_UNIT,
	PLAN_STEPS,
	PLAN_COLUMNS
};

/* The metric's row of the plan, or NULL. */
static const Str *
planned(const Str *plan, int count, const MetricTotal *metric)
{
	for (int i = 0; i + PLAN_COLUMNS <= count; i += PLAN_COLUMNS)
	{
		if (str_equal(plan[i + PLAN_NAME], metric->name) &&
			str_equal(plan[i + PLAN_UNIT], metric->unit))
			return &plan[i];
	}
	return NULL;
}

/*
 * (p, plan, keeps_duration)
 *
 * A plan with MAX_METRICS rows or more leaves no room in the merge, so other
 * metrics are left out.  The result is null if none remains.
 */
SQL_FUNCTION(profile_store_convert)
{
	const Value *value = arg_value(fcinfo, 0, NEED_STACKS);
	const Summary *summary = &value->summary;
	int count;
	const Str *plan = texts_in(PG_GETARG_ARRAYTYPE_P(1), &count);
	bool is_full = count / PLAN_COLUMNS >= MAX_METRICS;
	Profile *p = profile_create(summary->format, DETAIL_STACKS);
	uint32 targets[MAX_METRICS];

	p->extent = summary->extent;
	if (!PG_GETARG_BOOL(2))
		p->extent.duration = 0;
	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		const MetricTotal *old = &summary->metrics[m];

		targets[m] = NOT_FOUND;
		if (is_full && planned(plan, count, old) == NULL)
			continue;
		targets[m] = p->metrics.count;
		profile_append_metric(p, old->name, old->unit);
		if (m == summary->default_metric)
			p->default_metric = targets[m];
	}
	if (is_full && p->metrics.count == 0)
		PG_RETURN_NULL();
	value_add_stacks(value, p, targets);

	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		const MetricTotal *old = &summary->metrics[m];
		const Str *row = planned(plan, count, old);
		Metric *metric;
		int64 factor = 1;
		int steps = 0;

		CHECK_FOR_INTERRUPTS();
		if (targets[m] == NOT_FOUND)
			continue;
		metric = &p->metrics.items[targets[m]];
		if (row != NULL)
		{
			Str name = row[PLAN_NEW_NAME];

			/* The profile may have a metric of the new name already. */
			while (!str_equal(name, old->name) &&
				   profile_find_metric(p, name) != NOT_FOUND)
				name = str_of(psprintf("%.*s_", (int) name.len, name.data));
			steps =
				row[PLAN_STEPS].len == 1 ? row[PLAN_STEPS].data[0] - '0' : -1;
			if (!str_equal(row[PLAN_NEW_UNIT], old->unit))
				factor = standard_metric(old->name, old->unit).factor;
			metric->name = profile_name(p, name);
			metric->unit = profile_name(p, coarser(row[PLAN_NEW_UNIT], steps));
		}
		rescale(p, metric, factor, divisors[steps]);
	}
	return lazy_datum(value_of_profile(p));
}

/* (metric, unit) */
SQL_FUNCTION(profile_store_standard_unit)
{
	Str name = arg_text(fcinfo, 0);
	StandardMetric standard = standard_metric(name, arg_text(fcinfo, 1));

	if (!str_equal(standard.name, name))
		PG_RETURN_NULL();
	return text_datum(standard.unit);
}

/* (p, meta) */
SQL_FUNCTION(profile_store_with_meta)
{
	JsonObject object = {0};
	Profile *p;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	if (PG_ARGISNULL(1))
		return PG_GETARG_DATUM(0);
	if (!JB_ROOT_IS_OBJECT(PG_GETARG_JSONB_P(1)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("metadata must be a JSON object"));
	json_object_add_others(&object, arg_jsonb_text(fcinfo, 1), NO_STR);
	p = value_decode(arg_value(fcinfo, 0, NEED_ALL));
	p->meta = profile_object(p, &object);
	return lazy_datum(value_of_profile(p));
}

/* The steps by which a metric must be rounded to be compared with another. */
static int
steps_beside(const MetricTotal *own, const MetricTotal *other)
{
	CoarseUnit a = coarse_unit(own->unit);
	CoarseUnit b = coarse_unit(other->unit);
	int128 sum = (int128) own->total * divisors[a.steps] +
				 (int128) other->total * divisors[b.steps];
	int steps = Max(a.steps, b.steps);

	/* A comparison converts units of time by itself. */
	if (!str_equal(a.base, b.base) || (sum <= PG_INT64_MAX && is_time(a)))
		return 0;
	while (steps < MAX_STEPS && sum / divisors[steps] >= PG_INT64_MAX)
		steps++;
	return steps - a.steps;
}

/* The same for the metric of two values.  It is 0 unless both have it. */
static int
steps_of_values(const Value *value, const Value *other, Str name)
{
	uint32 own = summary_find_metric(&value->summary, name);
	uint32 others = summary_find_metric(&other->summary, name);

	return own == NOT_FOUND || others == NOT_FOUND
			   ? 0
			   : steps_beside(&value->summary.metrics[own],
							  &other->summary.metrics[others]);
}

/* (p, other, metric) */
SQL_FUNCTION(profile_store_beside)
{
	const Value *value = arg_unsettled(fcinfo, 0, NEED_HEADER);
	const Value *other = arg_unsettled(fcinfo, 1, NEED_HEADER);
	JsonObject rounded = {0};
	JsonObject meta = {0};
	uint32 own;
	Profile *p;
	Str name;
	Str unit;
	int steps;

	if (value == NULL)
		PG_RETURN_NULL();
	if (other == NULL)
		return PG_GETARG_DATUM(0);
	name = choose_shared_metric(&value->summary, &other->summary,
								arg_text(fcinfo, 2))
			   ->name;

	/*
	 * A deferred transform has the totals of its merge.  A store has no
	 * negative weights, so its own totals are no larger, and seldom need to be
	 * known.
	 */
	if (steps_of_values(value, other, name) == 0)
		return PG_GETARG_DATUM(0);
	value = arg_value(fcinfo, 0, NEED_HEADER);
	steps = steps_of_values(value, arg_value(fcinfo, 1, NEED_HEADER), name);
	if (steps == 0)
		return PG_GETARG_DATUM(0);

	own = summary_find_metric(&value->summary, name);
	unit = coarser(value->summary.metrics[own].unit, steps);
	p = value_one_metric(arg_value(fcinfo, 0, NEED_STACKS), own);
	p->metrics.items[0].unit = profile_name(p, unit);
	rescale(p, &p->metrics.items[0], 1, divisors[steps]);

	json_object_add_integer(&rounded, name, divisors[coarse_unit(unit).steps]);
	json_object_add(&meta, STR("rounded"),
					json_object_finish(&rounded, "metadata"));
	p->meta = profile_object(p, &meta);
	return lazy_datum(value_of_profile(p));
}
