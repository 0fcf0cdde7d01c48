/*
 * blame.c
 *		The functions that explain the rises of a comparison.
 */
#include "analysis/watch/blame.h"

#include <math.h>

#include "analysis/graph/calltree.h"
#include "analysis/identity/generated.h"
#include "analysis/identity/origin.h"

/* A function with less than this part of its weight on one side is absent. */
#define ABSENT 0.25

/* Of the series that score this part of the best score, the deepest is taken */
#define NEARLY 0.97

/* A relative of a certain rise need only have so many standard errors. */
#define PLAUSIBLE 3

typedef struct Sides
{
	double of[2];
} Sides;

struct Blame
{
	const History *history;
	const Comparison *comparison;
	Tree tree; /* its frames are functions */
	VECTOR(Sides) self;
	Sides *total;		/* by node, including what is set aside */
	bool *is_outermost; /* by node: no caller is the same function */
	bool *is_aside;
	bool *is_tried; /* by series */
};

static void
add_side(Blame *b, int side, const Value *merge)
{
	const History *h = b->history;
	uint32 m = 0;
	CallTree *t;
	uint32 *node_of;
	uint32 *function_of;
	double divisor;

	while (m < merge->summary.metric_count &&
		   !str_equal(merge->summary.metrics[m].name, h->metric))
		m++;
	if (m == merge->summary.metric_count ||
		merge->summary.metrics[m].total <= 0)
		return;
	divisor = (double) (h->is_level ? merge->summary.extent.profiles
									: merge->summary.metrics[m].total);
	t = calltree_of_forest(forest_of_value(merge, m), GROUP_BY_FUNCTION);
	calltree_grow(t);
	function_of = new_array(uint32, t->groups.count);
	for (uint32 g = 0; g < t->groups.count; g++)
		function_of[g] =
			history_function(h, t->profile, &t->groups.items[g].key);

	/* A negligible function counts as a part of its caller. */
	node_of = new_array(uint32, t->tree.nodes.count);
	for (uint32 n = ROOT + 1; n < t->tree.nodes.count; n++)
	{
		const TreeNode *node = &t->tree.nodes.items[n];
		uint32 f = function_of[node->frame];

		CHECK_FOR_INTERRUPTS();
		node_of[n] = f == NOT_FOUND
						 ? node_of[node->parent]
						 : tree_child(&b->tree, node_of[node->parent], f);
		if (node_of[n] == b->self.count)
			VECTOR_PUSH(b->self) = (Sides){{0}};
		b->self.items[node_of[n]].of[side] +=
			(double) t->self[n].side[SIDE_A] / divisor;
	}
}

Blame *
blame_begin(const History *h, const Comparison *c, const Value *merges[2])
{
	Blame *b = new_array(Blame, 1);
	const TreeNode *nodes;

	*b = (Blame){h, c};
	tree_init(&b->tree);
	VECTOR_PUSH(b->self) = (Sides){{0}};
	add_side(b, SIDE_A, merges[SIDE_A]);
	add_side(b, SIDE_B, merges[SIDE_B]);
	nodes = b->tree.nodes.items;
	b->total = new_array(Sides, b->self.count);
	b->is_outermost = new_array(bool, b->self.count);
	b->is_aside = new_array(bool, b->self.count);
	b->is_tried = new_array(bool, h->series_count);
	for (uint32 n = b->self.count - 1; n > ROOT; n--)
	{
		uint32 above = nodes[n].parent;

		CHECK_FOR_INTERRUPTS();
		b->self.items[n].of[SIDE_A] *= c->drift;
		for (int side = SIDE_A; side <= SIDE_B; side++)
		{
			b->total[n].of[side] += b->self.items[n].of[side];
			b->total[above].of[side] += b->total[n].of[side];
		}
		while (above != ROOT && nodes[above].frame != nodes[n].frame)
			above = nodes[above].parent;
		b->is_outermost[n] = above == ROOT;
	}
	return b;
}

/* How much more it weighs after than the drift predicts. */
static double
excess_of(Sides weight)
{
	return weight.of[SIDE_B] - weight.of[SIDE_A];
}

/* By node, whether its stack counts in a series.  NOT_FOUND stands for all. */
static bool *
stacks_of(const Blame *b, uint32 series)
{
	const TreeNode *nodes = b->tree.nodes.items;
	bool *inside = new_array(bool, b->self.count);

	for (uint32 n = ROOT + 1; n < b->self.count; n++)
		inside[n] = series == NOT_FOUND ||
					nodes[n].frame == FUNCTION_OF(series) ||
					(!IS_SELF(series) && inside[nodes[n].parent]);
	return inside;
}

void
blame_set_aside(Blame *b, uint32 series)
{
	bool *inside = stacks_of(b, series);

	for (uint32 n = ROOT + 1; n < b->self.count; n++)
		b->is_aside[n] |= inside[n];
	pfree(inside);
}

