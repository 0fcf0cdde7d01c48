/*
 * target_thin.c
 *		A thin value that was forged to have its symbols' digest.
 *
 * The input is the profile within the symbols, in parts, and then what follows
 * the thin value's prefix, in parts or whole.  If $FUZZ_SAVE_VALUES is set, it
 * is a plain value instead, of which such seeds are made.
 */
#include "targets.h"

#include "analysis/graph/function.h"
#include "analysis/merge/merge.h"
#include "analysis/graph/layout.h"
#include "analysis/graph/top.h"
#include "analysis/transform/transform.h"
#include "checks.h"
#include "parts.h"
#include "pg/datum/validate.h"
#include "shared.h"
#include "storage/thin_sum.h"
#include "storage/parcel.h"

typedef struct Forgery
{
	Str symbols;
	Str thin;
	Value *value;
	Profile *profile;
} Forgery;

static void
save_seeds(const Stored *plain)
{
	Str symbols = symbols_of(plain);
	Value *thin = expand(shrink(plain, symbols), symbols);
	StringInfo seed = makeStringInfo();
	StringInfo with_steps = makeStringInfo();
	int symbols_end;

	save_seed(plain, "symbols", symbols);
	symbols_wrap(with_steps, symbols_open(symbols), true);
	put_parts(seed, symbols_open(str_of_buffer(with_steps)));
	save_seed(plain, "symbols-steps", str_of_buffer(seed));

	resetStringInfo(seed);
	put_parts(seed, symbols_open(symbols));
	append_str(seed, SEPARATOR);
	symbols_end = seed->len;
	append_str(seed, thin->stored->bytes);
	save_seed(plain, "thin", str_of_buffer(seed));

	/* In the pooled form it has its dictionary. */
	seed->len = symbols_end;
	put_parts(seed, value_pooled(thin, thin->pool)->stored);
	save_seed(plain, "thin-parts", str_of_buffer(seed));
}

static void
open_step(void *arg)
{
	Forgery *forgery = arg;

	forgery->symbols = sealed_symbols(forgery->symbols);
	forgery->value = expand(forgery->thin, forgery->symbols);
}

/*
 * All that flattening checks but the digest, which no fuzzer would get right.
 */
static void
flatten_step(void *arg)
{
	Forgery *forgery = arg;
	Profile *p;

	thin_receive(makeStringInfo(), forgery->thin);
	p = value_profile(forgery->value);
	validate_all_but_frames(p);
	forgery->profile = p;
}

static void
read_stacks_step(void *value)
{
	Merge *merge = merge_create(CurrentMemoryContext, NO_STR);
	Pool *pool = pool_create(false);
	StackList stacks = value_stacks(value, pool);
	FunctionSearch *search = function_search(STR("main"), NO_STR);

	has_function(search, pool, &stacks);
	sum_function(search, pool, &stacks, 0);
	merge_add_value(merge, pool, value);

	/* Whatever else is wrong with it, a merge has only the symbols' names. */
	check_storing(value_profile(merge_result(merge, pool)));
	top_functions(calltree_build(value_one_metric(value, 0), 0, NOT_FOUND,
								 GROUP_BY_FUNCTION));
}

typedef struct Held
{
	const Value *merge;
	GroupBy group_by;
} Held;

/* The groves must give the top list that the union of the parts gives. */
static void
read_parts_step(void *arg)
{
	const Held *held = arg;
	const Tallies *a = top_functions(
		calltree_of_forest(forest_of_value(held->merge, 0), held->group_by));
	const Tallies *b = top_functions(calltree_groups(
		value_one_metric(held->merge, 0), 0, NOT_FOUND, held->group_by));

	expect(a->list.count == b->list.count);
	for (uint32 i = 0; i < a->list.count; i++)
	{
		const Tally *x = &a->list.items[a->order[i]];
		const Tally *y = &b->list.items[b->order[i]];

		expect(x->self.side[SIDE_A] == y->self.side[SIDE_A] &&
			   x->total.side[SIDE_A] == y->total.side[SIDE_A]);
	}
	layout_flamegraph(
		calltree_of_forest(forest_of_value(held->merge, 0), held->group_by),
		(LayoutOptions){.inverted = held->group_by % 2, .max_rows = 5});
}

