/*
 * samples.c
 *		The section that holds threads, samples and trace links.
 *
 * Samples are sorted by thread and time, and stored one column after another.
 * Nearly every value is stored as its difference from a prediction, so most
 * columns are runs of zeros.  The differences may wrap around, so they are
 * computed as unsigned numbers.
 */
#include "storage/sections.h"

#include "base/rounding.h"
#include "model/timeline.h"

/* How a metric's sample weights are guessed.  These numbers are stored. */
typedef enum Guess
{
	GUESS_PREVIOUS = 0, /* the previous sample's weight */
	GUESS_GAP = 1,		/* the time to the thread's next sample */
	GUESS_REST = 2		/* the stack's weight less its earlier samples' */
} Guess;

#define GUESS_COUNT (GUESS_REST + 1)

typedef struct Guesser
{
	Guess guess;
	const int64 *gaps; /* by sample */
	int64 *rest;	   /* by stored stack */
	int64 previous;
} Guesser;

static inline uint64
guess_weight(const Guesser *g, uint32 sample, uint32 stack)
{
	return g->guess == GUESS_PREVIOUS ? g->previous
		   : g->guess == GUESS_GAP	  ? g->gaps[sample]
									  : g->rest[stack];
}

static inline void
learn_weight(Guesser *g, uint32 stack, int64 weight)
{
	g->previous = weight;
	g->rest[stack] = (int64) ((uint64) g->rest[stack] - (uint64) weight);
}

static inline StringId *
string_column(Sample *sample, size_t offset)
{
	return (StringId *) ((char *) sample + offset);
}

typedef struct SampleEncoder
{
	StringInfo out;
	const Profile *p;
	const CanonicalOrder *order;
	WrittenStrings written;
} SampleEncoder;

static inline Sample *
nth_sample(const SampleEncoder *e, uint32 position)
{
	return &e->p->samples.items[e->order->samples[position]];
}

static void
put_string(SampleEncoder *e, StringId id)
{
	put_recurring(e->out, &e->written, e->p, id, string_at(e->p, id).len);
}

/* The largest step that divides all offsets: many clocks count microseconds. */
static int64
time_step(const Profile *p)
{
	int64 step = 0;

	for (uint32 i = 0; i < p->samples.count && step != 1; i++)
	{
		if (p->samples.items[i].offset != NO_TIME)
			step = greatest_common_divisor(p->samples.items[i].offset, step);
	}
	return Max(step, 1);
}

static void
check_offset(const Profile *p, int64 offset)
{
	if (!offset_in_range(p, offset))
		time_out_of_range();
}

/* One thread's samples.  Those without a time sort first. */
static uint32
put_times(SampleEncoder *e, uint32 thread, uint32 from, int64 step)
{
	uint32 timed = from;
	uint32 to = from;

	for (; to < e->p->samples.count && nth_sample(e, to)->thread == thread;
		 to++)
		timed += nth_sample(e, to)->offset == NO_TIME;
	put_uint(e->out, timed - from);
	put_uint(e->out, to - timed);
	for (uint32 i = timed; i < to; i++)
	{
		int64 offset = nth_sample(e, i)->offset;

		CHECK_FOR_INTERRUPTS();
		check_offset(e->p, offset);
		if (i == timed)
			put_time(e->out, offset);
		else
			put_uint(e->out, (offset - nth_sample(e, i - 1)->offset) / step);
	}
	return to;
}

static void
put_threads(SampleEncoder *e)
{
	int64 step = time_step(e->p);
	uint32 done = 0;

	put_uint(e->out, e->order->threads.count - 1);
	for (uint32 t = 1; t < e->order->threads.count; t++)
	{
		const Thread *thread = &e->p->threads.items[e->order->threads.ids[t]];

		CHECK_FOR_INTERRUPTS();
		put_string(e, thread->id);
		put_string(e, thread->scope);
		put_string(e, thread->name);
		put_string(e, thread->attributes);
	}
	put_uint(e->out, step);
	for (uint32 t = 0; t < e->order->threads.count; t++)
		done = put_times(e, e->order->threads.ids[t], done, step);
}

/*
 * In a timeline the same stacks recur, so each is written as its number, or as
 * 0 if it repeats the previous one.  Other samples are sorted by stack, so the
 * differences are small.
 */
static void
put_stack_column(SampleEncoder *e)
{
	uint32 previous = 0;

	for (uint32 i = 0; i < e->p->samples.count; i++)
	{
		uint32 stack = e->order->stacks.ranks[nth_sample(e, i)->stack];

		CHECK_FOR_INTERRUPTS();
		if (e->p->detail == DETAIL_TIMELINE)
			put_uint(e->out, stack == previous ? 0 : stack + 1);
		else
			put_int(e->out, (int64) stack - previous);
		previous = stack;
	}
}

/* Run-length coding: each run is its length less one, then its string. */
static void
put_string_column(SampleEncoder *e, size_t column)
{
	uint32 count = e->p->samples.count;

	for (uint32 from = 0, to = 1; from < count; from = to++)
	{
		StringId id = *string_column(nth_sample(e, from), column);

		CHECK_FOR_INTERRUPTS();
		while (to < count && *string_column(nth_sample(e, to), column) == id)
			to++;
		put_uint(e->out, to - from - 1);
		put_string(e, id);
	}
}