typedef struct Portion
{
	double excess;
	double depth; /* the mean of its stacks' function */
	double weight;
} Portion;

/* Each series' part of the stacks of one that are not set aside. */
static Portion *
parts_within(const Blame *b, uint32 series)
{
	const TreeNode *nodes = b->tree.nodes.items;
	bool *inside = stacks_of(b, series);
	Sides *below = new_array(Sides, b->self.count);
	Portion *parts = new_array(Portion, b->history->series_count);

	for (uint32 n = b->self.count - 1; n > ROOT; n--)
	{
		Sides own =
			inside[n] && !b->is_aside[n] ? b->self.items[n] : (Sides){{0}};

		CHECK_FOR_INTERRUPTS();
		for (int side = SIDE_A; side <= SIDE_B; side++)
		{
			below[n].of[side] += own.of[side];
			below[nodes[n].parent].of[side] += below[n].of[side];
		}
		for (int is_self = !b->is_outermost[n]; is_self <= 1; is_self++)
		{
			Portion *part = &parts[SERIES_OF(nodes[n].frame, is_self)];
			Sides weight = is_self ? own : below[n];

			part->excess += excess_of(weight);
			part->weight += weight.of[SIDE_B];
			if (part->weight > 0)
				part->depth += (nodes[n].depth - part->depth) *
							   weight.of[SIDE_B] / part->weight;
		}
	}
	pfree(inside);
	pfree(below);
	return parts;
}

/*
 * A cause scores more than its callers, which have unchanged stacks too, and
 * than its callees, which lack some of the changed ones.
 */
static double
score_of(const Blame *b, uint32 series)
{
	const Rise *rise = &b->comparison->rises[series];
	double before = rise->before * b->comparison->drift;

	return pow(sqrt(Max(rise->before + rise->size, before)) - sqrt(before), 2);
}

static bool
is_plausible(const Blame *b, uint32 series, const Portion *left)
{
	const Rise *rise = &b->comparison->rises[series];
	double excess = rise->size + rise->before * (1 - b->comparison->drift);

	return !b->is_tried[series] && rise->size > PLAUSIBLE * rise->error &&
		   left[series].excess >=
			   Max(Max(excess, rise->size) / 2, rise->before / 25);
}

static bool
is_library(const Blame *b, uint32 function)
{
	const History *h = b->history;
	Frame frame = *frame_at(h->p, h->shown[function]);

	frame.in_app = h->keys.items[h->shown[function]].in_app;
	frame.module = h->keys.items[h->shown[function]].module;
	return frame_is_library(h->p, &frame, h->app_is_marked);
}

/*
 * The callee or caller of a rise that explains it best.  For a library's
 * function, it is the innermost one of the application that has the same rise.
 */
static uint32
best_relative(const Blame *b, uint32 seed, const Portion *left)
{
	uint32 count = b->history->series_count;
	Portion *parts = parts_within(b, seed);
	double top = 0;
	uint32 best = seed;
	uint32 owner = NOT_FOUND;

	for (uint32 s = 0; s < count; s++)
	{
		if (is_plausible(b, s, left) &&
			parts[s].excess >= parts[seed].excess / 2)
			top = Max(top, score_of(b, s));
	}
	for (uint32 s = 0; s < count; s++)
	{
		if (is_plausible(b, s, left) &&
			parts[s].excess >= parts[seed].excess / 2 &&
			score_of(b, s) >= NEARLY * top &&
			(score_of(b, best) < NEARLY * top ||
			 parts[s].depth > parts[best].depth))
			best = s;
	}
	pfree(parts);
	if (!is_library(b, FUNCTION_OF(best)))
		return best;

	parts = parts_within(b, best);
	for (uint32 s = SERIES_OF(0, false); s < count; s += 2)
	{
		if (is_plausible(b, s, left) &&
			parts[s].excess >= 0.7 * parts[best].excess &&
			!is_library(b, FUNCTION_OF(s)) &&
			(owner == NOT_FOUND || parts[s].depth > parts[owner].depth))
			owner = s;
	}
	pfree(parts);
	return owner == NOT_FOUND ? best : owner;
}

static bool
is_absent(Sides weight, int side)
{
	return weight.of[side] < ABSENT * weight.of[1 - side];
}

