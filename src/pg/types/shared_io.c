/*
 * shared_io.c
 *		The text and binary forms of profile_symbols, profile_thin,
 *		profile_function_sums and profile_debug_file.
 *
 * The binary form is the stored value, and the text form is its base64.
 */
#include "pg/datum/datum.h"

#include "libpq/pqformat.h"

#include "pg/datum/base64.h"
#include "pg/datum/validate.h"
#include "storage/debug_kinds.h"
#include "storage/function_table.h"

typedef void (*Receiver)(StringInfo out, Str bytes);

static Datum
receive(Receiver receiver, Str bytes)
{
	StringInfo out = varlena_begin();

	receiver(out, bytes);
	return varlena_end(out);
}

static Str
arg_base64(FunctionCallInfo fcinfo, const char *type)
{
	Str bytes = decode_base64(str_of(PG_GETARG_CSTRING(0)));

	if (bytes.data == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid input syntax for type %s", type),
				errdetail("Expected base64 without white space."));
	return bytes;
}

static Str
arg_binary(FunctionCallInfo fcinfo)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int size = message->len - message->cursor;

	return (Str){pq_getmsgbytes(message, size), size};
}

SQL_FUNCTION(profile_symbols_input)
{
	return receive(symbols_receive, arg_base64(fcinfo, "profile_symbols"));
}

SQL_FUNCTION(profile_symbols_recv)
{
	return receive(symbols_receive, arg_binary(fcinfo));
}

SQL_FUNCTION(profile_thin_input)
{
	return receive(thin_receive, arg_base64(fcinfo, "profile_thin"));
}

SQL_FUNCTION(profile_thin_recv)
{
	return receive(thin_receive, arg_binary(fcinfo));
}

SQL_FUNCTION(profile_function_sums_input)
{
	return receive(table_receive, arg_base64(fcinfo, "profile_function_sums"));
}

SQL_FUNCTION(profile_function_sums_recv)
{
	return receive(table_receive, arg_binary(fcinfo));
}

SQL_FUNCTION(profile_debug_file_input)
{
	return receive(debug_file_receive,
				   arg_base64(fcinfo, "profile_debug_file"));
}

SQL_FUNCTION(profile_debug_file_recv)
{
	return receive(debug_file_receive, arg_binary(fcinfo));
}

/* For all these types, which also share the profile's send function. */
SQL_FUNCTION(profile_shared_output)
{
	StringInfo out = makeStringInfo();

	append_base64(out, varlena_bytes(PG_GETARG_BYTEA_PP(0)));
	PG_RETURN_CSTRING(out->data);
}
