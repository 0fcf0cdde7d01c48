/*
 * sentry/extra.c
 *		The text form's own key, for what the sample format cannot say.
 *
 * It has the source format, and where there is more to say, all of: the level
 * of detail, the extent, the metrics, and the trace links.
 */
#include "formats/sentry/document.h"

static ProfileDetail
read_detail(JsonCursor *c)
{
	Str name = json_read_string(c);

	for (size_t i = 0; i < lengthof(detail_names); i++)
	{
		if (str_equal(name, str_of(detail_names[i])))
			return (ProfileDetail) i;
	}
	json_fail(c, "unknown value \"%s\"", str_for_message(name));
}

static int64
read_at_least(JsonCursor *c, int64 least)
{
	int64 value = json_read_integer(c);

	if (value < least)
		json_fail(c, "the value is less than %lld", (long long) least);
	return value;
}

static void
read_metric(JsonCursor *c, Profile *p)
{
	StringId name = NO_STRING;
	StringId unit = NO_STRING;
	bool is_default = false;
	uint32 expected = p->metrics.count;

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "name"))
			name = profile_name(p, json_read_string(c));
		else if (json_key_is(c, "unit"))
			unit = profile_name(p, json_read_string(c));
		else if (json_key_is(c, "default"))
			is_default = json_read_bool(c);
		else
			json_fail(c, "unknown key");
	}
	if (name == NO_STRING ||
		profile_metric(p, string_at(p, name), string_at(p, unit)) != expected)
		json_fail(c, "the metric needs a name of its own");
	if (is_default)
		p->default_metric = expected;
}

static void
read_link(JsonCursor *c, SentryDocument *doc)
{
	TraceLink link = {
		.stack = NOT_FOUND, .offset = NO_TIME, .duration = NO_TIME};

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "trace_id"))
			link.trace_id = profile_name(doc->p, json_read_text(c));
		else if (json_key_is(c, "thread_id"))
			link.thread = read_sentry_thread_id(c, doc);
		else if (json_key_is(c, "stack_id"))
			link.stack = read_sentry_index(c);
		else if (json_key_is(c, "event"))
			link.event = profile_name(doc->p, json_read_string(c));
		else if (json_key_is(c, "offset_ns"))
			link.offset = read_sentry_time(c, 0);
		else if (json_key_is(c, "duration_ns"))
			link.duration = read_sentry_time(c, 0);
		else
			json_fail(c, "unknown key");
	}
	if (link.trace_id == NO_STRING || link.stack == NOT_FOUND)
		json_fail(c, "a trace needs a \"trace_id\" and a \"stack_id\"");
	profile_add_link(doc->p, link);
}

static void
read_stated(JsonCursor *c, SentryDocument *doc)
{
	Profile *p = doc->p;

	if (json_key_is(c, "detail"))
		p->detail = read_detail(c);
	else if (json_key_is(c, "start_ns"))
		p->extent.start = read_sentry_time(c, 0);
	else if (json_key_is(c, "end_ns"))
		p->extent.end = read_sentry_time(c, 0);
	else if (json_key_is(c, EXTRA_ELAPSED_AT_START))
		doc->elapsed_at_start = read_sentry_time(c, 0);
	else if (json_key_is(c, "duration_ns"))
		p->extent.duration = read_at_least(c, 0);
	else if (json_key_is(c, "profiles"))
		p->extent.profiles = read_at_least(c, 1);
	else if (json_key_is(c, "metrics"))
	{
		json_enter_array(c);
		while (json_next_element(c))
			read_metric(c, p);
	}
	else if (json_key_is(c, "traces"))
	{
		json_enter_array(c);
		while (json_next_element(c))
			read_link(c, doc);
	}
	else
		json_fail(c, "unknown key");
	doc->stated = true;
}

void
read_sentry_extra(JsonCursor *c, SentryDocument *doc)
{
	Profile *p = doc->p;

	doc->has_extra_key = true;
	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "format"))
			p->format = format_named(json_read_string(c));
		else
			read_stated(c, doc);
	}
	if (doc->stated && p->metrics.count == 0)
		json_fail(c, "there are no \"metrics\"");
	if ((p->extent.start == NO_TIME) != (p->extent.end == NO_TIME) ||
		p->extent.end < p->extent.start)
		json_fail(c, "\"start_ns\" and \"end_ns\" are not a range");
	if (p->detail == DETAIL_STACKS && p->links.count > 0)
		json_fail(c, "a profile without samples cannot have \"traces\"");
}
