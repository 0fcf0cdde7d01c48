/*
 * compare.c
 *		Equality, order and hashing, by content.
 *
 * The order is by digest, and among equal digests by stored_compare().  Indexes
 * depend on it, so it must never change.
 *
 * Hash joins and indexes may call these in a context that outlives the row, so
 * they free what they fetch.
 */
#include "pg/datum/datum.h"

#include "common/hashfn.h"
#include "utils/sortsupport.h"

#include "base/scratch.h"

static uint64
arg_digest(FunctionCallInfo fcinfo, int arg)
{
	MemoryContext caller = begin_scratch("profile comparison");
	uint64 digest = arg_stored(fcinfo, arg, NEED_HEADER)->digest;

	end_scratch(caller);
	return digest;
}

static int
compare_arguments(FunctionCallInfo fcinfo)
{
	uint64 first = arg_digest(fcinfo, 0);
	uint64 second = arg_digest(fcinfo, 1);
	MemoryContext caller;
	int order;

	DECIDE_BY(COMPARE(first, second));
	caller = begin_scratch("profile comparison");
	order = stored_compare(arg_stored(fcinfo, 0, NEED_ALL),
						   arg_stored(fcinfo, 1, NEED_ALL));
	end_scratch(caller);
	return COMPARE(order, 0);
}

SQL_FUNCTION(profile_eq)
{
	PG_RETURN_BOOL(compare_arguments(fcinfo) == 0);
}

SQL_FUNCTION(profile_ne)
{
	PG_RETURN_BOOL(compare_arguments(fcinfo) != 0);
}

SQL_FUNCTION(profile_lt)
{
	PG_RETURN_BOOL(compare_arguments(fcinfo) < 0);
}

SQL_FUNCTION(profile_le)
{
	PG_RETURN_BOOL(compare_arguments(fcinfo) <= 0);
}

SQL_FUNCTION(profile_ge)
{
	PG_RETURN_BOOL(compare_arguments(fcinfo) >= 0);
}

SQL_FUNCTION(profile_gt)
{
	PG_RETURN_BOOL(compare_arguments(fcinfo) > 0);
}

SQL_FUNCTION(profile_cmp)
{
	PG_RETURN_INT32(compare_arguments(fcinfo));
}

static int
compare_datums(Datum a, Datum b, SortSupport sort)
{
	return DatumGetInt32(DirectFunctionCall2(profile_cmp, a, b));
}

/* As many of the digest's leading bits as a Datum holds. */
static Datum
digest_datum(FunctionCallInfo fcinfo)
{
	return (Datum) (arg_digest(fcinfo, 0) >>
					(64 - BITS_PER_BYTE * sizeof(Datum)));
}

static Datum
abbreviate(Datum value, SortSupport sort)
{
	return DirectFunctionCall1(digest_datum, value);
}

static bool
never_abort(int count, SortSupport sort)
{
	return false;
}

/* A sort then fetches each header once, and not at each comparison. */
SQL_FUNCTION(profile_sortsupport)
{
	SortSupport sort = (SortSupport) PG_GETARG_POINTER(0);

	sort->comparator = compare_datums;
	if (sort->abbreviate)
	{
		sort->comparator = ssup_datum_unsigned_cmp;
		sort->abbrev_converter = abbreviate;
		sort->abbrev_abort = never_abort;
		sort->abbrev_full_comparator = compare_datums;
	}
	PG_RETURN_VOID();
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
