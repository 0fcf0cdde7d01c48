/*
 * function_lines.c
 *		The lines of one function, and the lines that call it, in one pass.
 */
#include "analysis/graph/function_lines.h"

#include "analysis/graph/boxes.h"
#include "analysis/graph/function.h"

/* What a frame is to the search. */
#define HAS_NAME 0x1
#define HAS_FILE 0x2 /* too */

typedef struct Tracing
{
	FunctionLines *found;
	FunctionSearch *by_name;
	FunctionSearch *by_file;
	VECTOR(uint8) roles;   /* by frame */
	VECTOR(uint32) places; /* by group, among the lines, or NOT_FOUND */
	IdMap pairs;		   /* likewise, among the calls */
	VECTOR(int64) called;  /* by place of a line, in outermost calls */
	int64 whole;		   /* the sum of those */
	uint64 nodes_before;
} Tracing;

static void
see_new_frames(Tracing *tracing)
{
	const CallTree *t = tracing->found->tree;
	const Profile *p = t->profile;

	for (uint32 i = tracing->roles.count; i < p->frames.keys.count; i++)
	{
		const Frame *frame = frame_at(p, i);

		CHECK_FOR_INTERRUPTS();
		VECTOR_PUSH(tracing->roles) =
			is_function(tracing->by_name, p, frame) * HAS_NAME |
			is_function(tracing->by_file, p, frame) * HAS_FILE;
	}
	while (tracing->places.count < t->groups.count)
		VECTOR_PUSH(tracing->places) = NOT_FOUND;
}

static inline uint32
place_of_line(Tracing *tracing, uint32 group)
{
	uint32 *place = &tracing->places.items[group];

	if (unlikely(*place == NOT_FOUND))
	{
		*place = tracing->found->lines.count;
		VECTOR_PUSH(tracing->found->lines) = (Tally){.group = group};
		VECTOR_PUSH(tracing->called) = 0;
	}
	return *place;
}

static void
add_call(Tracing *tracing, uint32 caller, uint32 group, int64 weight)
{
	FunctionLines *found = tracing->found;
	uint32 *place = idmap_slot(&tracing->pairs, id_pair(caller, group));

	if (*place == NOT_FOUND)
	{
		*place = found->calls.count;
		VECTOR_PUSH(found->calls) = (Tally){caller, group};
	}
	found->calls.items[*place].total.side[SIDE_A] += weight;
}

/* Few nodes have the name, so those are listed first, without a branch. */
static void
trace_outline(const Outline *outline, void *arg)
{
	Tracing *tracing = arg;
	const Outline o = *outline; /* a copy stays in registers */
	const uint32 *group_of = tracing->found->tree->group_of;
	uint32 *parents = outline_parents(outline);
	uint32 *named = raw_array(uint32, o.count);
	uint32 count = 0;
	uint32 called_until = 0;
	const uint8 *roles;

	see_new_frames(tracing);
	roles = tracing->roles.items;
	for (uint32 n = ROOT + 1; n < o.count; n++)
	{
		named[count] = n;
		count += roles[o.frames[n]] & HAS_NAME;
	}
	for (uint32 i = 0; i < count; i++)
	{
		uint32 n = named[i];
		uint32 group = group_of[o.frames[n]];
		int64 total = outline_total(&o, n);
		uint32 place;

		CHECK_FOR_INTERRUPTS();
		outline_prefetch(&o, named, i, count);
		if (!outline_has_weight(&o, n))
			continue;
		place = place_of_line(tracing, group);
		tally_node(&tracing->found->lines.items[place], &o, n,
				   tracing->nodes_before);
		if (n < called_until || !(roles[o.frames[n]] & HAS_FILE))
			continue;
		called_until = o.ends[n];
		tracing->called.items[place] += total;
		tracing->whole += total;
		if (parents[n] != ROOT)
			add_call(tracing, group_of[o.frames[parents[n]]], group, total);
	}
	tracing->nodes_before += o.count;
	pfree(named);
	pfree(parents);
}

/* A light line has no callers, and a light caller becomes (other). */
static void
prune_calls(const Tracing *tracing, double min_share)
{
	FunctionLines *found = tracing->found;
	uint32 other = calltree_add_label(found->tree, OTHER_NAME);
	uint32 kept = 0;

	for (uint32 i = 0; i < found->calls.count; i++)
	{
		Tally call = found->calls.items[i];
		int64 line = tracing->called.items[tracing->places.items[call.group]];

		if (share_of(call.total.side[SIDE_A], tracing->whole) < min_share)
			call.caller = other;
		if (share_of(line, tracing->whole) >= min_share)
			found->calls.items[kept++] = call;
	}
	found->calls.count = kept;
}

/* An order that does not depend on the form in which the stacks came. */
static int
compare_tallies(const void *first, const void *second, void *tree)
{
	const Tally *a = first;
	const Tally *b = second;

	CHECK_FOR_INTERRUPTS();
	DECIDE_BY(calltree_compare_groups(tree, a->group, b->group));
	DECIDE_BY(calltree_compare_groups(tree, a->caller, b->caller));
	return COMPARE(a->total.side[SIDE_A], b->total.side[SIDE_A]);
}

static void
sort_tallies(Tally *tallies, uint32 count, CallTree *t)
{
	if (count > 1)
		qsort_arg(tallies, count, sizeof(Tally), compare_tallies, t);
}

FunctionLines *
function_lines(CallTree *t, Str name, Str file, double min_share)
{
	FunctionLines *found = palloc(sizeof(FunctionLines));
	Tracing tracing;

	Assert(t->group_by == GROUP_BY_LINE);
	do
	{
		*found = (FunctionLines){t};
		tracing = (Tracing){found, function_search(name, NO_STR),
							function_search(name, file)};
	} while (!calltree_read(t, trace_outline, &tracing));
	if (!t->negative)
		prune_calls(&tracing, min_share);
	sort_tallies(found->lines.items, found->lines.count, t);
	sort_tallies(found->calls.items, found->calls.count, t);
	return found;
}
