/*
 * writer.c
 *		Writes JSON.
 */
#include "json/writer.h"

#include "utils/builtins.h"

#include "base/decimal.h"
#include "json/plain.h"

static void
append_escape(StringInfo out, unsigned char c)
{
	static const char *const short_forms[] = {
		['"'] = "\\\"", ['\\'] = "\\\\", ['\b'] = "\\b", ['\f'] = "\\f",
		['\n'] = "\\n", ['\r'] = "\\r",	 ['\t'] = "\\t"};

	if (short_forms[c])
		appendStringInfoString(out, short_forms[c]);
	else
		appendStringInfo(out, "\\u%04x", c);
}

void
json_append_quoted(StringInfo out, Str utf8)
{
	appendStringInfoCharMacro(out, '"');
	for (size_t done = 0; done < utf8.len;)
	{
		const char *from = utf8.data + done;
		size_t plain = skip_plain(from, utf8.data + utf8.len) - from;

		CHECK_FOR_INTERRUPTS();
		append_str(out, (Str){from, plain});
		done += plain;
		if (done < utf8.len && !is_plain(utf8.data[done]))
			append_escape(out, utf8.data[done++]);
	}
	appendStringInfoCharMacro(out, '"');
}

/* Writes a comma, unless a document, container or member has just begun. */
static inline void
separate(StringInfo out)
{
	int last = out->len > 0 ? out->data[out->len - 1] : '[';

	CHECK_FOR_INTERRUPTS();
	if (last != '[' && last != '{' && last != ':')
		appendStringInfoCharMacro(out, ',');
}

void
json_begin_object(StringInfo out)
{
	separate(out);
	appendStringInfoCharMacro(out, '{');
}

void
json_end_object(StringInfo out)
{
	appendStringInfoCharMacro(out, '}');
}

void
json_begin_array(StringInfo out)
{
	separate(out);
	appendStringInfoCharMacro(out, '[');
}

void
json_end_array(StringInfo out)
{
	appendStringInfoCharMacro(out, ']');
}

void
json_write_key(StringInfo out, Str key)
{
	json_write_string(out, key);
	appendStringInfoCharMacro(out, ':');
}

void
json_write_string(StringInfo out, Str utf8)
{
	separate(out);
	json_append_quoted(out, utf8);
}

void
json_write_integer(StringInfo out, int64 value)
{
	separate(out);
	enlargeStringInfo(out, MAXINT8LEN + 1);
	out->len += pg_lltoa(value, out->data + out->len);
}

void
json_write_bool(StringInfo out, bool value)
{
	json_write_raw(out, value ? STR("true") : STR("false"));
}

void
json_write_null(StringInfo out)
{
	json_write_raw(out, STR("null"));
}

void
json_write_decimal(StringInfo out, int64 value, int scale)
{
	separate(out);
	decimal_append(out, value, scale);
}

void
json_write_raw(StringInfo out, Str json)
{
	separate(out);
	append_str(out, json);
}

void
json_write_string_member(StringInfo out, Str key, Str utf8)
{
	if (utf8.data == NULL)
		return;
	json_write_key(out, key);
	json_write_string(out, utf8);
}

void
json_write_integer_member(StringInfo out, Str key, int64 value)
{
	json_write_key(out, key);
	json_write_integer(out, value);
}

void
json_write_bool_member(StringInfo out, Str key, bool value)
{
	json_write_key(out, key);
	json_write_bool(out, value);
}

void
json_begin_object_member(StringInfo out, Str key)
{
	json_write_key(out, key);
	json_begin_object(out);
}

void
json_begin_array_member(StringInfo out, Str key)
{
	json_write_key(out, key);
	json_begin_array(out);
}

void
json_write_members(StringInfo out, Str object)
{
	if (object.len > 2)
		json_write_raw(out, (Str){object.data + 1, object.len - 2});
}
