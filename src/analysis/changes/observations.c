/*
 * observations.c
 *		Each function's weight in each row of two groups, as running sums.
 */
#include "analysis/changes/observations.h"

#include "utils/memutils.h"

#include "analysis/identity/origin.h"
#include "analysis/identity/stable.h"
#include "base/slices.h"
#include "storage/thin_parts.h"

/* A row's stacks, with weights of which none is negative. */
typedef struct Row
{
	const Profile *symbols;
	uint64 pool_serial; /* 0 if the symbols are the row's own */
	uint32 count;
	const uint32 *stacks;
	const int64 *weights;
	const RowFacts *facts;
} Row;

Observations *
observations_create(GroupBy group_by, bool totals, bool are_shares)
{
	Observations *o = palloc0(sizeof(Observations));

	o->context = CurrentMemoryContext;
	o->group_by = group_by;
	o->totals = totals;
	o->are_shares = are_shares;
	o->strings = profile_create(FORMAT_MIXED, DETAIL_STACKS);
	o->paths = paths_create(o->context);
	o->memo_context = AllocSetContextCreate(o->context, "profile observations",
											ALLOCSET_START_SMALL_SIZES);
	return o;
}

/* What a merge keeps of a frame. */
static Frame
copy_frame(Profile *to, const Profile *from, Frame frame)
{
	return (Frame){.name = profile_name(to, string_at(from, frame.name)),
				   .file = profile_name(to, string_at(from, frame.file)),
				   .module = profile_name(to, string_at(from, frame.module)),
				   .line = frame.line,
				   .column = frame.column,
				   .in_app = frame.in_app};
}

/* The number of a group's function, added if it is new. */
static uint32
find_function(Observations *o, Group group)
{
	uint32 number = dict_add(&o->keys, &group.key, sizeof(Frame));

	if (number == o->functions.count)
	{
		check_limit(number + 1, MAX_ITEMS, "number of functions");
		VECTOR_PUSH(o->functions) =
			(Function){.group = group,
					   .source.path = string_at(o->strings, group.key.file)};
	}
	group_narrow(&o->functions.items[number].group.shown, &group.shown);
	return number;
}

static void
note_position(Function *function, uint64 position)
{
	if (position > 0 &&
		(function->position == 0 || position < function->position))
		function->position = position;
}

static uint32
function_of_frame(Observations *o, const Profile *symbols, const Frame *own)
{
	Frame frame = copy_frame(o->strings, symbols, *own);
	Frame key = group_key(o->strings, &frame, o->group_by);
	uint32 number;
	uint32 *traits;

	/*
	 * An edit moves the anonymous functions below it to other lines, and each
	 * would seem removed and added.  So all anonymous functions of a file count
	 * as one.
	 */
	if (o->group_by == GROUP_BY_STABLE)
		key.line = key.column = 0;
	number = find_function(o, group_begin(key, &frame));
	if (!o->totals)
		return number;

	count_frame_text(&o->row_text, o->strings, &frame);
	note_position(&o->functions.items[number],
				  (uint64) (uint32) frame.line << 32 | (uint32) frame.column);
	traits = &o->functions.items[number].traits;
	if (!frame_is_library(o->strings, &frame, false))
		*traits |= GUESSED_APP;
	if (!frame_is_library(o->strings, &frame, true))
		*traits |= MARKED_APP;
	if (o->group_by == GROUP_BY_STABLE &&
		locates_build(o->strings, &frame, &key))
		*traits |= LOCATES_BUILD;
	return number;
}

static void
forget_symbols(Observations *o)
{
	MemoryContextReset(o->memo_context);
	o->function_of = o->path_of = (Memo){0};
}

/* The cached value, or NOT_FOUND. */
static inline uint32
recall(const Memo *memo, uint32 key)
{
	return memo_get(memo, key) - 1;
}

static uint32
remember(Observations *o, Memo *memo, uint32 key, uint32 answer)
{
	MemoryContextSwitchTo(o->memo_context);
	memo_set(memo, key, answer + 1);
	MemoryContextSwitchTo(o->context);
	return answer;
}

/*
 * Adds a stack to the paths, starting from its deepest caller that is there
 * already.
 */