/*
 * Counts the weights that the guesser gets wrong, stopping at the bound.  If
 * out is not NULL, it also writes the column.
 */
static pg_attribute_always_inline uint32
code_weights(const SampleEncoder *e, const Metric *metric, Guesser g,
			 uint32 bound, StringInfo out)
{
	const Ordered *stacks = &e->order->stacks;
	uint32 misses = 0;

	for (uint32 i = 0; i < stacks->count; i++)
		g.rest[i] = metric->stack_weights[stacks->ids[i]];
	for (uint32 i = 0; i < e->p->samples.count && misses < bound; i++)
	{
		uint32 sample = e->order->samples[i];
		uint32 stack = stacks->ranks[nth_sample(e, i)->stack];
		int64 weight = metric->sample_weights[sample];
		uint64 error = (uint64) weight - guess_weight(&g, sample, stack);

		CHECK_FOR_INTERRUPTS();
		misses += error != 0;
		if (out)
			put_int(out, (int64) error);
		learn_weight(&g, stack, weight);
	}
	return misses;
}

static void
put_weight_columns(SampleEncoder *e)
{
	Guesser g = {.gaps = timeline_gaps(e->p, e->order->samples),
				 .rest = new_array(int64, e->order->stacks.count)};

	for (uint32 m = 0; m < e->order->metrics.count; m++)
	{
		const Metric *metric = &e->p->metrics.items[e->order->metrics.ids[m]];
		uint32 fewest = PG_UINT32_MAX;
		Guess best = GUESS_PREVIOUS;

		/*
		 * Stop at one miss, since even for constant weights GUESS_PREVIOUS
		 * misses the first.
		 */
		for (g.guess = 0; g.guess < GUESS_COUNT && fewest > 1; g.guess++)
		{
			uint32 misses = code_weights(e, metric, g, fewest, NULL);

			if (misses < fewest)
			{
				fewest = misses;
				best = g.guess;
			}
		}
		g.guess = best;
		put_uint(e->out, best);
		code_weights(e, metric, g, PG_UINT32_MAX, e->out);
	}
}

static void
put_links(SampleEncoder *e)
{
	put_uint(e->out, e->p->links.count);
	for (uint32 i = 0; i < e->p->links.count; i++)
	{
		const TraceLink *link = &e->p->links.items[e->order->links[i]];

		CHECK_FOR_INTERRUPTS();
		put_string(e, link->trace_id);
		put_uint(e->out, e->order->threads.ranks[link->thread]);
		put_uint(e->out, e->order->nodes.ranks[link->stack]);
		put_string(e, link->event);
		put_time(e->out, link->offset);
		put_time(e->out, link->duration);
	}
}

void
put_samples(StringInfo out, const CanonicalOrder *order)
{
	SampleEncoder e = {out, order->profile, order};

	put_threads(&e);
	put_stack_column(&e);
	put_string_column(&e, offsetof(Sample, trace_id));
	put_string_column(&e, offsetof(Sample, labels));
	put_weight_columns(&e);
	put_links(&e);
}

typedef struct SampleDecoder
{
	ByteReader in;
	Profile *p;
	const Stored *stored;
	StoredStacks *stacks;
	uint32 *stack_of; /* the stored stack, by sample */
	EarlierStrings earlier;
} SampleDecoder;

static StringId
get_string(SampleDecoder *d, bool is_name)
{
	return get_recurring(&d->in, &d->earlier, d->p, is_name);
}

static void
get_times(SampleDecoder *d, uint32 thread, uint64 step)
{
	ByteReader in = d->in; /* a copy stays in registers */
	uint32 left = d->stored->samples - d->p->samples.count;
	uint32 untimed = get_below(&in, left + 1, "count of samples");
	uint32 timed = get_below(&in, left - untimed + 1, "count of samples");
	Sample *samples = d->p->samples.items;
	uint32 count = d->p->samples.count;
	int64 offset = NO_TIME;

	for (uint32 i = 0; i < untimed + timed; i++)
	{
		uint64 gap;

		CHECK_FOR_INTERRUPTS();
		if (i > untimed)
		{
			corrupt_unless(!pg_mul_u64_overflow(get_uint(&in), step, &gap) &&
							   gap <= (uint64) (MAX_TIME - offset),
						   "time");
			offset += (int64) gap;
		}
		else if (i == untimed)
		{
			d->in = in;
			offset = get_time(&d->in);
			in = d->in;
			corrupt_unless(offset != NO_TIME, "time");
			check_offset(d->p, offset);
		}
		samples[count++] = (Sample){.offset = offset, .thread = thread};
	}

	/* Offsets ascend, so the first and the last bound the others. */
	check_offset(d->p, offset);
	d->p->samples.count = count;
	d->in = in;
}

