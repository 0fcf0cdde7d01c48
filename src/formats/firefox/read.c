/*
 * firefox/read.c
 *		Reads the Firefox Profiler's files: the raw form that Firefox writes,
 *		and the processed form that the viewer saves and samply writes.
 *
 * This file turns each thread's table of samples into the profile's.  Which
 * columns there are decides how a table is read, and not the file's version.
 */
#include "formats/firefox/clock.h"
#include "formats/reader.h"
#include "model/timeline.h"

#define BYTES STR("bytes")

/* Weights are read in millionths, which of milliseconds are nanoseconds. */
#define WEIGHT_PARTS 1000000

enum
{
	STACK,
	TIME,
	TIME_DELTA,
	WEIGHT,
	OLD_WEIGHT,
	CPU_DELTA
};

typedef struct FirefoxReader
{
	FirefoxDocument *doc;
	Profile *p;
	FirefoxStacks shared;

	/* By thread, whether its samples are ticks, so that gaps are wall time. */
	VECTOR(bool) ticks;
	int64 max_first_cpu;
	int64 allocations;
} FirefoxReader;

/* What a thread's weights are of. */
typedef struct WeightScale
{
	uint32 metric;
	int64 parts;	 /* in one unit of the metric */
	int64 remainder; /* of a unit, carried to the next weight */
	bool is_ticks;
} WeightScale;

static WeightScale
choose_scale(Profile *p, FirefoxPart samples)
{
	JsonCursor *c = firefox_open_part(samples);
	WeightScale scale = {.metric = NOT_FOUND};

	json_enter_object(c);
	while (json_next_key(c))
	{
		Str type;

		if (!json_key_is(c, "weightType") || json_peek(c) == TOKEN_NULL)
		{
			json_skip(c);
			continue;
		}
		type = json_read_string(c);
		if (str_equal(type, STR("tracing-ms")))
			scale = (WeightScale){profile_metric(p, WALL, NANOSECONDS), 1};
		else if (str_equal(type, BYTES))
			scale =
				(WeightScale){profile_metric(p, BYTES, BYTES), WEIGHT_PARTS};
		else if (!str_equal(type, SAMPLES))
			json_fail(c, "unknown type \"%s\"", str_for_message(type));
	}
	json_close(c);
	if (scale.metric == NOT_FOUND)
		scale = (WeightScale){profile_metric(p, SAMPLES, COUNT), WEIGHT_PARTS,
							  .is_ticks = true};
	return scale;
}

static int64
whole_weight(WeightScale *scale, int64 parts)
{
	int64 carried;

	if (parts == NO_CELL)
		parts = WEIGHT_PARTS;
	scale->remainder += parts % scale->parts;
	carried = scale->remainder / scale->parts;
	scale->remainder %= scale->parts;
	return parts / scale->parts + carried;
}

/*
 * A thread without an id, or with the id of an earlier one, is still kept
 * distinct, by its position.
 */
static uint32
add_thread(FirefoxReader *r, Thread thread, bool is_ticks)
{
	Profile *p = r->p;
	uint32 number = p->threads.count;
	StringId position = profile_name(p, str_of(psprintf("%u", number)));

	if (thread.id == NO_STRING)
		thread.id = position;
	if (profile_thread(p, thread.id, NO_STRING) != number)
	{
		thread.scope = position;
		profile_thread(p, thread.id, thread.scope);
	}
	p->threads.items[number] = thread;
	VECTOR_PUSH(r->ticks) = is_ticks;
	return number;
}

static int64
add_times(FirefoxPart samples, uint32 row, int64 time, int64 more)
{
	if (more == NO_CELL)
		part_fail(samples, "row %u has no time", row);
	if (pg_add_s64_overflow(time, more, &time) || !time_in_range(time))
		part_fail(samples, "the time of row %u is out of range", row);
	return time;
}

/*
 * How much later than the main process the thread's process started its clock.
 */
static int64
clock_offset(const FirefoxDocument *doc, const FirefoxThread *t)
{
	if (t->process->start == NO_TIME || doc->main.start == NO_TIME)
		return 0;
	return t->process->start - doc->main.start;
}

/* Each is the CPU time since the previous sample. */
static void
weigh_cpu(FirefoxReader *r, const FirefoxColumn *deltas, uint32 first_sample,
		  uint32 count)
{
	uint32 metric = NOT_FOUND;

	for (uint32 row = 0; row < count && r->doc->cpu_unit_ns > 0; row++)
	{
		int64 delta = cell_at(deltas, row);

		CHECK_FOR_INTERRUPTS();
		if (delta <= 0 ||
			(row == 0 && delta > r->max_first_cpu / r->doc->cpu_unit_ns))
			continue;
		if (metric == NOT_FOUND)
			metric = profile_metric(r->p, STR("cpu"), NANOSECONDS);
		if (pg_mul_s64_overflow(delta, r->doc->cpu_unit_ns, &delta))
			weight_overflow();
		profile_weigh_sample(r->p, first_sample + row, metric, delta);
	}
}

