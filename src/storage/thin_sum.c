/*
 * thin_sum.c
 *		Adds thin values that have the same symbols, without reading those.
 *
 * A first pass marks the stacks' numbers in a bitmap.  A stack's place in the
 * sum is then the count of marks before it, so nothing is hashed or sorted.
 */
#include "storage/thin_sum.h"

#include "port/pg_bitutils.h"

#include "base/scratch.h"
#include "storage/column.h"
#include "storage/numbers.h"
#include "storage/sections.h"
#include "storage/thin.h"

typedef struct ThinSum
{
	Profile *summary; /* its metrics have the totals and magnitudes */
	uint64 frames;
	uint64 nodes;

	uint64 *marks; /* a bit for each number */
	uint32 words;
	uint32 *marks_before; /* by word */

	uint32 count;
	uint32 *numbers;
	int64 **weights; /* by metric and place */
} ThinSum;

void
put_measures(StringInfo out, const Summary *summary)
{
	put_uint(out, summary->default_metric);
	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		put_str(out, summary->metrics[m].name);
		put_str(out, summary->metrics[m].unit);
	}
}

/* All in which the values of one sum must agree. */
static Str
shared_part(StringInfo buffer, Str value, const Stored *thin)
{
	resetStringInfo(buffer);
	append_str(buffer, thin_symbols_digest(value));
	put_measures(buffer, &thin->summary);
	return str_of_buffer(buffer);
}

static void
add_header(ThinSum *sum, const Stored *thin, bool first)
{
	const Summary *row = &thin->summary;

	combine_summary(sum->summary, first, row->format, row->extent,
					row->default_metric);
	sum->frames += thin->frames;
	sum->nodes += thin->nodes;
}

static void
mark_stacks(ThinSum *sum, const Stored *thin)
{
	MemoryContext caller = begin_scratch("profile thin sum");
	const uint32 *numbers = thin_columns(thin, MAX_ITEMS + 1).numbers;
	MemoryContext scratch = MemoryContextSwitchTo(caller);

	if (thin->stacks > 0 && numbers[thin->stacks - 1] / 64 >= sum->words)
	{
		uint32 words = Max(numbers[thin->stacks - 1] / 64 + 1, 2 * sum->words);

		sum->marks = grow_array(sum->marks, sizeof(uint64), sum->words, words);
		sum->words = words;
	}
	for (uint32 i = 0; i < thin->stacks; i++)
		sum->marks[numbers[i] / 64] |= UINT64CONST(1) << numbers[i] % 64;
	MemoryContextDelete(scratch);
}

static void
list_stacks(ThinSum *sum)
{
	uint32 metrics = sum->summary->metrics.count;
	VECTOR(uint32) numbers = {0};

	sum->marks_before = new_array(uint32, sum->words);
	for (uint32 word = 0; word < sum->words; word++)
	{
		sum->marks_before[word] = numbers.count;
		for (uint64 left = sum->marks[word]; left != 0; left &= left - 1)
			VECTOR_PUSH(numbers) = word * 64 + pg_rightmost_one_pos64(left);
	}
	sum->numbers = numbers.items;
	sum->count = numbers.count;
	check_limit((uint64) sum->count * metrics, MAX_WEIGHTS,
				"number of weights");
	sum->weights = new_array(int64 *, metrics);
	for (uint32 m = 0; m < metrics; m++)
		sum->weights[m] = new_array(int64, sum->count);
}

static void
add_weights(ThinSum *sum, const Stored *thin)
{
	MemoryContext caller = begin_scratch("profile thin sum");
	ThinColumns row = thin_columns(thin, MAX_ITEMS + 1);
	uint32 *places = row.numbers;

	for (uint32 i = 0; i < thin->stacks; i++)
	{
		uint32 word = row.numbers[i] / 64;
		uint64 below = (UINT64CONST(1) << row.numbers[i] % 64) - 1;

		places[i] =
			sum->marks_before[word] + pg_popcount64(sum->marks[word] & below);
	}
	for (uint32 m = 0; m < thin->summary.metric_count; m++)
	{
		Metric *metric = &sum->summary->metrics.items[m];

		CHECK_FOR_INTERRUPTS();
		metric->total += add_column(&row.weights, sum->weights[m], places,
									thin->stacks, &metric->magnitude);
	}
	end_scratch(caller);
}

