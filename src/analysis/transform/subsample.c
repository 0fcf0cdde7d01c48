/*
 * subsample.c
 *		Keeps one sample in grain, so that no node is off by a whole sample.
 *
 * The entries are put in the flame graph's depth-first order, and each gets
 * the step that it causes in the rounded running sum.  A node's entries are
 * then adjacent, so its new total is a difference of two roundings, and is less
 * than 1 from exact.  Carrying the remainder in any other order lets the errors
 * of a node's many stacks add up.
 */
#include "analysis/transform/transform.h"

#include <math.h>

#include "common/shortest_dec.h"

#include "analysis/graph/calltree.h"
#include "analysis/transform/entries.h"
#include "base/decimal.h"
#include "model/timeline.h"

/* A double of 1 or more has no more decimals than this in its shortest form. */
#define MAX_DECIMALS 16

/* Fractions of a weight are counted in parts of this. */
#define CARRY_UNIT (INT64CONST(1) << 61)

typedef struct Fraction
{
	int128 numerator;
	int128 denominator;
} Fraction;

void
check_grain(double grain)
{
	if (!isfinite(grain) || grain < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("grain must be a finite number of 1 or more"));
}

/* The grain as it was written, 4.4 as 44/10, so that 11 / 4.4 is just 2.5. */
static Fraction
exact_grain(double grain)
{
	char text[DOUBLE_SHORTEST_DECIMAL_LEN];
	Str digits = {text, double_to_shortest_decimal_bufn(grain, text)};
	int64 denominator = 1;

	for (int scale = 0; scale <= MAX_DECIMALS; scale++, denominator *= 10)
	{
		int64 numerator;
		bool exact;

		if (decimal_to_int64(digits, scale, &numerator, &exact) && exact)
			return (Fraction){numerator, denominator};
	}
	/* It is a whole number past int64.  From 2^65 on, all rounds to zero. */
	return (Fraction){(int128) Min(grain, 0x1p65), 1};
}

static int64
as_weight(int128 value)
{
	if (value > PG_INT64_MAX || value < -PG_INT64_MAX)
		weight_overflow();
	return (int64) value;
}

/* value * numerator / denominator, with halves rounded up. */
static int64
scale_rounded(int64 value, int128 numerator, int128 denominator)
{
	return as_weight((value * numerator + denominator / 2) / denominator);
}

/*
 * Scales a weight as its entry's count was, and carries the fraction on to the
 * metric's next entry.  Otherwise many small weights would all round one way.
 */
static int64
scale_carrying(int64 weight, int64 new_count, int64 old_count, int64 *carry)
{
	int128 product = (int128) weight * new_count;
	int128 whole = product / old_count;

	*carry += (int64) (product % old_count * CARRY_UNIT / old_count);
	if (*carry >= CARRY_UNIT / 2 || *carry < -CARRY_UNIT / 2)
	{
		whole += *carry > 0 ? 1 : -1;
		*carry -= *carry > 0 ? CARRY_UNIT : -CARRY_UNIT;
	}
	return as_weight(whole);
}

typedef struct EntryOrder
{
	const Sample *samples;
	const uint32 *node_of;
	const uint32 *position; /* by node of the call tree */
} EntryOrder;

static int
compare_entries(uint32 a, uint32 b, const void *arg)
{
	const EntryOrder *o = arg;
	uint32 stack_a = o->samples[a].stack;
	uint32 stack_b = o->samples[b].stack;

	DECIDE_BY(COMPARE(o->position[o->node_of[stack_a]],
					  o->position[o->node_of[stack_b]]));
	DECIDE_BY(COMPARE(stack_a, stack_b));
	return COMPARE(a, b);
}

/* The entries that count, depth-first.  The others are dropped. */
static uint32 *
order_entries(const CallTree *t, Entries entries, const int64 *counts,
			  uint32 *count)
{
	uint32 *nodes = calltree_alphabetical(t);
	uint32 *position = new_array(uint32, t->tree.nodes.count);
	uint32 *order = new_array(uint32, entries.count);

	for (uint32 i = 0; i < t->tree.nodes.count; i++)
		position[nodes[i]] = i;
	*count = 0;
	for (uint32 i = 0; i < entries.count; i++)
	{
		if (counts[i] > 0)
			order[(*count)++] = i;
		else
			entries.samples[i].stack = DROPPED;
	}
	sort_ids(order, *count, compare_entries,
			 &(EntryOrder){entries.samples, t->node_of, position});
	return order;
}

/* Whether a metric has weight only in entries that have a count. */
static bool
follows(const int64 *weights, const int64 *counts, uint32 count)
{
	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < count; i++)
	{
		if (weights[i] != 0 && counts[i] == 0)
			return false;
	}
	return true;
}

/* Drops the metrics that have weight where the counted one has none. */
static void
drop_unrelated_metrics(Profile *p, Entries entries, uint32 counted)
{
	const int64 *counts = entries.weights[counted];
	Str counted_name = string_at(p, p->metrics.items[counted].name);
	Str default_name = string_at(p, p->metrics.items[p->default_metric].name);
	uint32 kept = 0;

	for (uint32 m = 0; m < p->metrics.count; m++)
	{
		if (follows(entries.weights[m], counts, entries.count))
		{
			entries.weights[kept] = entries.weights[m];
			p->metrics.items[kept++] = p->metrics.items[m];
			continue;
		}
		ereport(NOTICE,
				errmsg("subsampling drops metric \"%s\"",
					   str_for_message(string_at(p, p->metrics.items[m].name))),
				errdetail("It has weight where \"%s\" has none.",
						  str_for_message(counted_name)));
	}
	p->metrics.count = kept;
	p->default_metric = profile_find_metric(p, default_name);
	if (p->default_metric == NOT_FOUND)
		p->default_metric = profile_find_metric(p, counted_name);
}

static uint32
metric_to_count(const Profile *p)
{
	uint32 samples = profile_find_metric(p, SAMPLES);

	return samples != NOT_FOUND && p->metrics.items[samples].magnitude > 0
			   ? samples
			   : p->default_metric;
}

void
subsample(Profile *p, double grain, uint32 metric, bool keep_scale)
{
	uint32 counted = metric == NOT_FOUND ? metric_to_count(p) : metric;
	CallTree *t = calltree_build(p, counted, NOT_FOUND, GROUP_BY_FUNCTION);
	Fraction ratio;
	Entries entries;
	const int64 *counts;
	uint32 *order;
	uint32 count;
	int64 old_sum = 0;
	int64 new_sum = 0;
	int64 carries[MAX_METRICS] = {0};

	check_grain(grain);
	calltree_require_positive(t, "subsample");
	ratio = exact_grain(grain);
	entries = entries_take(p);
	counts = entries.weights[counted];
	order = order_entries(t, entries, counts, &count);
	drop_unrelated_metrics(p, entries, counted);

	for (uint32 i = 0; i < count; i++)
	{
		uint32 entry = order[i];
		int64 old_count = counts[entry];
		int64 rounded;

		CHECK_FOR_INTERRUPTS();
		old_sum += old_count;
		rounded = scale_rounded(old_sum, ratio.denominator, ratio.numerator);
		if (keep_scale)
			rounded =
				scale_rounded(rounded, ratio.numerator, ratio.denominator);
		if (rounded == new_sum)
			entries.samples[entry].stack = DROPPED;
		for (uint32 m = 0; m < p->metrics.count; m++)
			entries.weights[m][entry] =
				scale_carrying(entries.weights[m][entry], rounded - new_sum,
							   old_count, &carries[m]);
		new_sum = rounded;
	}
	entries_restore(p, entries);
}
