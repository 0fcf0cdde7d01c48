/*
 * aggregate.c
 *		What the aggregates' support functions have in common.
 */
#include "pg/aggregates/aggregate.h"

#include "libpq/pqformat.h"

void *
arg_state(FunctionCallInfo fcinfo, int arg)
{
	return PG_ARGISNULL(arg) ? NULL : PG_GETARG_POINTER(arg);
}

Datum
state_datum(FunctionCallInfo fcinfo, void *state)
{
	if (state == NULL)
		PG_RETURN_NULL();
	PG_RETURN_POINTER(state);
}

MemoryContext
state_context(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "aggregate function called in non-aggregate context");
	return context;
}

void
option_differs(const char *name)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s must be the same for all rows of a group", name));
}

/* The argument lasts as long as the deserialized state, so it is not copied. */
StringInfo
arg_message(FunctionCallInfo fcinfo)
{
	Str bytes = varlena_bytes(PG_GETARG_BYTEA_PP(0));
	StringInfo message = palloc0(sizeof(StringInfoData));

	message->data = unconstify(char *, bytes.data);
	message->len = (int) bytes.len;
	return message;
}

void
send_str(StringInfo message, Str s)
{
	pq_sendint32(message, s.data ? s.len + 1 : 0);
	append_str(message, s);
}

Str
receive_str(StringInfo message)
{
	uint32 code = pq_getmsgint(message, 4);

	if (code == 0)
		return NO_STR;
	return (Str){pq_getmsgbytes(message, (int) (code - 1)), code - 1};
}
