/*
 * observations.c
 *		Each function's weight in each row of two groups, as running sums.
 */
#include "analysis/changes/observations.h"

#include "utils/memutils.h"

#include "analysis/identity/origin.h"
#include "analysis/identity/stable.h"
#include "base/slices.h"
#include "storage/thin_outline.h"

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
	narrow_shown(&o->functions.items[number].group.shown, &group.shown);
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
function_of_frame(void *arg, const Profile *symbols, const Frame *own)
{
	Observations *o = arg;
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
	o->row = (RowSums){
		totals, o->paths, function_of_frame, o,
		.memo_context = AllocSetContextCreate(
			o->context, "profile observations", ALLOCSET_START_SMALL_SIZES)};
	return o;
}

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
		for (uint32 i = 0; i < o->row.listed.count && producer->is_sampled; i++)
		{
			uint32 number = o->row.listed.items[i];
			const RowFunction *own = &o->row.functions.items[number];

			producer_add(producer, TOTAL_SERIES(number),
						 (double) own->total * scale);
			producer_add(producer, SELF_SERIES(number),
						 (double) own->self * scale);
		}
	}
}

static void
observe_functions(Observations *o, int side, double divisor)
{
	Function *located = NULL;
	Str build = NO_STR;

	for (uint32 i = 0; i < o->row.listed.count; i++)
	{
		uint32 number = o->row.listed.items[i];
		const RowFunction *own = &o->row.functions.items[number];
		Function *function = &o->functions.items[number];

		CHECK_FOR_INTERRUPTS();
		if (own->self > 0)
			moments_add_one(&function->self[side],
							(double) own->self / divisor);
		if (o->totals)
			moments_add_one(&function->total[side],
							(double) own->total / divisor);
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

	if (paths_prune(o->paths, rows))
		memo_free(&o->row.path_of);
}

static void
add_row(Observations *o, const Row *row, const RowFacts *facts)
{
	MemoryContext caller = MemoryContextSwitchTo(o->context);
	double whole;

	o->row_text = 0;
	whole = (double) sum_row(&o->row, row, facts->side, 1 / facts->divisor) /
			facts->divisor;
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
	*row = (Row){p, 0, p->stacks.nodes.count, stacks, sums->stack_weights};
}

/*
 * Sets the row's stacks, and returns false if a weight is negative.  Large
 * symbols are not interned, since the rows may use little of them.
 */
static bool
read_row(Observations *o, Row *row, Pool *pool, const Value *value,
		 uint32 metric)
{
	HeldSymbols *held = value_held_symbols(value, pool);
	bool negative = false;
	StackList list;

	if (o->held && o->held != held && o->held_serial == pool->serial)
		thin_outline_leave(o->held);
	o->held = held;
	o->held_serial = pool->serial;
	if (held)
		return thin_outline(value->stored, metric, held, pool, &row->outline);

	list = value_stacks(value, pool);
	row->count = list.count;
	row->stacks = list.nodes;
	row->weights = list.weights[metric];
	for (uint32 i = 0; i < row->count; i++)
		negative |= row->weights[i] < 0;
	return !negative;
}

void
observations_add(Observations *o, Pool *pool, const Value *value, uint32 metric,
				 const RowFacts *facts)
{
	Row row = {pool->symbols, pool->serial};

	if (!read_row(o, &row, pool, value, metric))
		sum_equal_stacks(&row, value, metric);
	if (facts->divisor > 0)
		add_row(o, &row, facts);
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
