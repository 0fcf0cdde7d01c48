/*
 * json_text.c
 *		Measures, searches and writes the text of JSON.
 */
#include "pgprofile/serve/http/json_text.h"

bool
has_too_many_values(Str text)
{
	size_t values = 0;

	for (size_t i = 0; i < text.len; i++)
		values +=
			text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{';
	return values > MAX_JSON_VALUES;
}

static const char *
skip_blanks(const char *at, const char *end)
{
	while (at < end && (*at == ' ' || (*at >= '\t' && *at <= '\r')))
		at++;
	return at;
}

/*
 * The "," or ":" or closing bracket that follows this value, or else the end.
 */
static const char *
skip_value(const char *at, const char *end)
{
	bool is_in_string = false;
	size_t depth = 0;

	for (; at < end; at++)
	{
		if (*at == '"')
			is_in_string = !is_in_string;
		else if (is_in_string)
			at += *at == '\\' && at + 1 < end;
		else if (*at == '{' || *at == '[')
			depth++;
		else if (*at == '}' || *at == ']')
		{
			if (depth-- == 0)
				break;
		}
		else if (depth == 0 && (*at == ',' || *at == ':'))
			break;
	}
	return at;
}

bool
json_text_next(Str *rest, Str *value)
{
	const char *end;
	const char *start;

	if (rest->len == 0 || strchr("{[,:", rest->data[0]) == NULL)
		return false;
	end = rest->data + rest->len;
	start = skip_blanks(rest->data + 1, end);
	*value = (Str){start, skip_value(start, end) - start};
	*rest = (Str){start + value->len, end - start - value->len};
	return value->len > 0;
}

Str
json_text_member(Str object, const char *quoted_key)
{
	Str key;
	Str value;

	while (json_text_next(&object, &key) && json_text_next(&object, &value))
	{
		if (str_starts_with(key, str_of(quoted_key)))
			return value;
	}
	return NO_STR;
}

bool
json_text_has_string_next(Str rest)
{
	const char *end = rest.data + rest.len;
	const char *start = rest.len > 0 ? skip_blanks(rest.data + 1, end) : end;

	return start < end && *start == '"';
}

static int
append_text(const char *text, size_t length, void *buffer)
{
	appendBinaryStringInfo(buffer, text, length);
	return 0;
}

void
append_json(StringInfo out, json_t *value)
{
	if (json_dump_callback(value, append_text, out, JSON_COMPACT) != 0)
		pg_fatal("out of memory");
	json_decref(value);
}
