/*
 * io.c
 *		The type's text and binary forms, its casts, and profile_parse().
 */
#include "pg/datum.h"

#include "common/base64.h"
#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "model/json_cursor.h"
#include "read/reader.h"
#include "write/writer.h"

/*
 * A small value can have a huge sample format, and a line of a dump ends at
 * 1 GB.  Past this size the text form is {"$stored":"<base64>"} instead.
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

static Datum
read_base64_form(Str text)
{
	JsonCursor *c = json_open(text, "profile", "$");
	Str base64;
	void *bytes;
	int size;

	json_enter_object(c);
	json_next_key(c);
	base64 = json_read_string(c);
	size = pg_b64_dec_len((int) base64.len);
	bytes = palloc(size);
	size = pg_b64_decode(base64.data, (int) base64.len, bytes, size);
	if (size < 0)
		json_fail(c, "expected base64");
	if (json_next_key(c))
		json_fail(c, "no other key may stand beside " STORED_KEY);
	json_close(c);
	return receive((Str){bytes, size});
}

static Datum
read_text_form(Str text)
{
	if (str_starts_with(text, STR("{" STORED_KEY)))
		return read_base64_form(text);
	return profile_datum(read_sentry(text));
}

/*
 * Outside a UTF8 database, writes all but ASCII as \u escapes: a dump must not
 * fail on a name that the database's encoding lacks.
 */
static Str
json_for_database(Str json)
{
	StringInfo out;

	if (GetDatabaseEncoding() == PG_UTF8)
		return json;
	out = makeStringInfo();
	for (size_t i = 0; i < json.len;)
	{
		const unsigned char *c = (const unsigned char *) json.data + i;
		pg_wchar code = utf8_to_unicode(c);

		CHECK_FOR_INTERRUPTS();
		if (code < 0x80)
			appendStringInfoCharMacro(out, (char) code);
		else if (code < 0x10000)
			appendStringInfo(out, "\\u%04x", code);
		else
			appendStringInfo(out, "\\u%04x\\u%04x",
							 0xD800 + ((code - 0x10000) >> 10),
							 0xDC00 + (code & 0x3FF));
		i += pg_utf_mblen(c);
	}
	return str_of_buffer(out);
}

static char *
write_base64_form(Str bytes)
{
	StringInfo out = makeStringInfo();

	/* In pieces, since pg_b64_enc_len() overflows past 512 MB. */
	const size_t piece = 3 * MEGABYTE;

	appendStringInfoString(out, "{" STORED_KEY ":\"");
	for (size_t done = 0; done < bytes.len; done += piece)
	{
		int size = (int) Min(bytes.len - done, piece);

		CHECK_FOR_INTERRUPTS();
		enlargeStringInfo(out, pg_b64_enc_len(size));
		out->len += pg_b64_encode((const void *) (bytes.data + done), size,
								  out->data + out->len, pg_b64_enc_len(size));
	}
	appendStringInfoString(out, "\"}");
	return out->data;
}

SQL_FUNCTION(profile_input)
{
	return read_text_form(to_utf8(str_of(PG_GETARG_CSTRING(0))));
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

/* For json too, which is text. */
SQL_FUNCTION(profile_in_text)
{
	return read_text_form(arg_text(fcinfo, 0));
}

SQL_FUNCTION(profile_in_jsonb)
{
	Jsonb *document = PG_GETARG_JSONB_P(0);
	char *text = JsonbToCString(NULL, &document->root, (int) VARSIZE(document));

	return read_text_form(to_utf8(str_of(text)));
}

static Str
sample_format(FunctionCallInfo fcinfo)
{
	StringInfo json = makeStringInfo();

	if (!write_sentry(json, arg_profile(fcinfo, 0), MAX_INPUT_BYTES))
		limit_exceeded("size in bytes of the JSON", MAX_INPUT_BYTES);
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

static Datum
parse(FunctionCallInfo fcinfo, Str data)
{
	Profile *p = read_any_format(
		data, PG_ARGISNULL(1) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(1)));

	if (p == NULL)
		PG_RETURN_NULL();
	return profile_datum(p);
}

SQL_FUNCTION(profile_parse_bytea)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	return parse(fcinfo, varlena_bytes(PG_GETARG_BYTEA_PP(0)));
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
	return parse(fcinfo, text);
}
