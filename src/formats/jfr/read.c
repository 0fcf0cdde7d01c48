/*
 * jfr/read.c
 *		Reads Java Flight Recorder files, the JDK's and async-profiler's.
 *
 * Each event of a kind in event_kinds is a sample.  chunk.h finds their
 * fields by name, so it does not matter what others a producer adds.
 */
#include "formats/jfr/constants.h"
#include "formats/jfr/settings.h"
#include "formats/reader.h"
#include "json/object.h"
#include "model/summary.h"
#include "model/timeline.h"

#include "utils/memutils.h"

#include <math.h>

/* Real files take under a quarter of this; see JfrTally. */
#define WORK_PER_BYTE 32

/* How many kinds of event a notice names. */
#define MAX_NAMED_EVENTS 20

typedef struct EventKind
{
	const char *name;

	/* The metric that counts these events. */
	const char *count;

	/* The field that is an event's weight, and that metric. */
	const char *weight_field;
	const char *weight;
	const char *unit;

	const char *label_field;
} EventKind;

/*
 * The unit "nanoseconds" means that the field is in ticks of the chunk's clock.
 */
#define TIME(field, metric) field, metric, "nanoseconds"
#define BYTES(field, metric) field, metric, "bytes"

/* The first metric here that is not empty is the default. */
static const EventKind event_kinds[] = {
	{"jdk.ExecutionSample", "samples"},
	{"jdk.CPUTimeSample", "cpu_samples", TIME("samplingPeriod", "cpu")},
	{"jdk.NativeMethodSample", "native_samples"},
	{"profiler.WallClockSample", NULL, "samples", "wall_samples", "count",
	 "state"},
	{"jdk.ObjectAllocationInNewTLAB", "alloc_samples",
	 BYTES("tlabSize", "alloc_bytes"), "objectClass"},
	{"jdk.ObjectAllocationOutsideTLAB", "alloc_samples",
	 BYTES("allocationSize", "alloc_bytes"), "objectClass"},
	{"jdk.ObjectAllocationSample", "alloc_samples",
	 BYTES("weight", "alloc_bytes"), "objectClass"},
	{"profiler.LiveObject", "live_samples",
	 BYTES("allocationSize", "live_bytes"), "objectClass"},
	{"profiler.Malloc", "malloc_samples", BYTES("size", "malloc_bytes")},
	{"jdk.JavaMonitorEnter", "lock_samples", TIME("duration", "lock_time"),
	 "monitorClass"},
	{"jdk.ThreadPark", "park_samples", TIME("duration", "park_time"),
	 "parkedClass"},
	{"profiler.NativeLock", "native_lock_samples",
	 TIME("duration", "native_lock_time")},
};

#define EXECUTION_SAMPLE (&event_kinds[0])

/* The kind of a jdk.ExecutionSample for which is_wall_sample() is true. */
static const EventKind wall_execution_sample = {
	"jdk.ExecutionSample", "wall_samples", .label_field = "state"};

/* How to read the events of one of a chunk's types. */
typedef struct EventPlan
{
	const EventKind *kind; /* NULL to pass them over */
	uint32 count_metric;
	uint32 weight_metric;
	bool has_stacks;
	int64 passed_over;
} EventPlan;

typedef struct JfrReader
{
	Profile *p;
	JsonObject meta;
	JfrSettings settings;
	JfrTally tally;
	JfrConstants *constants;

	/* Events that have a stack but are no samples, counted by their names. */
	Dict passed_names;
	VECTOR(int64) passed_counts;

	JfrChunk *chunk;
	MemoryContext chunk_context;
	bool states_tell_clock; /* see tells_clock() */
} JfrReader;

/* Rounds as the JDK's own reader does. */
static int64
ticks_to_nanos(const JfrChunk *chunk, int64 ticks, Span place)
{
	double nanos = (double) ticks / ((double) chunk->ticks_per_second / 1e9);

	if (fabs(nanos) >= (double) MAX_TIME)
		span_fail(place, "a time is out of range");
	return (int64) nanos;
}

