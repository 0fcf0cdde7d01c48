/*
 * calltree.h
 *		The call tree of one metric, with frames grouped as group_by says.
 *
 * Flame graphs, diffs, the top lists and subsampling all work on this tree.
 * It has two sides, so that a diff is the same walk as a single profile, whose
 * side B is all zero.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_CALLTREE_H
#define PROFILE_ANALYSIS_GRAPH_CALLTREE_H

#include "model/function_key.h"
#include "storage/forest.h"

typedef enum GroupBy
{
	GROUP_BY_FUNCTION,
	GROUP_BY_NAME,
	GROUP_BY_LINE,
	GROUP_BY_FILE,
	GROUP_BY_MODULE,
	GROUP_BY_STABLE
} GroupBy;

/* The name of a file, module or thread that is not known. */
#define UNKNOWN_NAME STR("(unknown)")

#define SIDE_A 0
#define SIDE_B 1

typedef struct Weights
{
	int64 side[2];
} Weights;

/* The frames that are the same under group_by. */
typedef struct Group
{
	Frame key;
	Frame shown; /* the key, and the columns on which all its frames agree */
} Group;

typedef struct CallTree
{
	Forest *forest; /* or NULL, if the profile has all the stacks */
	Profile *profile;
	GroupBy group_by;
	uint32 metric;	 /* side A's, in the profile */
	uint32 metric_b; /* of the same name and unit, or NOT_FOUND */
	bool negative;	 /* some stack weighs less than zero */
	bool *weighted;	 /* by stack of the profile: it or one below has weight */
	VECTOR(Group) groups;
	uint32 *group_of;	/* by frame; NOT_FOUND if no stack with weight has it */
	uint32 frames_seen; /* the length of that array */
	uint32 frames_grouped; /* how many have a group */
	Dict group_keys;
	Packed *packed; /* all stacks, or NULL until they are needed at once */

	Tree tree;		 /* its frames are groups; only stacks with weight */
	Weights *self;	 /* by node */
	Weights *total;	 /* by node */
	uint32 *node_of; /* by stack of the profile, unless inverted */
} CallTree;

/*
 * The fields of a frame that group_by compares, the others zero.  For 'stable',
 * the file still has its build's directory, which one frame cannot tell.
 */
extern Frame group_key(Profile *p, const Frame *frame, GroupBy group_by);

/* A group of this frame alone. */
extern Group group_begin(Frame key, const Frame *frame);

/* Orders groups by name, file, and the rest of their keys. */
extern int group_compare(const Profile *p, const Group *a, const Group *b);

/* Shows the key's file and module where the frames' own ones differ. */
extern void group_end(Group *group);

/* Groups a profile's stacks.  Without a side B, metric_b is NOT_FOUND. */
extern CallTree *calltree_build(Profile *p, uint32 metric_a, uint32 metric_b,
								GroupBy group_by);

/* The same up to the groups, for sums that need no tree of them. */
extern CallTree *calltree_groups(Profile *p, uint32 metric_a, uint32 metric_b,
								 GroupBy group_by);

/*
 * Likewise for a forest.  The groups are complete only after its outlines have
 * been read with calltree_read().
 */
extern CallTree *calltree_of_forest(Forest *forest, GroupBy group_by);

/* Says that only the groups will be shown, not the lines of their frames. */
extern void calltree_drop_lines(CallTree *t);

typedef void (*OutlineReader)(const Outline *outline, void *arg);

/*
 * Passes all stacks to the reader, an outline at a time, and adds their groups
 * first.  Returns false if it met a negative weight.  The groups have then been
 * made anew, from the union, and the reader must start again.
 */
extern bool calltree_read(CallTree *t, OutlineReader reader, void *arg);

typedef struct CallTreePass
{
	CallTree *tree;
	OutlineReader reader;
	void *arg;
} CallTreePass;

/* One step of that, as an OutlineTaker whose argument is a CallTreePass. */
extern void calltree_pass(Outline outline, void *arg);

/* The same outlines, all at once. */
extern Packed *calltree_packed(CallTree *t);

/* Builds the whole tree, in a call tree that has only its groups. */
extern void calltree_grow(CallTree *t);

/* Turns the tree over, so that the stacks' leaves are the root's children. */
extern void calltree_invert(CallTree *t);

/* Adds a group that stands for no frame, such as "all". */
extern uint32 calltree_add_label(CallTree *t, Str name);

/* group_compare() by number.  A label comes after a frame of the same name. */
extern int calltree_compare_groups(const CallTree *t, uint32 a, uint32 b);

/* An IdComparator for a tree's nodes, by their groups. */
extern int calltree_compare_nodes(uint32 a, uint32 b, const void *tree);

/* All nodes depth-first, with siblings in that order. */
extern uint32 *calltree_alphabetical(const CallTree *t);

/* Raises an error if a weight is negative, saying what cannot be done then. */
extern void calltree_require_positive(const CallTree *t, const char *action);
extern void refuse_negative(Str metric, const char *action)
	__attribute__((noreturn, cold));

static inline void
weights_add(Weights *sum, Weights more)
{
	sum->side[SIDE_A] += more.side[SIDE_A];
	sum->side[SIDE_B] += more.side[SIDE_B];
}

static inline Weights
weights_less(Weights from, Weights part)
{
	return (Weights){{from.side[SIDE_A] - part.side[SIDE_A],
					  from.side[SIDE_B] - part.side[SIDE_B]}};
}

/* The weights of the samples that have this stack of the profile. */
static inline Weights
calltree_stack_weights(const CallTree *t, uint32 stack)
{
	const Metric *metrics = t->profile->metrics.items;

	return (Weights){{metrics[t->metric].stack_weights[stack],
					  t->metric_b == NOT_FOUND
						  ? 0
						  : metrics[t->metric_b].stack_weights[stack]}};
}

/* The weight of all stacks. */
static inline Weights
calltree_whole(const CallTree *t)
{
	const Metric *metrics = t->profile->metrics.items;

	return (Weights){
		{metrics[t->metric].total,
		 t->metric_b == NOT_FOUND ? 0 : metrics[t->metric_b].total}};
}

/* Whether neighbours in a stack that have the same group are one node. */
static inline bool
calltree_collapses(const CallTree *t)
{
	return t->group_by == GROUP_BY_FILE || t->group_by == GROUP_BY_MODULE;
}

static inline int64
weights_sum(Weights weights)
{
	return weights.side[SIDE_A] + weights.side[SIDE_B];
}

static inline bool
weights_are_zero(Weights weights)
{
	return weights.side[SIDE_A] == 0 && weights.side[SIDE_B] == 0;
}

/* A part as a fraction of a whole, or 0 if either is 0. */
static inline double
share_of(int64 part, int64 whole)
{
	return part == 0 || whole == 0 ? 0 : (double) part / (double) whole;
}

#endif
