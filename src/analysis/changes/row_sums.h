/*
 * row_sums.h
 *		What each function weighs in one row.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_ROW_SUMS_H
#define PROFILE_ANALYSIS_CHANGES_ROW_SUMS_H

#include "analysis/changes/paths.h"
#include "model/stack_map.h"

/* A row's stacks, with weights of which none is negative. */
typedef struct Row
{
	const Profile *symbols;
	uint64 pool_serial; /* 0 if the symbols are the row's own */
	uint32 count;
	const uint32 *stacks;
	const int64 *weights;
	Outline outline; /* in place of those stacks, if it has nodes */
} Row;

typedef struct RowFunction
{
	int64 self;
	int64 total;
	uint32 until; /* in an outline, the end of its last outermost call */
} RowFunction;

/* It grows in the memory context that is current. */
typedef struct RowSums
{
	bool totals; /* if false, a stack counts only for its leaf */
	Paths *paths;

	/* Gives the number of a frame's function.  Its answers are cached. */
	uint32 (*find_function)(void *arg, const Profile *p, const Frame *frame);
	void *arg;

	/*
	 * The last row's functions, and by number what any function weighs there.
	 */
	VECTOR(uint32) listed;
	VECTOR(RowFunction) functions;

	/*
	 * For the most recent pool: the function of each frame and the path of each
	 * stack, plus 1.  Free the latter if the paths are renumbered.
	 */
	uint64 pool_serial;
	MemoryContext memo_context;
	Memo function_of;
	Memo path_of;

	/* Scratch. */
	VECTOR(uint32) row_paths;
	VECTOR(uint32) new_stacks;
} RowSums;

/*
 * Sums a row by function, and returns its whole weight.  Its stacks are added
 * to one side of the paths, with their weights multiplied by the scale.
 */
extern int64 sum_row(RowSums *sums, const Row *row, int side, double scale);

#endif