static void
get_threads(SampleDecoder *d)
{
	uint32 count = get_below(&d->in, MAX_ITEMS + 1, "count of threads");
	uint64 step;

	for (uint32 t = 1; t <= count; t++)
	{
		StringId id = get_string(d, true);
		StringId scope = get_string(d, true);

		CHECK_FOR_INTERRUPTS();
		corrupt_unless(id != NO_STRING && profile_thread(d->p, id, scope) == t,
					   "thread");
		d->p->threads.items[t].name = get_string(d, true);
		d->p->threads.items[t].attributes = get_string(d, false);
	}
	step = get_uint(&d->in);
	for (uint32 t = 0; t <= count; t++)
		get_times(d, t, step);
	corrupt_unless(d->p->samples.count == d->stored->samples,
				   "count of samples");
}

static void
get_stack_column(SampleDecoder *d)
{
	uint64 stack = 0;

	for (uint32 i = 0; i < d->p->samples.count; i++)
	{
		uint64 code = get_uint(&d->in);

		CHECK_FOR_INTERRUPTS();
		if (d->p->detail != DETAIL_TIMELINE)
			stack += (uint64) unzigzag(code);
		else if (code != 0)
			stack = code - 1;
		corrupt_unless(stack < d->stored->stacks, "stack of a sample");
		d->stack_of[i] = (uint32) stack;
		d->p->samples.items[i].stack = d->stacks->stacks[stack];
	}
}

static void
get_string_column(SampleDecoder *d, size_t column, bool is_name)
{
	uint32 count = d->p->samples.count;

	for (uint32 i = 0; i < count;)
	{
		uint32 to = i + 1 + get_below(&d->in, count - i, "run of samples");
		StringId id = get_string(d, is_name);

		CHECK_FOR_INTERRUPTS();
		while (i < to)
			*string_column(&d->p->samples.items[i++], column) = id;
	}
}

static void
get_weight_column(SampleDecoder *d, Metric *metric, Guesser g)
{
	ByteReader in = d->in;
	const uint32 *stack_of = d->stack_of;
	int64 *weights = metric->sample_weights;
	int64 magnitude = 0;

	for (uint32 i = 0, count = d->p->samples.count; i < count; i++)
	{
		int64 weight =
			(int64) (guess_weight(&g, i, stack_of[i]) + (uint64) get_int(&in));

		CHECK_FOR_INTERRUPTS();
		add_magnitude(&magnitude, weight);
		weights[i] = weight;
		learn_weight(&g, stack_of[i], weight);
	}
	metric->magnitude = magnitude;
	d->in = in;
}

static void
get_weight_columns(SampleDecoder *d)
{
	int64 *gaps = timeline_gaps(d->p, NULL);
	uint32 stacks = d->stored->stacks;
	int64 *rest = new_array(int64, stacks);

	for (uint32 m = 0; m < d->stored->summary.metric_count; m++)
	{
		const int64 *sums = d->stacks->weights + (size_t) m * stacks;
		Metric *metric = &d->p->metrics.items[m];
		Guesser g = {get_below(&d->in, GUESS_COUNT, "coding of weights"), gaps,
					 memcpy(rest, sums, stacks * sizeof(int64))};

		get_weight_column(d, metric, g);
		for (uint32 i = 0; i < stacks; i++)
		{
			corrupt_unless(rest[i] == 0, "sum of sample weights");
			metric->stack_weights[d->stacks->stacks[i]] += sums[i];
			metric->total += sums[i];
		}
	}
	pfree(rest);
	pfree(gaps);
}

static void
get_links(SampleDecoder *d)
{
	uint32 count = get_below(&d->in, MAX_ITEMS + 1, "count of trace ids");

	for (uint32 i = 0; i < count; i++)
	{
		TraceLink link;

		CHECK_FOR_INTERRUPTS();
		link.trace_id = get_string(d, true);
		corrupt_unless(link.trace_id != NO_STRING, "trace id");
		link.thread = get_below(&d->in, d->p->threads.count, "thread");
		corrupt_unless(d->stacks->nodes != NULL, "count of trace ids");
		link.stack =
			d->stacks->nodes[get_below(&d->in, d->stored->nodes + 1, "stack")];
		link.event = get_string(d, true);
		link.offset = get_time(&d->in);
		link.duration = get_time(&d->in);
		profile_add_link(d->p, link);
	}
}

void
get_samples(const Stored *stored, Profile *into, StoredStacks *stacks)
{
	Str section = unpack_section(stored, SECTION_SAMPLES);
	SampleDecoder d = {byte_reader(section), into, stored, stacks};

	corrupt_unless(stored->samples <= section.len, "count of samples");
	d.stack_of = new_array(uint32, stored->samples);
	profile_reserve_samples(into, stored->samples);
	get_threads(&d);
	get_stack_column(&d);
	get_string_column(&d, offsetof(Sample, trace_id), true);
	get_string_column(&d, offsetof(Sample, labels), false);
	get_weight_columns(&d);
	get_links(&d);
	corrupt_unless(bytes_left(&d.in) == 0, "end of samples");
	pfree(d.stack_of);
	str_free(section);
}