static int64
read_event_time(JfrReader *r, JfrValue event)
{
	uint64 ticks = jfr_integer_member(r->chunk, event, STR("startTime"));
	int64 time =
		r->chunk->start_nanos +
		ticks_to_nanos(r->chunk, (int64) (ticks - r->chunk->start_ticks),
					   event.in);

	/* With none before 1970, the difference of any two is in range too. */
	if (time < 0 || time > MAX_TIME)
		span_fail(event.in, "a time is out of range");
	return time;
}

static void
read_event(JfrReader *r, const EventPlan *plan, JfrValue event)
{
	const EventKind *kind = plan->kind;
	Sample sample = {.offset = read_event_time(r, event)};
	uint32 number;

	sample.thread = jfr_thread(r->constants, event);
	sample.stack = jfr_stack(r->constants, event);
	sample.labels = jfr_labels(r->constants, event, kind->label_field);
	sample.trace_id = jfr_trace_id(r->constants, event);
	number = profile_add_sample(r->p, sample);
	if (kind->count)
		profile_weigh_sample(r->p, number, plan->count_metric, 1);
	if (kind->weight)
	{
		JfrValue field =
			jfr_member(r->chunk, event, str_of(kind->weight_field));
		int64 weight = jfr_integer(field);

		if (field.type == NULL)
			span_fail(event.in, "event %s has no field \"%s\"", kind->name,
					  kind->weight_field);
		if (str_equal(str_of(kind->unit), NANOSECONDS))
			weight = ticks_to_nanos(r->chunk, weight, event.in);
		profile_weigh_sample(r->p, number, plan->weight_metric, weight);
	}
}

static const EventKind *
find_kind(Str name)
{
	for (int i = 0; i < lengthof(event_kinds); i++)
	{
		if (str_equal(name, str_of(event_kinds[i].name)))
			return &event_kinds[i];
	}
	return NULL;
}

static EventPlan
plan_event(Profile *p, const EventKind *kind)
{
	EventPlan plan = {kind};

	if (kind && kind->count)
		plan.count_metric = profile_metric(p, str_of(kind->count), COUNT);
	if (kind && kind->weight)
		plan.weight_metric =
			profile_metric(p, str_of(kind->weight), str_of(kind->unit));
	return plan;
}

/* Reads a member that no sample needs, without counting a missing constant. */
static JfrValue
peek(JfrReader *r, JfrValue event, Str name)
{
	int64 missing = r->tally.missing_constants;
	JfrValue value = jfr_member(r->chunk, event, name);

	r->tally.missing_constants = missing;
	return value;
}

/*
 * Before version 4, or with --nobatch, async-profiler writes the samples of its
 * wall clock as jdk.ExecutionSample too.  Those have their thread's true state,
 * and its CPU samples have STATE_DEFAULT.  But the JDK, and async-profiler
 * before version 3, mark CPU samples STATE_RUNNABLE.  So that state means the
 * wall clock only in a chunk of async-profiler's that has one of the others.
 */
static bool
tells_clock(JfrReader *r, JfrValue event)
{
	Str state = jfr_text(r->chunk, peek(r, event, STR("state")));

	return str_equal(state, STR("STATE_DEFAULT")) ||
		   str_equal(state, STR("STATE_SLEEPING"));
}

static bool
is_wall_sample(JfrReader *r, JfrValue event)
{
	Str state = r->states_tell_clock
					? jfr_text(r->chunk, peek(r, event, STR("state")))
					: NO_STR;

	return state.len > 0 && !str_equal(state, STR("STATE_DEFAULT"));
}

/* The JVM's arguments and environment are left out: they may hold secrets. */
static void
read_jvm_information(JfrReader *r, JfrValue event)
{
	json_object_add_string(&r->meta, STR("jvm_name"),
						   jfr_text_member(r->chunk, event, STR("jvmName")));
	json_object_add_string(&r->meta, STR("jvm_version"),
						   jfr_text_member(r->chunk, event, STR("jvmVersion")));
	json_object_add_integer(&r->meta, STR("pid"),
							jfr_integer_member(r->chunk, event, STR("pid")));
}

