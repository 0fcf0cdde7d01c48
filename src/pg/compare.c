/*
 * compare.c
 *		Equality and hashing, by content.
 */
#include "pg/datum.h"

#include "common/hashfn.h"
#include "utils/memutils.h"

/*
 * Hash joins and indexes may call these in a context that outlives the row, so
 * they free what they fetch.
 */
static MemoryContext
begin_scratch(void)
{
	return MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "profile comparison", ALLOCSET_DEFAULT_SIZES));
}

static void
end_scratch(MemoryContext caller)
{
	MemoryContextDelete(MemoryContextSwitchTo(caller));
}

static uint64
arg_digest(FunctionCallInfo fcinfo, int arg)
{
	MemoryContext caller = begin_scratch();
	uint64 digest = arg_stored(fcinfo, arg, NEED_HEADER)->digest;

	end_scratch(caller);
	return digest;
}

static bool
arguments_equal(FunctionCallInfo fcinfo)
{
	MemoryContext caller;
	bool equal;

	if (arg_digest(fcinfo, 0) != arg_digest(fcinfo, 1))
		return false;
	caller = begin_scratch();
	equal = stored_compare(arg_stored(fcinfo, 0, NEED_ALL),
						   arg_stored(fcinfo, 1, NEED_ALL)) == 0;
	end_scratch(caller);
	return equal;
}

SQL_FUNCTION(profile_eq)
{
	PG_RETURN_BOOL(arguments_equal(fcinfo));
}

SQL_FUNCTION(profile_ne)
{
	PG_RETURN_BOOL(!arguments_equal(fcinfo));
}

SQL_FUNCTION(profile_hash)
{
	return hash_uint32((uint32) arg_digest(fcinfo, 0));
}

SQL_FUNCTION(profile_hash_extended)
{
	return hash_uint32_extended((uint32) arg_digest(fcinfo, 0),
								PG_GETARG_INT64(1));
}