/* The profile of so few thin stacks is made by hashing, and not by sorting. */
static void
unite_step(void *merge)
{
	StringInfo sorted = makeStringInfo();

	value_encode_merge(sorted, merge);
	expect(
		str_equal(str_of_buffer(sorted), store(value_profile(merge))->bytes));
}

static void
open_parcel_step(void *bytes)
{
	Value *merge = parcel_open(*(Str *) bytes);

	may_refuse(unite_step, merge);
	read_parts_step(&(Held){merge, GROUP_BY_LINE});
}

/* A merge that holds the row twice, and its parcel with each number changed. */
static void
hold_step(void *arg)
{
	Merge *merge = merge_create(CurrentMemoryContext, NO_STR);
	Pool *pool = pool_create(false);
	StringInfo rest = makeStringInfo();
	StringInfo joined = makeStringInfo();
	Value *sum;
	Parcel parcel;

	pool->few_nodes = 0;
	merge_add_value(merge, pool, arg);
	merge_add_value(merge, pool, arg);
	sum = merge_result(merge, pool);
	if (sum->form != VALUE_PARTS)
		return;
	may_refuse(unite_step, sum);
	for (GroupBy by = GROUP_BY_FUNCTION; by <= GROUP_BY_STABLE; by++)
		may_refuse(read_parts_step, &(Held){sum, by});

	stored_encode(rest, value_profile(sum->rest));
	parcel = parcel_pack(sum, str_of_buffer(rest));
	for (uint32 i = 0; i < parcel.pieces.count; i++)
		append_str(joined, parcel.pieces.items[i]);
	for (size_t i = 0; i < parcel.pieces.items[0].len; i++)
	{
		Str bytes;

		joined->data[i]++;
		bytes = exact_copy(str_of_buffer(joined));
		may_refuse(open_parcel_step, &bytes);
		joined->data[i]--;
	}
}

/* So many rows begin a run, if each has much of the symbols. */
static void
merge_run_step(void *arg)
{
	const Value *value = arg;
	Merge *in_run = merge_create(CurrentMemoryContext, NO_STR);
	Merge *by_row = merge_create(CurrentMemoryContext, NO_STR);
	Pool *pool = pool_create(false);
	const Stored *a;
	const Stored *b;

	for (int i = 0; i < 8; i++)
	{
		merge_add_value(in_run, pool, value);
		merge_add(by_row, pool, &value->summary, value_stacks(value, pool));
	}
	a = check_storing(value_profile(merge_result(in_run, pool)));
	b = check_storing(value_profile(merge_result(by_row, pool)));
	expect(a == NULL || b == NULL || stored_compare(a, b) == 0);
}

static void
sum_step(void *arg)
{
	const Forgery *forgery = arg;
	StringInfo sum = makeStringInfo();

	thin_fullness(forgery->value->stored);
	thin_sum(sum, (Str[]){forgery->thin, forgery->thin}, 2);
	value_decode(expand(exact_copy(str_of_buffer(sum)), forgery->symbols));
}

static void
read_samples_step(void *value)
{
	SampleFilter filter = {.thread = STR("1")};

	value_decode(filter_value(value, pool_create(true), &filter, NULL));
}

FUZZ_TARGET(thin)
{
	Forgery forgery = {0};
	const Stored *plain;

	if (getenv("FUZZ_SAVE_VALUES"))
	{
		save_seeds(stored_open(input, input.len));
		return;
	}
	forgery.symbols = join_parts(&input);
	forgery.thin = after_any_prefix(join_parts(&input), THIN_VERSION);
	if (!may_refuse(open_step, &forgery))
		return;
	if (may_refuse(read_stacks_step, forgery.value))
	{
		may_refuse(merge_run_step, forgery.value);
		may_refuse(sum_step, &forgery);
	}
	may_refuse(hold_step, forgery.value);
	if (!may_refuse(flatten_step, &forgery))
		may_refuse(read_samples_step, forgery.value);
	else if ((plain = check_storing(forgery.profile)) != NULL)
		check_thin_uses(forgery.value, plain);
}
