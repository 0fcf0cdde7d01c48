/*
 * perf/events.c
 *		Makes metrics of the events that perf recorded.
 *
 * Each event is a metric.  On a CPU with several kinds of core, perf opens what
 * was asked for once for each kind, as cpu_core/cycles/ and cpu_atom/cycles/.
 * Those are parts of one measurement, so their sum is a metric too.
 */
#include "formats/perf/events.h"

#include "formats/fields.h"
#include "formats/perf/event_name.h"
#include "model/timeline.h"

typedef struct PerfEvent
{
	Str text; /* as printed */
	Str name; /* without modifiers */
	PerfCoreEvent core;
	bool has_periods;
	uint32 records;
	uint32 metric;

	/* The metric of its whole measurement: the sum, or else its own. */
	uint32 whole;
} PerfEvent;

typedef struct PerfRecord
{
	uint32 event;
	int64 period;
} PerfRecord;

void
perf_note_record(PerfEvents *events, Str text, int64 period)
{
	uint32 number = dict_add(&events->texts, text.data, text.len);

	if (number == events->list.count)
	{
		check_limit(number + 1, MAX_METRICS, "number of metrics");
		text = events->texts.keys.items[number];
		VECTOR_PUSH(events->list) =
			(PerfEvent){.text = text,
						.name = perf_event_name(text),
						.core = perf_split_core_event(text),
						.has_periods = period != NO_PERIOD};
	}
	events->list.items[number].records++;
	VECTOR_PUSH(events->records) =
		(PerfRecord){number, period == NO_PERIOD ? 1 : period};
}

/* Events that differ only in modifiers keep them, so as to stay apart. */
static Str
metric_name(const PerfEvents *events, const PerfEvent *event)
{
	if (event->text.len == 0 || str_equal(event->text, SAMPLES))
		return event->has_periods ? STR("period") : SAMPLES;
	for (uint32 i = 0; i < events->list.count; i++)
	{
		const PerfEvent *other = &events->list.items[i];

		if (other != event && str_equal(other->name, event->name))
			return event->text;
	}
	return str_equal(event->name, SAMPLES) ? event->text : event->name;
}

static Str
metric_unit(const PerfEvent *event)
{
	bool is_clock = str_equal(event->name, STR("cpu-clock")) ||
					str_equal(event->name, STR("task-clock"));

	return is_clock && event->has_periods ? NANOSECONDS : COUNT;
}

static bool
measure_the_same(const PerfCoreEvent *a, const PerfCoreEvent *b)
{
	return str_equal(a->name, b->name) &&
		   strcmp(a->modifiers, b->modifiers) == 0;
}

/* A sum keeps its modifiers if another differs only in those. */
static Str
sum_name(const PerfEvents *events, const PerfCoreEvent *core, const Profile *p)
{
	Str name = core->name;
	bool is_shared = false;

	for (uint32 i = 0; i < events->list.count; i++)
	{
		const PerfCoreEvent *other = &events->list.items[i].core;

		is_shared |=
			str_equal(other->name, name) && !measure_the_same(other, core);
	}
	if (is_shared && core->modifiers[0] != '\0')
		name = str_of(
			psprintf("%.*s:%s", (int) name.len, name.data, core->modifiers));
	return unused_metric_name(p, name);
}

/*
 * The sum that an earlier event has begun and this one belongs to, or
 * NOT_FOUND.  Two events on one kind of core would count its work twice.
 */
static uint32
find_sum(const PerfEvents *events, const PerfEvent *event)
{
	bool has_this_kind[MAX_METRICS] = {0};
	const PerfEvent *other;

	for (other = events->list.items; other < event; other++)
		has_this_kind[other->whole] |=
			str_equal(other->core.pmu, event->core.pmu);
	for (other = events->list.items; other < event; other++)
	{
		if (measure_the_same(&other->core, &event->core) &&
			!has_this_kind[other->whole])
			return other->whole;
	}
	return NOT_FOUND;
}

/*
 * A sum is made even if it has only one part, so that a run that stayed on one
 * kind of core can be merged with runs that did not.
 */
static void
add_sums(PerfEvents *events, Profile *p)
{
	for (uint32 i = 0; i < events->list.count; i++)
	{
		PerfEvent *event = &events->list.items[i];

		CHECK_FOR_INTERRUPTS();
		if (event->core.pmu.len == 0)
			continue;
		event->whole = find_sum(events, event);
		if (event->whole == NOT_FOUND)
			event->whole =
				profile_metric(p, sum_name(events, &event->core, p), COUNT);
	}
}

/* That of the measurement with the most records, the first on a tie. */
static uint32
busiest_metric(const PerfEvents *events)
{
	const PerfEvent *list = events->list.items;
	uint32 records[MAX_METRICS] = {0};
	uint32 best = list[0].whole;

	for (uint32 i = 0; i < events->list.count; i++)
		records[list[i].whole] += list[i].records;
	for (uint32 i = 0; i < events->list.count; i++)
	{
		if (records[list[i].whole] > records[best])
			best = list[i].whole;
	}
	return best;
}

void
perf_weigh_records(PerfEvents *events, Profile *p)
{
	uint32 samples = profile_metric(p, SAMPLES, COUNT);

	for (uint32 i = 0; i < events->list.count; i++)
	{
		PerfEvent *event = &events->list.items[i];

		CHECK_FOR_INTERRUPTS();
		event->metric = event->whole =
			profile_metric(p, metric_name(events, event), metric_unit(event));
	}
	add_sums(events, p);
	p->default_metric =
		events->list.count > 0 ? busiest_metric(events) : samples;

	for (uint32 i = 0; i < events->records.count; i++)
	{
		PerfRecord record = events->records.items[i];
		const PerfEvent *event = &events->list.items[record.event];

		CHECK_FOR_INTERRUPTS();
		if (event->metric != samples)
			profile_weigh_sample(p, i, event->metric, record.period);
		if (event->whole != event->metric)
			profile_weigh_sample(p, i, event->whole, record.period);
		if (event->whole == p->default_metric)
			profile_weigh_sample(p, i, samples, 1);
	}
}