/* Marks the functions whose code a series' cost could have been moved from. */
static bool *
homes_of(const Blame *b, uint32 series, const Sides *totals)
{
	const TreeNode *nodes = b->tree.nodes.items;
	uint32 f = FUNCTION_OF(series);
	uint32 root = b->history->series_count / 2;
	double *calls = new_array(double, root + 1);
	bool *is_home = new_array(bool, root + 1);

	for (uint32 n = ROOT + 1; n < b->self.count; n++)
	{
		uint32 above = nodes[n].parent;

		if (nodes[n].frame != f || !b->is_outermost[n])
			continue;
		while (above != ROOT && is_absent(totals[nodes[above].frame], SIDE_A))
			above = nodes[above].parent;
		calls[above == ROOT ? root : nodes[above].frame] +=
			excess_of(b->total[n]);
	}
	for (uint32 caller = 0; caller <= root; caller++)
		is_home[caller] =
			calls[caller] >= 0.05 * b->comparison->rises[series].size;
	return is_home;
}

/*
 * A renaming or a new helper takes its weight from the caller's own code or
 * from its other callees, and an inlined helper gives its weight to the caller.
 */
static void
check_moved(const Blame *b, Cause *cause)
{
	const History *h = b->history;
	const Comparison *c = b->comparison;
	const TreeNode *nodes = b->tree.nodes.items;
	uint32 f = FUNCTION_OF(cause->series);
	uint32 own = h->series_count / 2; /* stands for the callers' own code */
	const Frame *key = &h->keys.items[h->shown[f]];
	Sides *totals = new_array(Sides, own);
	Sides *beside = new_array(Sides, own + 1);
	int first = Max(c->window.first, c->window.end - 4);
	double size = c->rises[cause->series].size;
	double fallen = 0;
	double largest = 0;
	GeneratedName generated;
	bool *is_home;
	bool is_new;

	for (uint32 n = ROOT + 1; n < b->self.count; n++)
	{
		for (int side = SIDE_A; b->is_outermost[n] && side <= SIDE_B; side++)
			totals[nodes[n].frame].of[side] += b->total[n].of[side];
	}
	is_home = homes_of(b, cause->series, totals);
	is_new = is_absent(totals[f], SIDE_A) ||
			 parse_generated_name(string_at(h->p, key->name),
								  string_at(h->p, key->file), &generated);
	for (uint32 n = ROOT + 1; n < b->self.count; n++)
	{
		uint32 above = nodes[n].parent;
		uint32 caller = above == ROOT ? own : nodes[above].frame;
		bool is_inlined =
			caller == f && is_absent(totals[nodes[n].frame], SIDE_B);

		for (int side = SIDE_A; nodes[n].frame != f && side <= SIDE_B; side++)
		{
			if (is_home[nodes[n].frame])
				beside[own].of[side] += b->self.items[n].of[side];
			if (is_inlined ? IS_SELF(cause->series) : is_home[caller])
				beside[nodes[n].frame].of[side] += b->total[n].of[side];
		}
	}
	for (uint32 g = 0; g <= own; g++)
	{
		double change = excess_of(beside[g]);
		double weight = beside[g].of[SIDE_A];
		double variance =
			pow(c->spread * weight, 2) +
			2 * counting_variance(c->window.line, weight + change / 2, first,
								  c->window.end);
		bool is_gone = g < own && is_absent(totals[g], SIDE_B);
		bool is_added = g < own && is_absent(totals[g], SIDE_A);

		if (!(is_gone || is_added || is_new || g == own) ||
			(!is_gone && !is_added && change * change < 4 * variance))
			continue;
		fallen -= change;
		if (is_gone && -change > largest)
		{
			largest = -change;
			cause->predecessor = g;
		}
	}

	/* What else rose beside it only matters if it is what was renamed. */
	if (fabs(largest - size) < size / 5)
		fallen = largest;
	cause->is_moved = fallen >= 0.65 * size;

	/* Its callers may have been edited too, between the two sides. */
	for (uint32 g = 0; g < own && !cause->is_moved; g++)
	{
		if (is_absent(totals[f], SIDE_A) && is_absent(totals[g], SIDE_B) &&
			fabs(excess_of(totals[f]) + excess_of(totals[g])) < size / 4)
			*cause = (Cause){cause->series, true, g};
	}
}

bool
blame_next(Blame *b, Cause *cause)
{
	Portion *left = parts_within(b, NOT_FOUND);
	uint32 seed = NOT_FOUND;

	for (uint32 s = 0; s < b->history->series_count; s++)
	{
		if (b->comparison->rises[s].passes && is_plausible(b, s, left) &&
			(seed == NOT_FOUND || score_of(b, s) > score_of(b, seed)))
			seed = s;
	}
	if (seed == NOT_FOUND)
		return false;
	*cause = (Cause){best_relative(b, seed, left), false, NOT_FOUND};
	check_moved(b, cause);
	blame_set_aside(b, cause->series);
	b->is_tried[seed] = b->is_tried[cause->series] = true;

	/* The total is what people look at, if it shows the rise as well. */
	if (IS_SELF(cause->series) &&
		b->comparison->rises[cause->series - 1].passes)
		cause->series--;
	return true;
}
