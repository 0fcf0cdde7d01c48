/*
 * oddity.c
 *		What makes a profile unfit to be merged with a store's others.
 *
 * No flame graph can be drawn of a merge that has a negative weight.  And a
 * weight of 146 years, which is -1 or the like taken for unsigned, would hide
 * all the others.
 */
#include "pg/store/oddity.h"

#include "utils/builtins.h"

#include "analysis/kinds/table.h"
#include "storage/column.h"
#include "storage/thin.h"

#define MAX_TOTAL (INT64CONST(1) << 62)

static uint32
thin_negative_metric(const Stored *thin)
{
	ThinColumns columns = thin_columns(thin, MAX_ITEMS + 1);

	for (uint32 m = 0; m < thin->summary.metric_count; m++)
	{
		get_column(&columns.weights, columns.scratch, thin->stacks);
		for (uint32 i = 0; i < thin->stacks; i++)
		{
			if (columns.scratch[i] < 0)
				return m;
		}
	}
	return NOT_FOUND;
}

char *
oddity_of(const Value *value)
{
	const Summary *summary = &value->summary;
	uint32 negative = value->form == VALUE_THIN
						  ? thin_negative_metric(value->stored)
						  : stored_negative_metric(value->stored);

	if (negative != NOT_FOUND)
		return psprintf("metric \"%s\" has a negative weight",
						str_for_message(summary->metrics[negative].name));
	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		const MetricTotal *metric = &summary->metrics[m];

		if (metric->total / Max(summary->extent.profiles, 1) >
			(MAX_TOTAL - 1) /
				standard_metric(metric->name, metric->unit).factor)
			return psprintf("metric \"%s\" has a total of 2^62 or more, which "
							"in nanoseconds is 146 years",
							str_for_message(metric->name));
	}
	return NULL;
}

SQL_FUNCTION(profile_store_oddity)
{
	const Value *value = arg_value(fcinfo, 0, NEED_STACKS);
	char *message =
		oddity_of(value->form == VALUE_THIN
					  ? value
					  : value_of_stored(arg_stored(fcinfo, 0, NEED_STACKS)));

	if (message == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(message));
}