static uint32
add_path(Observations *o, const Profile *symbols, uint32 stack)
{
	const TreeNode *nodes = symbols->stacks.nodes.items;
	uint32 path = NOT_FOUND;

	o->new_stacks.count = 0;
	while (path == NOT_FOUND)
	{
		VECTOR_PUSH(o->new_stacks) = stack;
		stack = o->totals ? nodes[stack].parent : ROOT;
		path = stack == ROOT ? ROOT : recall(&o->path_of, stack);
	}
	while (o->new_stacks.count > 0)
	{
		uint32 frame;
		uint32 function;

		CHECK_FOR_INTERRUPTS();
		stack = o->new_stacks.items[--o->new_stacks.count];
		frame = nodes[stack].frame;
		function = recall(&o->function_of, frame);
		if (function == NOT_FOUND)
			function = remember(
				o, &o->function_of, frame,
				function_of_frame(o, symbols, frame_at(symbols, frame)));
		path = remember(o, &o->path_of, stack,
						paths_call(o->paths, path, function));
	}
	return path;
}

/*
 * Adds each stack's weight to its leaf.  It also counts, in each node's
 * "waiting", the stacks and callees whose weights sum_stacks() must collect
 * there.
 */
static void
place_stacks(Observations *o, const Row *row)
{
	double scale = 1 / row->facts->divisor;
	int side = row->facts->side;

	o->row_paths.count = 0;
	o->row_text = 0;
	for (uint32 i = 0; i < row->count; i++)
	{
		uint32 stack = row->stacks[i];
		uint32 n = ROOT;
		Path *paths;

		CHECK_FOR_INTERRUPTS();
		if (row->weights[i] == 0 || stack == DROPPED)
			continue;
		if (stack != ROOT && (n = recall(&o->path_of, stack)) == NOT_FOUND)
			n = add_path(o, row->symbols, stack);
		VECTOR_PUSH(o->row_paths) = n;
		paths = o->paths->nodes.items;
		paths[n].weight[side] += (double) row->weights[i] * scale;
		paths[n].row_total += row->weights[i];
		if (n != ROOT)
			o->functions.items[o->paths->tree.nodes.items[n].frame].row_self +=
				row->weights[i];
		while (paths[n].waiting++ == 0 && n != ROOT)
			n = o->paths->tree.nodes.items[n].parent;
	}
}

/*
 * Sums the row's weights towards the root, visiting each node once, and returns
 * the total.
 */
static int64
sum_stacks(Observations *o)
{
	const TreeNode *nodes = o->paths->tree.nodes.items;
	Path *paths = o->paths->nodes.items;
	int64 whole;

	o->row_functions.count = 0;
	for (uint32 i = 0; i < o->row_paths.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		for (uint32 n = o->row_paths.items[i];
			 --paths[n].waiting == 0 && n != ROOT; n = nodes[n].parent)
		{
			Function *function = &o->functions.items[nodes[n].frame];

			if (paths[n].outermost)
			{
				if (function->row_total == 0)
					VECTOR_PUSH(o->row_functions) = nodes[n].frame;
				function->row_total += paths[n].row_total;
			}
			paths[nodes[n].parent].row_total += paths[n].row_total;
			paths[n].row_total = 0;
		}
	}
	whole = paths[ROOT].row_total;
	paths[ROOT].row_total = 0;
	return whole;
}

/*
 * Adds the row to its producers.  This reads what observe_functions() clears.
 */
static void
observe_producers(Observations *o, const RowFacts *facts, double whole)
{
	double scale = 1 / facts->divisor;

	for (int level = 0; level < PRODUCER_LEVELS; level++)
	{
		Producer *producer;

		if (facts->producers[level].data == NULL)
			continue;
		producer = producers_count(&o->producers[level][facts->side],
								   facts->producers[level], 1);

		producer_add(producer, WHOLE_SERIES, whole);
		for (uint32 i = 0; i < o->row_functions.count && producer->is_sampled;
			 i++)
		{
			uint32 number = o->row_functions.items[i];
			const Function *function = &o->functions.items[number];

			producer_add(producer, TOTAL_SERIES(number),
						 (double) function->row_total * scale);
			producer_add(producer, SELF_SERIES(number),
						 (double) function->row_self * scale);
		}
	}
}

