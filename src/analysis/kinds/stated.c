/*
 * stated.c
 *		What a request or a user says of a profile, beside the file.
 */
#include "analysis/kinds/stated.h"

#include "json/object.h"
#include "model/profile.h"

#define refuse(c, ...)                                                         \
	input_error(ERRCODE_INVALID_PARAMETER_VALUE, json_format(c), json_path(c), \
				__VA_ARGS__)

static int64
read_amount(JsonCursor *c, int scale)
{
	int64 amount = json_read_scaled(c, scale);

	if (amount < 0 || amount > MAX_TIME)
		refuse(c, "the number is out of range");
	return amount;
}

static void
read_member(JsonCursor *c, Stated *stated)
{
	if (json_key_is(c, "kind"))
		stated->kind = json_read_lasting_text(c);
	else if (json_key_is(c, "name"))
		stated->name = json_read_lasting_text(c);
	else if (json_key_is(c, "units"))
		stated->units = json_read_lasting_text(c);
	else if (json_key_is(c, "aggregation"))
		stated->is_level = str_equal(json_read_string(c), STR("average"));
	else if (json_key_is(c, "sample_rate"))
		stated->sample_rate = read_amount(c, RATE_SCALE);
	else if (json_key_is(c, "duration"))
		stated->duration = read_amount(c, 9);
	else if (json_key_is(c, "cumulative"))
	{
		stated->knows_cumulative = true;
		stated->is_cumulative = json_read_bool(c);
	}
	else if (!json_key_is(c, "sample_types"))
		refuse(c, "the key is unknown");
	else if (json_peek(c) == TOKEN_OBJECT_START)
		stated->sample_types = json_skip(c);
	else
		refuse(c, "expected an object");
}

Stated
read_stated(Str json)
{
	Stated stated = {0};
	JsonCursor *c;

	if (json.data == NULL)
		return stated;
	c = json_open(json, "\"stated\"", "$");
	json_enter_object(c);
	while (json_next_key(c))
	{
		/* An empty string, like null, states nothing. */
		if (strncmp(json_position(c), "\"\"", 2) == 0)
			json_skip(c);
		else if (!json_accept_null(c))
			read_member(c, &stated);
	}
	return stated;
}

Str
stated_of_metric(const Stated *stated, Str metric, Str key)
{
	Str entry;

	if (stated->sample_types.data == NULL)
		return NO_STR;
	entry = json_member(stated->sample_types, metric);
	return str_starts_with(entry, STR("{")) ? json_member(entry, key) : NO_STR;
}