static void
read_setting(JfrReader *r, JfrValue event)
{
	int64 missing = r->tally.missing_constants;

	jfr_read_setting(&r->settings, r->chunk, event);
	r->tally.missing_constants = missing;
}

/*
 * Returns a plan for each type of which the chunk has events.  This first pass
 * over the events also reads the settings.
 */
static EventPlan *
plan_events(JfrReader *r)
{
	const JfrType *types = r->chunk->types.items;
	uint32 count = r->chunk->types.count;
	EventPlan *plans = new_array(EventPlan, count);
	bool *is_seen = new_array(bool, count);
	Span events = r->chunk->events;
	bool has_tlab_events = false;
	bool from_jdk = jfr_declares_type(r->chunk, STR("jdk.GarbageCollection"));
	JfrValue event;

	r->states_tell_clock = false;
	while (jfr_next_event(r->chunk, &events, &event))
	{
		EventPlan *plan = &plans[event.type - types];
		Str name = event.type->name;

		if (!from_jdk && !r->states_tell_clock &&
			str_equal(name, str_of(EXECUTION_SAMPLE->name)))
			r->states_tell_clock = tells_clock(r, event);
		if (str_equal(name, STR("jdk.ActiveSetting")))
			read_setting(r, event);
		if (is_seen[event.type - types])
			continue;
		is_seen[event.type - types] = true;
		*plan = plan_event(r->p, find_kind(name));
		plan->has_stacks =
			jfr_scalar_field(event.type, STR("stackTrace")) != NULL;
		has_tlab_events |=
			str_equal(name, STR("jdk.ObjectAllocationInNewTLAB"));
		if (str_equal(name, STR("jdk.JVMInformation")))
			read_jvm_information(r, event);
	}

	if (!from_jdk && str_equal(r->settings.values[SETTING_EVENT], WALL) &&
		!r->settings.varies[SETTING_EVENT])
		r->states_tell_clock = true;

	/* These are drawn from the TLAB events, so both would count bytes twice. */
	for (uint32 i = 0; i < count && has_tlab_events; i++)
	{
		if (str_equal(types[i].name, STR("jdk.ObjectAllocationSample")))
			plans[i].kind = NULL;
	}
	pfree(is_seen);
	return plans;
}

static void
count_passed_over(JfrReader *r, Str name, int64 count)
{
	uint32 number = dict_add(&r->passed_names, name.data, name.len);

	if (number == r->passed_counts.count)
		VECTOR_PUSH(r->passed_counts) = 0;
	r->passed_counts.items[number] += count;
}

static void
read_events(JfrReader *r)
{
	const JfrType *types = r->chunk->types.items;
	EventPlan *plans = plan_events(r);
	EventPlan wall_plan = {0};
	Span events = r->chunk->events;
	JfrValue event;

	while (jfr_next_event(r->chunk, &events, &event))
	{
		EventPlan *plan = &plans[event.type - types];

		if (plan->kind == EXECUTION_SAMPLE && is_wall_sample(r, event))
		{
			if (wall_plan.kind == NULL)
				wall_plan = plan_event(r->p, &wall_execution_sample);
			plan = &wall_plan;
		}
		if (plan->kind)
			read_event(r, plan, event);
		else if (plan->has_stacks && peek(r, event, STR("stackTrace")).type)
			plan->passed_over++;
	}
	for (uint32 i = 0; i < r->chunk->types.count; i++)
	{
		if (plans[i].passed_over > 0)
			count_passed_over(r, types[i].name, plans[i].passed_over);
	}
	pfree(plans);
}

