/*
 * unions.h
 *		What a large merge remembers of its stacks in the pools of its readers.
 *
 * A query may call a function on the same merge for many rows, and adding up
 * its parts costs far more than the rest of such a call.
 */
#ifndef PROFILE_UNIONS_H
#define PROFILE_UNIONS_H

#include "storage/pool.h"

typedef struct Unions Unions;

/* For a merge with so many metrics.  They grow in the current context. */
extern Unions *unions_create(uint32 metrics);

/* Sets a copy of the merge's stacks in this pool, or returns false. */
extern bool unions_find(const Unions *unions, const Pool *pool,
						StackList *stacks);

/* Keeps a copy, until a few more have been added. */
extern void unions_add(Unions *unions, const Pool *pool, StackList stacks);

#endif
