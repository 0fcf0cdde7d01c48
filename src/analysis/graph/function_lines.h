/*
 * function_lines.h
 *		The lines of one function, and the lines that call it, in one pass.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_FUNCTION_LINES_H
#define PROFILE_ANALYSIS_GRAPH_FUNCTION_LINES_H

#include "analysis/graph/top.h"

typedef struct FunctionLines
{
	CallTree *tree;

	/* The groups of that name, in any file. */
	VECTOR(Tally) lines;

	/*
	 * The outermost calls, by the caller's group and the function's.  They are
	 * the boxes at depth 2 of the inverted graph of profile_callers().
	 */
	VECTOR(Tally) calls;
} FunctionLines;

/*
 * The tree must be grouped by line.  The file may be NO_STR.  Calls below
 * min_share are pruned as in that graph, unless there are negative weights.
 */
extern FunctionLines *function_lines(CallTree *t, Str name, Str file,
									 double min_share);

#endif
