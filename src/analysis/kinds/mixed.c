/*
 * mixed.c
 *		Reconciles the metrics of profile_by_kind() with those of other rows.
 */
#include "analysis/kinds/mixed.h"

#include "analysis/kinds/table.h"

bool
units_differ(const Summary *a, const Summary *b)
{
	uint32 j = 0;

	/* Both lists of metrics are in the order of names. */
	for (uint32 i = 0; i < a->metric_count; i++)
	{
		int order = 1;

		while (j < b->metric_count &&
			   (order = str_compare(b->metrics[j].name, a->metrics[i].name)) <
				   0)
			j++;
		if (order == 0 && !str_equal(a->metrics[i].unit, b->metrics[j++].unit))
			return true;
	}
	return false;
}

/* Whether a metric must take its standard form to agree with the other's. */
static bool
must_change(const Summary *own, const MetricTotal *metric, const Summary *other)
{
	uint32 namesake = summary_find_metric(other, metric->name);
	StandardMetric standard = standard_metric(metric->name, metric->unit);

	if (namesake == NOT_FOUND ||
		str_equal(metric->unit, other->metrics[namesake].unit))
		return false;

	/* A unit joins the name only where a plan has done that to the other. */
	if (!str_equal(standard.name, metric->name))
		return summary_find_metric(other, standard.name) != NOT_FOUND &&
			   summary_find_metric(own, standard.name) == NOT_FOUND;
	return !str_equal(standard.unit, metric->unit) &&
		   str_equal(
			   standard.unit,
			   standard_metric(metric->name, other->metrics[namesake].unit)
				   .unit);
}

static void
standardize(Profile *p, Metric *metric)
{
	StandardMetric standard =
		standard_metric(string_at(p, metric->name), string_at(p, metric->unit));

	metric->name = profile_name(p, standard.name);
	metric->unit = profile_name(p, standard.unit);

	/* No weight or sum exceeds the magnitude. */
	if (pg_mul_s64_overflow(metric->magnitude, standard.factor,
							&metric->magnitude))
		weight_overflow();
	metric->total *= standard.factor;
	for (uint32 n = 0; n < p->stacks.nodes.count; n++)
		metric->stack_weights[n] *= standard.factor;
	for (uint32 i = 0; i < p->samples.count; i++)
		metric->sample_weights[i] *= standard.factor;
}

bool
must_agree_on_units(const Summary *own, const Summary *other)
{
	for (uint32 m = 0; m < own->metric_count; m++)
	{
		if (must_change(own, &own->metrics[m], other))
			return true;
	}
	return false;
}

const Value *
agree_on_units(const Value *value, const Summary *other)
{
	const Summary *own = &value->summary;
	Profile *p;

	if (!must_agree_on_units(own, other))
		return value;
	p = value_decode(value);
	for (uint32 m = 0; m < own->metric_count; m++)
	{
		CHECK_FOR_INTERRUPTS();
		if (must_change(own, &own->metrics[m], other))
			standardize(p, &p->metrics.items[m]);
	}
	return value_of_profile(p);
}

/* The metric "cpu" or "wall" that a plan would compute from this one, or it. */
static Str
time_of(Str metric)
{
	const Meaning *meaning = metric_meaning(metric);

	return meaning->flags & IS_CLOCK && !str_equal(metric, SAMPLES)
			   ? str_of(meaning->kind)
			   : metric;
}

/* A clock sorts just before its time, so that this is still a total order. */
bool
merged_default_wins(Str a, Str b)
{
	Str time = time_of(a);

	if (!str_equal(time, time_of(b)))
		return default_metric_wins(time, time_of(b));
	return !str_equal(a, time) && (str_equal(b, time) || str_compare(a, b) < 0);
}

MetricClock
default_clock(const Summary *summary)
{
	Str metric = summary->metrics[summary->default_metric].name;

	if (!(metric_meaning(metric)->flags & IS_CLOCK))
		return CLOCK_NONE;

	/* Node's and Firefox's CPU time is measured apart from their samples. */
	if (str_equal(metric, CPU) &&
		(summary->format == FORMAT_FIREFOX ||
		 summary_find_metric(summary, WALL) != NOT_FOUND))
		return CLOCK_NONE;
	if (!str_equal(time_of(metric), WALL))
		return CLOCK_OF_SAMPLES;

	/* JFR has "samples" beside "wall_samples", but those are of the CPU. */
	return str_equal(metric, WALL) &&
				   summary_find_metric(summary, SAMPLES) != NOT_FOUND
			   ? CLOCK_OF_SAMPLES
			   : CLOCK_OF_WALL;
}
