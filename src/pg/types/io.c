/*
 * io.c
 *		The type's text and binary forms, and its casts.
 */
#include "pg/datum/datum.h"

#include "libpq/pqformat.h"
#include "utils/builtins.h"

#include "analysis/graph/reading_cost.h"
#include "base/scratch.h"
#include "formats/reader.h"
#include "formats/writer.h"
#include "json/cursor.h"
#include "pg/datum/base64.h"
#include "pg/datum/input_limit.h"
#include "pg/datum/validate.h"

/*
 * A small value can be huge in the sample format, and a line of a dump cannot
 * exceed 1 GB.  Past this size the text form is {"$stored":"<base64>"} instead.
 */
#define MAX_SPELLED_OUT_BYTES (128 * MEGABYTE)
#define STORED_KEY "\"$stored\""

static Datum
receive(Str bytes)
{
	StringInfo buffer = varlena_begin();

	stored_receive(buffer, bytes);
	return varlena_end(buffer);
}

/*
 * The value that the base64 form holds, or NO_STR for other text.  Beside other
 * keys, "$stored" is metadata like any other.
 */
static Str
read_base64_form(Str text)
{
	Str base64 = NO_STR;
	JsonCursor *c;
	Str bytes;

	if (!str_starts_with(text, STR("{" STORED_KEY)))
		return NO_STR;
	c = json_open(text, "profile", "$");
	json_enter_object(c);
	json_next_key(c);
	if (json_peek(c) == TOKEN_STRING)
		base64 = json_read_string(c);
	if (base64.data == NULL || json_next_key(c))
		return NO_STR;
	bytes = decode_base64(base64);
	if (bytes.data == NULL)
		input_error(ERRCODE_INVALID_TEXT_REPRESENTATION, "profile", "$.$stored",
					"expected base64");
	json_close(c);
	return bytes;
}

static char *
write_base64_form(Str bytes)
{
	StringInfo out = makeStringInfo();

	appendStringInfoString(out, "{" STORED_KEY ":\"");
	append_base64(out, bytes);
	appendStringInfoString(out, "\"}");
	return out->data;
}

SQL_FUNCTION(profile_input)
{
	Str text = to_utf8(str_of(PG_GETARG_CSTRING(0)));
	Str bytes = read_base64_form(text);

	return bytes.data ? receive(bytes) : profile_datum(read_sentry(text));
}

SQL_FUNCTION(profile_output)
{
	Stored *stored = arg_stored(fcinfo, 0, NEED_ALL);
	StringInfo json = makeStringInfo();

	if (!write_sentry(json, stored_decode(stored), MAX_SPELLED_OUT_BYTES))
		PG_RETURN_CSTRING(write_base64_form(stored->bytes));
	PG_RETURN_CSTRING(json_for_database(str_of_buffer(json)).data);
}

SQL_FUNCTION(profile_recv)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int size = message->len - message->cursor;

	return receive((Str){pq_getmsgbytes(message, size), size});
}

SQL_FUNCTION(profile_send)
{
	PG_RETURN_BYTEA_P(PG_GETARG_BYTEA_P_COPY(0));
}

static Datum
read_document(void *unused, Str text)
{
	Profile *p = read_sentry(text);

	check_reading_cost(p, &(ReadingCost){0});
	return profile_datum(p);
}

/* Decoding allocates by the header's counts, so those are checked first. */
static Datum
read_stored(void *unused, Str bytes)
{
	if (small_file_bytes != NOT_LOWERED)
	{
		MemoryContext caller = begin_scratch("cost of a stored profile");
		Stored *stored = stored_open(bytes, bytes.len);

		check_decoding_cost(stored);
		check_reading_cost(stored_decode(stored), &(ReadingCost){0});
		end_scratch(caller);
	}
	return receive(bytes);
}

static Datum
read_json(FunctionCallInfo fcinfo, Str text)
{
	Str bytes = read_base64_form(text);

	if (bytes.data == NULL)
		return under_input_limit(read_document, NULL, text);
	refuse_under_input_limit("a profile in base64");
	return under_input_limit(read_stored, NULL, bytes);
}

/* This also serves the type json, which is stored as text. */
SQL_FUNCTION(profile_in_text)
{
	return read_json(fcinfo, arg_text(fcinfo, 0));
}

SQL_FUNCTION(profile_in_jsonb)
{
	return read_json(fcinfo, arg_jsonb_text(fcinfo, 0));
}

/* The decoded profile is freed, to make room for what is made of the text. */
static Str
sample_format(FunctionCallInfo fcinfo)
{
	StringInfo json = makeStringInfo();
	MemoryContext caller = begin_scratch("profile to JSON");

	if (!write_sentry(json, arg_profile(fcinfo, 0), MAX_INPUT_BYTES))
		limit_exceeded("size in bytes of the JSON", MAX_INPUT_BYTES);
	end_scratch(caller);
	return str_of_buffer(json);
}

SQL_FUNCTION(profile_to_json)
{
	return text_datum(json_for_database(sample_format(fcinfo)));
}

SQL_FUNCTION(profile_to_jsonb)
{
	return jsonb_datum(sample_format(fcinfo));
}
