/*
 * jfr/read.c
 *		Reads Java Flight Recorder files, the JDK's and async-profiler's.
 *
 * Each event of a kind in event_kinds is a sample.  chunk.h finds their
 * fields by name, so it does not matter what others a producer adds.
 */
#include "formats/jfr/chunk.h"
#include "formats/reader.h"
#include "json/object.h"
#include "model/concat.h"
#include "model/summary.h"
#include "model/timeline.h"

#include "utils/memutils.h"

#include <math.h>

/* Real files take under a quarter of this; see JfrTally. */
#define WORK_PER_BYTE 32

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

/* Its unit says that a field is in ticks of the chunk's clock. */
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

/* How to read the events of one of a chunk's types. */
typedef struct EventPlan
{
	const EventKind *kind; /* NULL to pass them over */
	uint32 count_metric;
	uint32 weight_metric;
} EventPlan;

typedef struct JfrReader JfrReader;

/* Makes something of the profile's out of a value, and returns its number. */
typedef uint32 (*Converter)(JfrReader *r, JfrValue value);

/* What a Converter has made of each constant, by its offset in the file. */
typedef struct Memo
{
	Converter convert;
	IdMap results;
} Memo;

struct JfrReader
{
	Profile *p;
	JsonObject meta;
	JsonObject labels;
	StringInfoData name;
	VECTOR(uint32) frames; /* of the stack being read */

	JfrChunk *chunk;
	MemoryContext chunk_context;
	Memo stacks;
	Memo methods;
	Memo threads;
	Memo label_values;
};

#define member(r, record, name) jfr_member((r)->chunk, record, STR(name))
#define text_member(r, record, name)                                           \
	jfr_text((r)->chunk, member(r, record, name))
#define integer_member(r, record, name) jfr_integer(member(r, record, name))

static uint32
convert_once(JfrReader *r, Memo *memo, JfrValue value)
{
	uint32 offset = value.type ? span_offset(value.in) : 0;
	uint32 result = idmap_find(&memo->results, offset);

	if (result == NOT_FOUND)
	{
		MemoryContext outer;

		result = memo->convert(r, value);
		outer = MemoryContextSwitchTo(r->chunk_context);
		*idmap_slot(&memo->results, offset) = result;
		MemoryContextSwitchTo(outer);
	}
	return result;
}

/* Leaves a class's name in r->name, with dots as Java spells it. */
static void
read_class_name(JfrReader *r, JfrValue class)
{
	resetStringInfo(&r->name);
	append_str(&r->name, text_member(r, class, "name"));
	for (char *c = r->name.data; (c = strchr(c, '/')) != NULL;)
		*c = '.';
}

/* A generated class may have more dots, after the "$" or "+" of its suffix. */
static Str
package_of(const char *class_name)
{
	size_t len = strcspn(class_name, "$+");

	while (len > 0 && class_name[len] != '.')
		len--;
	return (Str){class_name, len};
}

/* Gives a frame without a line. */
static uint32
convert_method(JfrReader *r, JfrValue method)
{
	JfrValue class = member(r, method, "type");
	Frame frame = {0};

	/*
	 * async-profiler writes native code as a method of its library, with a
	 * return type that no Java method has.
	 */
	if (str_ends_with(text_member(r, method, "descriptor"), STR(")L;")))
	{
		frame.module = profile_name(r->p, text_member(r, class, "name"));
		frame.name = profile_name(r->p, text_member(r, method, "name"));
		return profile_frame(r->p, frame);
	}
	read_class_name(r, class);
	frame.module = profile_name(r->p, package_of(r->name.data));
	if (r->name.len > 0)
		appendStringInfoChar(&r->name, '.');
	append_str(&r->name, text_member(r, method, "name"));
	frame.name = profile_name(r->p, str_of_buffer(&r->name));
	return profile_frame(r->p, frame);
}

static uint32
convert_stack(JfrReader *r, JfrValue trace)
{
	JfrArray array = jfr_array(r->chunk, trace, STR("frames"));
	uint32 stack = ROOT;
	JfrValue element;

	check_limit(array.left, MAX_STACK_DEPTH, "stack depth");
	while (jfr_next_element(r->chunk, &array, &element))
	{
		uint32 method =
			convert_once(r, &r->methods, member(r, element, "method"));
		Frame frame = *frame_at(r->p, method);
		int64 line = integer_member(r, element, "lineNumber");

		frame.line = line > 0 && line <= PG_INT32_MAX ? (int32) line : 0;
		VECTOR_PUSH(r->frames) = profile_frame(r->p, frame);
	}
	while (r->frames.count > 0)
		stack = profile_call(r->p, stack, r->frames.items[--r->frames.count]);
	return stack;
}

static uint32
convert_thread(JfrReader *r, JfrValue value)
{
	int64 os_id = integer_member(r, value, "osThreadId");
	Thread *thread;
	uint32 number;

	if (value.type == NULL)
		return NO_THREAD;

	/* A virtual thread has only Java's id, which Java too writes after "#". */
	resetStringInfo(&r->name);
	if (os_id > 0)
		appendStringInfo(&r->name, "%lld", (long long) os_id);
	else
		appendStringInfo(&r->name, "#%lld",
						 (long long) integer_member(r, value, "javaThreadId"));
	number = profile_thread(r->p, profile_name(r->p, str_of_buffer(&r->name)),
							NO_STRING);

	thread = &r->p->threads.items[number];
	if (thread->name == NO_STRING)
		thread->name = profile_name(r->p, text_member(r, value, "javaName"));
	if (thread->name == NO_STRING)
		thread->name = profile_name(r->p, text_member(r, value, "osName"));
	return number;
}