static void
observe_functions(Observations *o, int side, double divisor)
{
	Function *located = NULL;
	Str build = NO_STR;

	for (uint32 i = 0; i < o->row_functions.count; i++)
	{
		Function *function = &o->functions.items[o->row_functions.items[i]];

		CHECK_FOR_INTERRUPTS();
		if (function->row_self > 0)
			moments_add_one(&function->self[side],
							(double) function->row_self / divisor);
		if (o->totals)
			moments_add_one(&function->total[side],
							(double) function->row_total / divisor);
		function->row_self = function->row_total = 0;
		if (function->traits & LOCATES_BUILD)
		{
			located = function;
			build = shared_directory(build, function->source.path);
		}
	}
	if (located)
		note_build(&located->source, build.len);
}

static void
prune_paths(Observations *o)
{
	int64 rows[] = {observed_rows(o, SIDE_A), observed_rows(o, SIDE_B)};
	uint32 count = o->paths->nodes.count;

	o->paths = paths_prune(o->paths, o->context, rows);
	if (o->paths->nodes.count != count)
		memo_free(&o->path_of);
}

static void
add_row(Observations *o, const Row *row)
{
	MemoryContext caller = MemoryContextSwitchTo(o->context);
	const RowFacts *facts = row->facts;
	double whole;

	if (row->pool_serial == 0 || row->pool_serial != o->pool_serial ||
		row->symbols != o->symbols)
		forget_symbols(o);
	o->pool_serial = row->pool_serial;
	o->symbols = row->symbols;
	place_stacks(o, row);
	whole = (double) sum_stacks(o) / facts->divisor;
	moments_add_one(&o->whole[facts->side], whole);
	o->sample_weights += facts->sample_weight / facts->divisor;
	observe_producers(o, facts, whole);
	observe_functions(o, facts->side, facts->divisor);
	prune_paths(o);
	MemoryContextSwitchTo(caller);
}

/*
 * A list may have the same stack twice.  One of the weights may then be
 * negative, as long as their sum is not.
 */
static void
sum_equal_stacks(Row *row, const Value *value, uint32 metric)
{
	const Profile *p = value_one_metric(value, metric);
	const Metric *sums = &p->metrics.items[0];
	uint32 *stacks = new_array(uint32, p->stacks.nodes.count);

	if (sums->magnitude != sums->total)
		refuse_negative(string_at(p, sums->name), "take shares of");
	for (uint32 n = 0; n < p->stacks.nodes.count; n++)
		stacks[n] = n;
	*row = (Row){
		p, 0, p->stacks.nodes.count, stacks, sums->stack_weights, row->facts};
}

/* Large symbols are not interned, since the rows may use little of them. */
static PartStacks
stacks_of_row(Observations *o, const Value *value, Pool *pool)
{
	HeldSymbols *held = value_held_symbols(value, pool);

	if (o->held && o->held != held && o->held_serial == pool->serial)
		thin_row_leave(o->held);
	o->held = held;
	o->held_serial = pool->serial;
	return held ? thin_row_stacks(value->stored, held)
				: (PartStacks){pool->symbols, value_stacks(value, pool)};
}

void
observations_add(Observations *o, Pool *pool, const Value *value, uint32 metric,
				 const RowFacts *facts)
{
	PartStacks stacks = stacks_of_row(o, value, pool);
	StackList list = stacks.list;
	Row row = {stacks.profile, pool->serial,		 list.count,
			   list.nodes,	   list.weights[metric], facts};
	bool negative = false;

	for (uint32 i = 0; i < row.count; i++)
		negative |= row.weights[i] < 0;
	if (negative)
		sum_equal_stacks(&row, value, metric);
	if (facts->divisor > 0)
		add_row(o, &row);
}

uint32
observations_add_function(Observations *o, const Function *more)
{
	uint32 number = find_function(o, more->group);
	Function *function = &o->functions.items[number];

	CHECK_FOR_INTERRUPTS();
	function->traits |= more->traits;
	note_position(function, more->position);
	note_build(&function->source, more->source.build);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		moments_add(&function->self[side], more->self[side]);
		moments_add(&function->total[side], more->total[side]);
	}
	return number;
}

/*
 * Adds all of other observations but their functions.  For each side, an array
 * gives those functions' numbers here.
 */
static void
add_renumbered(Observations *o, const Observations *more, const uint32 *before,
			   const uint32 *after)
{
	const uint32 *numbers[] = {before, after};

	paths_add(o->paths, more->paths, before, after);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		moments_add(&o->whole[side], more->whole[side]);
		for (int level = 0; level < PRODUCER_LEVELS; level++)
			producers_add(&o->producers[level][side],
						  &more->producers[level][side], numbers[side]);
	}
	o->sample_weights += more->sample_weights;
}