/* Returns whether the chunk was still in progress. */
static bool
read_chunk(JfrReader *r, Span *in)
{
	MemoryContext outer = MemoryContextSwitchTo(r->chunk_context);
	JfrChunk *chunk = jfr_open_chunk(in, &r->tally);
	Extent extent = {chunk->start_nanos, 0, chunk->duration_nanos};
	bool in_progress = chunk->in_progress;

	MemoryContextSwitchTo(outer);
	if (extent.start < 0 || extent.duration < 0 ||
		extent.start > MAX_TIME - extent.duration)
		span_fail(chunk->whole, "the chunk's time is out of range");
	extent.end = extent.start + extent.duration;
	extent_add(&r->p->extent, extent);

	r->chunk = chunk;
	jfr_enter_chunk(r->constants, chunk);
	read_events(r);
	MemoryContextReset(r->chunk_context);
	return in_progress;
}

static void
choose_default_metric(Profile *p)
{
	for (int i = 0; i < lengthof(event_kinds); i++)
	{
		const EventKind *kind = &event_kinds[i];
		uint32 metric = profile_find_metric(
			p, str_of(kind->weight ? kind->weight : kind->count));

		if (metric != NOT_FOUND && p->metrics.items[metric].magnitude > 0)
		{
			p->default_metric = metric;
			return;
		}
	}
}

static int
most_passed_first(uint32 a, uint32 b, const void *arg)
{
	const int64 *counts = arg;

	DECIDE_BY(COMPARE(counts[b], counts[a]));
	return COMPARE(a, b);
}

static void
notice_passed_events(const JfrReader *r, Notice *notice)
{
	const int64 *counts = r->passed_counts.items;
	uint32 *order =
		sorted_ids(r->passed_counts.count, most_passed_first, counts);
	StringInfoData list;
	int64 total = 0;

	initStringInfo(&list);
	for (uint32 i = 0; i < r->passed_counts.count; i++)
	{
		total += counts[order[i]];
		if (i < MAX_NAMED_EVENTS)
			appendStringInfo(
				&list, "%s%lld %s", i > 0 ? ", " : "",
				(long long) counts[order[i]],
				str_for_message(r->passed_names.keys.items[order[i]]));
		else if (i == MAX_NAMED_EVENTS)
			appendStringInfoString(&list, ", ...");
	}
	notice_add(notice, total, "passed over", "event",
			   psprintf("with a stack (%s)", list.data));
}

Profile *
read_jfr(Str data, Notice *notice)
{
	BinaryFile file = {format_name(FORMAT_JFR), data};
	Span in = span_of(&file);
	JfrReader r = {.p = profile_create(FORMAT_JFR, DETAIL_TIMELINE),
				   .tally.work_limit =
					   MAX_ITEMS + (uint64) data.len * WORK_PER_BYTE};
	bool in_progress = false;
	int64 chunks = 0;
	int64 unfinished = 0;

	r.chunk_context = AllocSetContextCreate(CurrentMemoryContext, "JFR chunk",
											ALLOCSET_DEFAULT_SIZES);
	r.constants = jfr_constants(r.p, r.chunk_context);
	profile_metric(r.p, SAMPLES, COUNT);
	while (span_left(in) > 0)
	{
		if (jfr_skip_unfinished(&in, in_progress))
			unfinished++;
		else
		{
			in_progress = read_chunk(&r, &in);
			chunks++;
		}
	}
	if (chunks == 0)
	{
		/* Nothing is usable, so raise the first chunk's error. */
		in = span_of(&file);
		read_chunk(&r, &in);
	}
	MemoryContextDelete(r.chunk_context);

	timeline_shift(r.p, r.p->extent.start);
	choose_default_metric(r.p);
	json_object_add_integer(&r.meta, STR("chunks"), chunks);
	if (r.tally.missing_constants > 0)
		json_object_add_integer(&r.meta, STR("missing_constants"),
								r.tally.missing_constants);
	jfr_add_settings(&r.settings, &r.meta);
	r.p->meta = profile_object(r.p, &r.meta);

	notice_add(notice, unfinished, "passed over", "unfinished chunk", "");
	notice_passed_events(&r, notice);
	notice_add(notice, r.tally.missing_constants, "found no constant for",
			   "reference", "");
	notice_add_repaired_strings(notice, r.tally.repaired_strings);
	return r.p;
}

bool
looks_like_jfr(Str data)
{
	return str_starts_with(data, JFR_MAGIC);
}
