/*
 * parse.c
 *		Reading files: profile_parse() and profile_parse_all().
 */
#include "pg/datum/input_limit.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "analysis/graph/reading_cost.h"
#include "formats/reader.h"
#include "pg/datum/rows.h"

static Datum
parse(void *arg, Str data)
{
	FunctionCallInfo fcinfo = arg;
	Profile *p = read_any_format(data, arg_format(fcinfo, 1));

	if (p == NULL)
		PG_RETURN_NULL();
	check_reading_cost(p, &(ReadingCost){0});
	return profile_datum(p);
}

SQL_FUNCTION(profile_parse_bytea)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	return under_input_limit(parse, fcinfo,
							 varlena_bytes(PG_GETARG_BYTEA_PP(0)));
}

SQL_FUNCTION(profile_parse_text)
{
	Str text = arg_text(fcinfo, 0);

	if (text.data == NULL)
		PG_RETURN_NULL();
	if (str_starts_with(text, STR("\\x")))
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("the input is text that spells bytes in hex"),
				errhint("Write ::bytea after the argument."));
	return under_input_limit(parse, fcinfo, text);
}

typedef struct TaggedRows
{
	ReturnSetInfo *result;
	ReadingCost cost;
} TaggedRows;

static void
add_row(Profile *p, Str tags, void *arg)
{
	TaggedRows *rows = arg;
	Datum values[2];
	bool nulls[lengthof(values)] = {0};

	check_reading_cost(p, &rows->cost);
	values[0] = profile_datum(p);
	values[1] = jsonb_datum(tags);
	tuplestore_putvalues(rows->result->setResult, rows->result->setDesc, values,
						 nulls);
}

static Datum
parse_all(void *arg, Str data)
{
	FunctionCallInfo fcinfo = arg;
	TaggedRows rows = {(ReturnSetInfo *) fcinfo->resultinfo};

	check_result_columns(rows.result->setDesc, 2);
	read_each_profile(data, arg_format(fcinfo, 1),
					  sink_that_calls(add_row, &rows));
	return (Datum) 0;
}

/* All rows are made at once, so a file is read whole or not at all. */
SQL_FUNCTION(profile_parse_all)
{
	InitMaterializedSRF(fcinfo, 0);
	if (PG_ARGISNULL(0))
		return (Datum) 0;
	return under_input_limit(parse_all, fcinfo,
							 varlena_bytes(PG_GETARG_BYTEA_PP(0)));
}