/* As in a merge, a stack that weighs nothing is left out. */
static void
drop_weightless(ThinSum *sum)
{
	uint32 kept = 0;

	for (uint32 i = 0; i < sum->count; i++)
	{
		bool has_weight = false;

		for (uint32 m = 0; m < sum->summary->metrics.count; m++)
		{
			sum->weights[m][kept] = sum->weights[m][i];
			has_weight |= sum->weights[m][i] != 0;
		}
		sum->numbers[kept] = sum->numbers[i];
		kept += has_weight;
	}
	sum->count = kept;
}

static void
put_sum(StringInfo out, const ThinSum *sum, Str digest)
{
	Profile *p = sum->summary;
	uint32 metrics = p->metrics.count;
	uint32 *in_order = new_array(uint32, metrics);
	uint64 most_nodes = Min(MAX_ITEMS, MAX_WEIGHTS / metrics - 1);
	uint32 nodes = Min(Max(sum->nodes, sum->count), most_nodes);
	Section sections[SECTION_COUNT] = {0};
	StringInfo summary = makeStringInfo();
	StringInfo body = makeStringInfo();

	for (uint32 m = 0; m < metrics; m++)
		in_order[m] = m;
	p->detail = DETAIL_STACKS;
	put_summary(summary, &(CanonicalOrder){
							 p, .metrics = {metrics, in_order, in_order},
							 .frames = {Min(sum->frames, nodes)},
							 .nodes = {nodes + 1}, .stacks = {sum->count}});

	put_uint(body, false); /* no trace links */
	put_numbers(body, sum->numbers, sum->count);
	put_columns(body, sum->weights, metrics, sum->count);
	sections[SECTION_STACKS] = (Section){0, body->len, body->len};

	appendStringInfoChar(out, THIN_VERSION);
	append_str(out, digest);
	put_value(out, p->format, 0, str_of_buffer(summary), sections,
			  str_of_buffer(body));
}

void
thin_sum(StringInfo out, const Str *values, uint32 count)
{
	const Stored *model = thin_open(values[0]);
	const Stored **rows = new_array(const Stored *, count);
	Str first = shared_part(makeStringInfo(), values[0], model);
	StringInfo buffer = makeStringInfo();
	ThinSum sum = {profile_from_summary(&model->summary),
				   .marks = new_array(uint64, 1), .words = 1};

	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		rows[i] = thin_open(values[i]);
		if (!str_equal(shared_part(buffer, values[i], rows[i]), first))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("thin values must have the same symbols, metrics, "
						   "units and default metric to be added"));
		add_header(&sum, rows[i], i == 0);
		mark_stacks(&sum, rows[i]);
	}
	list_stacks(&sum);
	for (uint32 i = 0; i < count; i++)
		add_weights(&sum, rows[i]);
	drop_weightless(&sum);
	put_sum(out, &sum, thin_symbols_digest(values[0]));
}

uint32
thin_sum_frames(const Stored *thin, const Stored *symbols)
{
	MemoryContext caller = begin_scratch("profile thin sum");
	ThinColumns columns = thin_columns(thin, symbols->stacks);
	StoredOutline tree = outline_with_own_frames(symbols);
	bool *is_used = new_array(bool, symbols->frames + 1);
	uint32 count = 0;

	for (uint32 i = 0; i < thin->stacks; i++)
	{
		columns.numbers[i] = tree.stacks[columns.numbers[i]];
		columns.scratch[i] = 1;
	}
	outline_weigh(&tree.outline, columns.numbers, columns.scratch,
				  thin->stacks);
	for (uint32 n = ROOT + 1; n < tree.outline.count; n++)
		is_used[tree.outline.frames[n]] |= outline_total(&tree.outline, n) != 0;
	for (uint32 frame = 1; frame <= symbols->frames; frame++)
		count += is_used[frame];
	end_scratch(caller);
	return count;
}

double
thin_fullness(const Stored *thin)
{
	ThinColumns columns = thin_columns(thin, MAX_ITEMS + 1);
	int64 most =
		Max(thin->summary.extent.duration, thin->summary.extent.profiles);

	for (uint32 m = 0; m < thin->summary.metric_count; m++)
	{
		int64 magnitude = 0;

		CHECK_FOR_INTERRUPTS();
		get_column(&columns.weights, columns.scratch, thin->stacks);
		for (uint32 i = 0; i < thin->stacks; i++)
			add_magnitude(&magnitude, columns.scratch[i]);
		most = Max(most, magnitude);
	}
	return (double) most / (double) PG_INT64_MAX;
}
