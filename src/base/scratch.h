/*
 * scratch.h
 *		A memory context for work of which nothing is kept.
 *
 *		MemoryContext caller = begin_scratch("what for");
 *
 *		...
 *		end_scratch(caller);
 */
#ifndef PROFILE_SCRATCH_H
#define PROFILE_SCRATCH_H

#include "base/base.h"

#include "utils/memutils.h"

/* A macro, since PostgreSQL wants a context's name to be a literal. */
#define begin_scratch(name)                                                    \
	MemoryContextSwitchTo(AllocSetContextCreate(CurrentMemoryContext, name,    \
												ALLOCSET_DEFAULT_SIZES))

static inline void
end_scratch(MemoryContext caller)
{
	MemoryContextDelete(MemoryContextSwitchTo(caller));
}

#endif
