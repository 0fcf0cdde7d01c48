/*
 * datum.c
 *		Arguments in and datums out, for every SQL-callable function.
 */
#include "pg/datum/datum.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/timestamp.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "formats/export.h"
#include "pg/datum/lazy.h"
#include "pg/datum/validate.h"
#include "storage/parcel.h"
#include "storage/thin_sum.h"

/* Nearly every header fits in this, which is within one TOAST chunk. */
#define HEADER_GUESS_BYTES 1024

/*
 * Up to this size, fetching the whole value is cheaper than a second TOAST
 * lookup for a slice of it.
 */
#define SMALL_VALUE_BYTES 16384

Str
varlena_bytes(const struct varlena *value)
{
	return (Str){VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

static Str
fetch_prefix(Datum value, size_t size)
{
	return varlena_bytes(PG_DETOAST_DATUM_SLICE(value, 0, (int32) size));
}

static const Value *
open_parcel(Datum value)
{
	return parcel_open(
		varlena_bytes((struct varlena *) DatumGetPointer(value)));
}

static Stored *
lazy_stored(Datum datum, Need need)
{
	const Value *value = lazy_value(datum);
	Str bytes;

	if (need == NEED_HEADER && value->form == VALUE_THIN &&
		!thin_is_sum(value->stored))
		return unconstify(Stored *, value->stored);
	bytes = lazy_bytes(datum);
	return stored_open(bytes, bytes.len);
}

Stored *
datum_stored(Datum value, Need need)
{
	Stored *stored;
	size_t size;
	Str prefix;

	if (lazy_value(value))
		return lazy_stored(value, need);
	if (datum_is_parcel(value))
		return lazy_stored(lazy_datum(open_parcel(value)), need);
	size = toast_raw_datum_size(value) - VARHDRSZ;
	if (need == NEED_ALL || !VARATT_IS_EXTERNAL(DatumGetPointer(value)) ||
		(need == NEED_STACKS && size <= SMALL_VALUE_BYTES))
		return stored_open(varlena_bytes(PG_DETOAST_DATUM_PACKED(value)), size);

	prefix = fetch_prefix(value, HEADER_GUESS_BYTES);
	if (stored_header_size(prefix) > prefix.len)
		prefix = fetch_prefix(value, Min(stored_header_size(prefix), size));
	stored = stored_open(prefix, size);
	if (need == NEED_STACKS)
		stored->bytes =
			fetch_prefix(value, stored_size_through(stored, SECTION_STACKS));
	return stored;
}

Stored *
arg_stored(FunctionCallInfo fcinfo, int arg, Need need)
{
	return PG_ARGISNULL(arg) ? NULL : datum_stored(PG_GETARG_DATUM(arg), need);
}

/* A parcel is never stored, so it is not toasted. */
bool
datum_is_parcel(Datum value)
{
	const struct varlena *bytes = (struct varlena *) DatumGetPointer(value);

	return !VARATT_IS_EXTERNAL(bytes) && !VARATT_IS_COMPRESSED(bytes) &&
		   is_parcel(varlena_bytes(bytes));
}

const Value *
datum_value(Datum value, Need need)
{
	const Value *lazy = lazy_value(value);

	if (lazy)
		return lazy;
	if (datum_is_parcel(value))
		return open_parcel(value);
	return value_of_stored(datum_stored(value, need));
}

const Value *
arg_value(FunctionCallInfo fcinfo, int arg, Need need)
{
	return PG_ARGISNULL(arg) ? NULL : datum_value(PG_GETARG_DATUM(arg), need);
}

const Value *
arg_unsettled(FunctionCallInfo fcinfo, int arg, Need need)
{
	const Value *lazy =
		PG_ARGISNULL(arg) ? NULL : lazy_unsettled(PG_GETARG_DATUM(arg));

	return lazy ? lazy : arg_value(fcinfo, arg, need);
}

const Profile *
arg_samples(FunctionCallInfo fcinfo, int arg)
{
	const Value *value = arg_value(fcinfo, arg, NEED_ALL);
	Profile *p = value_samples(value);

	if (value->form != VALUE_PLAIN)
		validate_all_but_frames(p);
	return p;
}

Profile *
datum_profile(Datum datum)
{
	const Value *value = datum_value(datum, NEED_ALL);
	Profile *p = value_decode(value);

	if (value->form != VALUE_PLAIN)
		validate_all_but_frames(p);
	return p;
}

Profile *
arg_profile(FunctionCallInfo fcinfo, int arg)
{
	return PG_ARGISNULL(arg) ? NULL : datum_profile(PG_GETARG_DATUM(arg));
}

Str
arg_bytes(FunctionCallInfo fcinfo, int arg)
{
	if (arg >= PG_NARGS() || PG_ARGISNULL(arg))
		return NO_STR;
	return varlena_bytes(PG_GETARG_BYTEA_PP(arg));
}

Str
arg_text(FunctionCallInfo fcinfo, int arg)
{
	Str text = arg_bytes(fcinfo, arg);

	return text.data ? to_utf8(text) : NO_STR;
}

const char *
arg_format(FunctionCallInfo fcinfo, int arg)
{
	return PG_ARGISNULL(arg) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(arg));
}

Str
arg_jsonb_text(FunctionCallInfo fcinfo, int arg)
{
	Jsonb *json = PG_GETARG_JSONB_P(arg);

	return to_utf8(
		str_of(JsonbToCString(NULL, &json->root, (int) VARSIZE(json))));
}

bool
arg_flag(FunctionCallInfo fcinfo, int arg)
{
	return !PG_ARGISNULL(arg) && PG_GETARG_BOOL(arg);
}

Str *
texts_in(ArrayType *array, int *count)
{
	Datum *elements;
	bool *nulls;
	Str *texts;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &elements,
					  &nulls, count);
	texts = new_array(Str, *count);
	for (int i = 0; i < *count; i++)
		texts[i] = nulls[i]
					   ? STR("")
					   : to_utf8(varlena_bytes(DatumGetTextPP(elements[i])));
	return texts;
}

