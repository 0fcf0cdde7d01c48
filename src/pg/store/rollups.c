/*
 * rollups.c
 *		Makes a rollup of thin rows, and takes one metric from it.
 */
#include "pg/datum/datum.h"

#include "analysis/merge/metrics.h"
#include "pg/datum/lazy.h"
#include "storage/thin_sum.h"

SQL_FUNCTION(profile_store_fullness)
{
	PG_RETURN_FLOAT8(thin_fullness(thin_open(arg_bytes(fcinfo, 0))));
}

SQL_FUNCTION(profile_store_measures)
{
	StringInfo out = varlena_begin();

	put_measures(out, &thin_open(arg_bytes(fcinfo, 0))->summary);
	return varlena_end(out);
}

/* Like an aggregate, it skips nulls, and gives a null if nothing is left. */
SQL_FUNCTION(profile_store_sum)
{
	ArrayIterator rows =
		array_create_iterator(PG_GETARG_ARRAYTYPE_P(0), 0, NULL);
	StringInfo out = varlena_begin();
	VECTOR(Str) values = {0};
	bool is_null;
	Datum row;

	while (array_iterate(rows, &row, &is_null))
	{
		if (!is_null)
			VECTOR_PUSH(values) = varlena_bytes(PG_DETOAST_DATUM_PACKED(row));
	}
	if (values.count == 0)
		PG_RETURN_NULL();
	thin_sum(out, values.items, values.count);
	return varlena_end(out);
}

SQL_FUNCTION(profile_store_only)
{
	const Value *value = arg_value(fcinfo, 0, NEED_STACKS);
	uint32 metric = choose_metric(&value->summary, arg_text(fcinfo, 1));

	return lazy_datum(value_of_profile(value_one_metric(value, metric)));
}

/* Each total becomes the weight of the empty stack. */
SQL_FUNCTION(profile_store_header)
{
	const Summary *summary = &arg_value(fcinfo, 0, NEED_HEADER)->summary;
	Profile *p = profile_from_summary(summary);

	p->detail = DETAIL_STACKS;
	for (uint32 m = 0; m < summary->metric_count; m++)
		profile_weigh_stack(p, ROOT, m, summary->metrics[m].total);
	return lazy_datum(value_of_profile(p));
}