/* The value is a class, or a thread's state. */
static uint32
convert_label(JfrReader *r, JfrValue value)
{
	if (value.type == NULL)
		return NO_STRING;
	if (str_equal(value.type->name, STR("java.lang.Class")))
	{
		read_class_name(r, value);
		json_object_add_string(&r->labels, STR("class"),
							   str_of_buffer(&r->name));
	}
	else
		json_object_add_string(&r->labels, STR("state"),
							   jfr_text(r->chunk, value));
	return profile_object(r->p, &r->labels);
}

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
	uint64 ticks = integer_member(r, event, "startTime");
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
	JfrValue thread = member(r, event, "sampledThread");
	Sample sample = {.offset = read_event_time(r, event)};
	uint32 number;

	if (thread.type == NULL)
		thread = member(r, event, "eventThread");
	sample.thread = convert_once(r, &r->threads, thread);
	sample.stack = convert_once(r, &r->stacks, member(r, event, "stackTrace"));
	if (kind->label_field)
		sample.labels = convert_once(
			r, &r->label_values,
			jfr_member(r->chunk, event, str_of(kind->label_field)));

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

static EventPlan
plan_event(Profile *p, Str name)
{
	EventPlan plan = {0};

	for (int i = 0; i < lengthof(event_kinds); i++)
	{
		if (str_equal(name, str_of(event_kinds[i].name)))
			plan.kind = &event_kinds[i];
	}
	if (plan.kind && plan.kind->count)
		plan.count_metric = profile_metric(p, str_of(plan.kind->count), COUNT);
	if (plan.kind && plan.kind->weight)
		plan.weight_metric = profile_metric(p, str_of(plan.kind->weight),
											str_of(plan.kind->unit));
	return plan;
}

/* The JVM's arguments and environment are left out: they may hold secrets. */
static void
read_jvm_information(JfrReader *r, JfrValue event)
{
	json_object_add_string(&r->meta, STR("jvm_name"),
						   text_member(r, event, "jvmName"));
	json_object_add_string(&r->meta, STR("jvm_version"),
						   text_member(r, event, "jvmVersion"));
	json_object_add_integer(&r->meta, STR("pid"),
							integer_member(r, event, "pid"));
}

/* By type, for those that the chunk has events of. */
static EventPlan *
plan_events(JfrReader *r)
{
	const JfrType *types = r->chunk->types.items;
	uint32 count = r->chunk->types.count;
	EventPlan *plans = new_array(EventPlan, count);
	bool *is_seen = new_array(bool, count);
	Span events = r->chunk->events;
	bool has_tlab_events = false;
	JfrValue event;

	while (jfr_next_event(r->chunk, &events, &event))
	{
		Str name = event.type->name;

		if (is_seen[event.type - types])
			continue;
		is_seen[event.type - types] = true;
		plans[event.type - types] = plan_event(r->p, name);
		has_tlab_events |=
			str_equal(name, STR("jdk.ObjectAllocationInNewTLAB"));
		if (str_equal(name, STR("jdk.JVMInformation")))
			read_jvm_information(r, event);
	}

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
read_chunk(JfrReader *r, Span *in, JfrTally *tally)
{
	MemoryContext outer = MemoryContextSwitchTo(r->chunk_context);
	JfrChunk *chunk = jfr_open_chunk(in, tally);
	Extent extent = {chunk->start_nanos, 0, chunk->duration_nanos};
	Span events = chunk->events;
	EventPlan *plans;
	JfrValue event;

	MemoryContextSwitchTo(outer);
	if (extent.start < 0 || extent.duration < 0 ||
		extent.start > MAX_TIME - extent.duration)
		span_fail(chunk->whole, "the chunk's time is out of range");
	extent.end = extent.start + extent.duration;
	extent_add(&r->p->extent, extent);

	r->chunk = chunk;
	r->stacks = (Memo){convert_stack};
	r->methods = (Memo){convert_method};
	r->threads = (Memo){convert_thread};
	r->label_values = (Memo){convert_label};
	plans = plan_events(r);
	while (jfr_next_event(chunk, &events, &event))
	{
		const EventPlan *plan = &plans[event.type - chunk->types.items];

		if (plan->kind)
			read_event(r, plan, event);
	}
	pfree(plans);
	MemoryContextReset(r->chunk_context);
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

Profile *
read_jfr(Str data)
{
	BinaryFile file = {format_name(FORMAT_JFR), data};
	Span in = span_of(&file);
	JfrTally tally = {.work_limit =
						  MAX_ITEMS + (uint64) data.len * WORK_PER_BYTE};
	JfrReader r = {.p = profile_create(FORMAT_JFR, DETAIL_TIMELINE)};
	int64 chunks = 0;

	r.chunk_context = AllocSetContextCreate(CurrentMemoryContext, "JFR chunk",
											ALLOCSET_DEFAULT_SIZES);
	initStringInfo(&r.name);
	profile_metric(r.p, SAMPLES, COUNT);
	do
	{
		read_chunk(&r, &in, &tally);
		chunks++;
	} while (span_left(in) > 0);
	MemoryContextDelete(r.chunk_context);

	timeline_shift(r.p, r.p->extent.start);
	choose_default_metric(r.p);
	json_object_add_integer(&r.meta, STR("chunks"), chunks);
	if (tally.missing_constants > 0)
		json_object_add_integer(&r.meta, STR("missing_constants"),
								tally.missing_constants);
	r.p->meta = profile_object(r.p, &r.meta);
	return r.p;
}

bool
looks_like_jfr(Str data)
{
	return str_starts_with(data, JFR_MAGIC);
}