/* A function of other observations, with its strings copied to these. */
static Function
copy_function(Observations *o, const Observations *more, uint32 number)
{
	Function function = more->functions.items[number];

	function.group.key =
		copy_frame(o->strings, more->strings, function.group.key);
	function.group.shown =
		copy_frame(o->strings, more->strings, function.group.shown);
	return function;
}

/*
 * Adds other observations.  If the files' builds are given, the build
 * directories are removed from the functions' files.
 */
static void
add_observations(Observations *o, const Observations *more,
				 const SourceFile *files)
{
	uint32 *numbers = new_array(uint32, more->functions.count);

	for (uint32 i = 0; i < more->functions.count; i++)
	{
		Function function = copy_function(o, more, i);

		if (files)
			function.group.key.file = profile_name(
				o->strings, slice_from(files[i].path, files[i].build));
		numbers[i] = observations_add_function(o, &function);
	}
	add_renumbered(o, more, numbers, numbers);
	pfree(numbers);
}

void
observations_combine(Observations *o, const Observations *more)
{
	MemoryContext caller = MemoryContextSwitchTo(o->context);

	add_observations(o, more, NULL);
	prune_paths(o);
	MemoryContextSwitchTo(caller);
}

/*
 * Each row is assumed to come from one build.  So functions that are merged
 * here never occurred in the same row, and adding their sums gives the same
 * result as if they had been one function from the start.
 */
const Observations *
observations_settle(const Observations *o)
{
	Observations *settled;
	SourceFile *files;

	if (o->group_by != GROUP_BY_STABLE)
		return o;
	files = new_array(SourceFile, o->functions.count);
	for (uint32 i = 0; i < o->functions.count; i++)
	{
		const Function *function = &o->functions.items[i];

		files[i] = function->source;
		files[i].function = function->group.key.name;
		for (int side = SIDE_A; side <= SIDE_B; side++)
			files[i].locates[side] = (function->traits & LOCATES_BUILD) &&
									 function->total[side].count > 0;
	}
	settle_builds(files, o->functions.count);
	settled = observations_create(o->group_by, o->totals, o->are_shares);
	add_observations(settled, o, files);
	return settled;
}

const Observations *
observations_rename(const Observations *o, const uint32 *successors)
{
	Observations *renamed =
		observations_create(o->group_by, o->totals, o->are_shares);
	uint32 *numbers = new_array(uint32, o->functions.count);

	for (uint32 i = 0; i < o->functions.count; i++)
	{
		Function function = copy_function(renamed, o, i);

		function.self[SIDE_A] = function.total[SIDE_A] = (Moments){0};
		numbers[i] = observations_add_function(renamed, &function);
	}
	for (uint32 i = 0; i < o->functions.count; i++)
	{
		const Function *from = &o->functions.items[i];
		Function *to = &renamed->functions.items[successors[i]];

		moments_add(&to->self[SIDE_A], from->self[SIDE_A]);
		moments_add(&to->total[SIDE_A], from->total[SIDE_A]);
	}
	add_renumbered(renamed, o, successors, numbers);
	pfree(numbers);
	return renamed;
}

const Moments *
observed_sums(const Observations *o, uint32 series)
{
	uint32 function = (series - 1) / 2;

	if (series == WHOLE_SERIES)
		return o->whole;
	return series == SELF_SERIES(function) ? o->functions.items[function].self
										   : o->functions.items[function].total;
}

/*
 * The other rows count as zeros.  If a row had a function under two spellings
 * of its file, the number of other rows can come out negative, which corrects
 * the mean.
 */
Moments
observed_series(const Observations *o, uint32 series, int side)
{
	Moments moments = observed_sums(o, series)[side];

	moments_add(&moments, (Moments){observed_rows(o, side) - moments.count});
	moments.squares = Max(moments.squares, 0);
	return moments;
}

const Producers *
observed_producers(const Observations *o)
{
	for (int level = 0; level < PRODUCER_LEVELS; level++)
	{
		const Producers *sides = o->producers[level];

		if (sides[SIDE_A].all.count > 1 || sides[SIDE_B].all.count > 1)
			return sides;
	}
	return NULL;
}
