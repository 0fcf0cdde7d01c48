/*
 * function.h
 *		Finds one function in the stacks of many rows.
 *
 * Results are cached by node, so a search must be used with only one pool, and
 * be created in that pool's memory context.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_FUNCTION_H
#define PROFILE_ANALYSIS_GRAPH_FUNCTION_H

#include "storage/parts.h"

typedef struct FunctionSearch FunctionSearch;

/* For the frames of this name and, unless it is NO_STR, this file. */
extern FunctionSearch *function_search(Str name, Str file);

extern bool is_function(const FunctionSearch *search, const Profile *p,
						const Frame *frame);

typedef struct FunctionSums
{
	int64 self;
	int64 total; /* a stack counts once, however often it recurses */
} FunctionSums;

extern FunctionSums sum_function(FunctionSearch *search, Pool *pool,
								 const StackList *stacks, uint32 metric);

/*
 * The same for a thin value whose symbols are held, not interned.  They are
 * searched once, which takes one pass and no hashing.
 */
extern FunctionSums sum_function_in_thin(FunctionSearch *search, Pool *pool,
										 const Stored *thin,
										 HeldSymbols *symbols, uint32 metric);

/* Whether any stack of the list has it, whatever the weight. */
extern bool has_function(FunctionSearch *search, Pool *pool,
						 const StackList *stacks);

#endif