static Str
converted(Str text, const char *result)
{
	return result == text.data ? text : str_of(result);
}

Str
to_utf8(Str text)
{
	return converted(text,
					 pg_server_to_any(text.data, (int) text.len, PG_UTF8));
}

Str
from_utf8(Str text)
{
	if (GetDatabaseEncoding() == PG_UTF8)
		return text;
	return converted(text,
					 pg_any_to_server(text.data, (int) text.len, PG_UTF8));
}

Str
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
		check_export_bytes(out->len);
	}
	return str_of_buffer(out);
}

Datum
timestamp_datum(int64 time)
{
	int64 rounded_down = time / NS_PER_USEC - (time % NS_PER_USEC < 0);

	return TimestampTzGetDatum(time_t_to_timestamptz(0) + rounded_down);
}

Datum
text_datum(Str utf8)
{
	Str text = from_utf8(utf8);

	return PointerGetDatum(
		cstring_to_text_with_len(text.data ? text.data : "", (int) text.len));
}

StringInfo
varlena_begin(void)
{
	StringInfo buffer = makeStringInfo();

	appendStringInfoSpaces(buffer, VARHDRSZ);
	return buffer;
}

Datum
varlena_end(StringInfo buffer)
{
	SET_VARSIZE(buffer->data, buffer->len);
	return PointerGetDatum(buffer->data);
}

Datum
profile_datum(const Profile *p)
{
	StringInfo buffer = varlena_begin();

	stored_encode(buffer, p);
	return varlena_end(buffer);
}

static Str
fetch_slice(const void *datum, size_t offset, size_t size)
{
	struct varlena *slice = PG_DETOAST_DATUM_SLICE(
		PointerGetDatum(datum), (int32) offset, (int32) size);
	size_t fetched = VARSIZE(slice) - VARHDRSZ;

	/* The caller frees the bytes, so they must begin their allocation. */
	return (Str){memmove(slice, VARDATA(slice), fetched), fetched};
}

ValueSource
datum_source(Datum value)
{
	return (ValueSource){toast_raw_datum_size(value) - VARHDRSZ, fetch_slice,
						 DatumGetPointer(value)};
}