static void
add_samples(FirefoxReader *r, const FirefoxThread *t,
			const FirefoxColumn *columns, const FirefoxStacks *stacks)
{
	Profile *p = r->p;
	const FirefoxColumn *weights =
		&columns[columns[WEIGHT].is_present ? WEIGHT : OLD_WEIGHT];
	uint32 count = columns[STACK].cells.count;
	uint32 first_sample = p->samples.count;
	WeightScale scale = choose_scale(p, t->samples);
	Sample sample = {.thread = add_thread(r, t->thread, scale.is_ticks)};
	int64 zero = clock_offset(r->doc, t);
	int64 time = zero;

	if (weights->is_present && weights->cells.count != count)
		part_fail(t->samples, "there are %u stacks, but %u weights", count,
				  weights->cells.count);
	for (uint32 row = 0; row < count; row++)
	{
		uint32 stack = firefox_index_at(t->samples, &columns[STACK], row,
										stacks->stacks.count);

		if (columns[TIME].is_present)
			time =
				add_times(t->samples, row, zero, cell_at(&columns[TIME], row));
		else
			time = add_times(t->samples, row, time,
							 cell_at(&columns[TIME_DELTA], row));
		sample.offset = r->doc->times_are_bytes ? NO_TIME : time;
		sample.stack =
			stack < stacks->stacks.count ? stacks->stacks.items[stack] : ROOT;
		profile_weigh_sample(p, profile_add_sample(p, sample), scale.metric,
							 whole_weight(&scale, cell_at(weights, row)));
	}
	weigh_cpu(r, &columns[CPU_DELTA], first_sample, count);
}

static void
read_thread(FirefoxReader *r, const FirefoxThread *t)
{
	FirefoxColumn columns[] = {
		[STACK] = {"stack"},
		[TIME] = {"time", MILLISECOND_SCALE},
		[TIME_DELTA] = {"timeDeltas", MILLISECOND_SCALE},
		[WEIGHT] = {"weight", MILLISECOND_SCALE},
		[OLD_WEIGHT] = {"duration", MILLISECOND_SCALE},
		[CPU_DELTA] = {"threadCPUDelta"},
	};
	FirefoxStacks own = {0};

	if (t->samples.json.data == NULL)
		part_fail(*t, "the thread has no \"samples\"");
	firefox_read_table(t->samples, columns, lengthof(columns));
	firefox_require_column(t->samples, &columns[STACK]);
	if (columns[STACK].cells.count > 0)
	{
		firefox_read_stacks(r->p, &t->tables, &t->process->libraries,
							&r->shared, &own);
		add_samples(r, t, columns,
					t->tables.stacks.json.data ? &own : &r->shared);
	}
	firefox_free_stacks(&own);
	firefox_free_columns(columns, lengthof(columns));
}

static void
count_allocations(FirefoxReader *r, const FirefoxThread *t)
{
	for (size_t i = 0; i < lengthof(t->allocations); i++)
	{
		FirefoxColumn stacks = {"stack"};

		firefox_read_table(t->allocations[i], &stacks, 1);
		r->allocations += stacks.cells.count;
		firefox_free_columns(&stacks, 1);
	}
}

Profile *
read_firefox(Str text, Notice *notice)
{
	FirefoxDocument *doc = read_firefox_document(text);
	FirefoxReader r = {doc, doc->p,
					   .max_first_cpu = firefox_max_first_cpu(doc)};

	VECTOR_PUSH(r.ticks) = false; /* for NO_THREAD */
	firefox_read_stacks(r.p, &doc->shared, &doc->main.libraries, NULL,
						&r.shared);
	for (uint32 i = 0; i < doc->threads.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		read_thread(&r, &doc->threads.items[i]);
		count_allocations(&r, &doc->threads.items[i]);
	}
	if (r.p->metrics.count == 0)
		profile_metric(r.p, SAMPLES, COUNT);
	if (doc->times_are_bytes)
		r.p->detail = DETAIL_SAMPLES;
	else
		firefox_finish_timeline(doc, r.ticks.items);

	notice_add(notice, r.allocations, "passed over", "sample",
			   "of allocations");
	return r.p;
}
