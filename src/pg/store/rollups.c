/*
 * rollups.c
 *		What a store must know of values before it merges or shrinks them.
 */
#include "pg/datum/datum.h"

#include "storage/column.h"

/*
 * How much of a merge's range a thin value takes: the largest of its summed
 * absolute weights, its duration and its count of profiles, as a fraction of
 * 2^63.  Values whose fractions sum to less than 1 cannot overflow a merge.
 */
SQL_FUNCTION(profile_store_fullness)
{
	const Stored *thin = open_after_prefix(arg_bytes(fcinfo, 0));
	ThinColumns columns = thin_columns(thin, MAX_ITEMS + 1);
	int64 most =
		Max(thin->summary.extent.duration, thin->summary.extent.profiles);

	for (uint32 m = 0; m < thin->summary.metric_count; m++)
	{
		int64 magnitude = 0;

		CHECK_FOR_INTERRUPTS();
		get_column(&columns.weights, columns.scratch, thin->stacks);
		for (uint32 i = 0; i < thin->stacks; i++)
			add_magnitude(&magnitude, columns.scratch[i]);
		most = Max(most, magnitude);
	}
	PG_RETURN_FLOAT8((double) most / (double) PG_INT64_MAX);
}

/*
 * Whether a merge of rows can be shrunk with their symbols.  A merge drops the
 * frames' details, so its stacks are not in symbols that have any.
 */
SQL_FUNCTION(profile_store_can_share)
{
	const Stored *symbols = open_after_prefix(arg_bytes(fcinfo, 0));

	PG_RETURN_BOOL(symbols->sections[SECTION_FRAME_DETAILS].size == 0);
}
