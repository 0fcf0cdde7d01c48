/*
 * sentry_spans.c
 *		Sentry's transactions and root spans, which lead to parts of profiles.
 *
 * SDKs send a root span in three shapes:
 *
 * - a "transaction", with its ids and data under contexts.trace;
 * - a "span" that is_segment, with its data beside its ids;
 * - a list of such spans, whose data are attributes such as {"value": 7}.
 *
 * jansson's getters pass NULL on, so a missing object needs no test.
 */
#include "pgprofile/serve/protocols/sentry_spans.h"

#include <math.h>

#include "pgprofile/common/clock.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/sentry_json.h"

#define MAX_ID_BYTES 64

/* In the year 2116, where the times of a profile end. */
#define LAST_SECOND 4.6e9

static const char *
text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static const char *
either(const char *first, const char *second)
{
	return first ? first : second;
}

static json_t *
datum_at(const json_t *span, const char *key)
{
	json_t *attribute =
		json_object_get(json_object_get(span, "attributes"), key);

	return attribute ? json_object_get(attribute, "value")
					 : json_object_get(json_object_get(span, "data"), key);
}

static const char *
text_datum_at(const json_t *span, const char *key)
{
	return json_string_value(datum_at(span, key));
}

/* Microseconds, from text or seconds; negative if it is no time. */
static int64
time_at(const json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);
	double seconds = json_is_number(value) ? json_number_value(value) : -1;

	if (json_is_string(value))
		return sentry_read_time(json_string_value(value));
	return fabs(seconds) < LAST_SECOND ? llround(seconds * MICROSECONDS) : -1;
}

int64
transaction_duration(const json_t *event)
{
	int64 start = time_at(event, "start_timestamp");
	int64 end = time_at(event, "timestamp");

	return start >= 0 && end >= start && end < LAST_SECOND * MICROSECONDS
			   ? end - start
			   : 0;
}

static bool
is_id(const char *text)
{
	return text && *text != '\0' && strlen(text) <= MAX_ID_BYTES;
}

/* Completes a span from the object that has its ids, and adds it. */
static bool
add_root(Batch *batch, RootSpan span, const json_t *ids, Refusal *refusal)
{
	json_t *thread = datum_at(ids, "thread.id");
	char digits[MAX_ID_BYTES];

	span.trace_id = text_at(ids, "trace_id");
	span.span_id = text_at(ids, "span_id");
	span.name = either(span.name, "");
	span.op = either(text_at(ids, "op"), text_datum_at(ids, "sentry.op"));
	span.profiler_id = either(span.profiler_id,
							  either(text_datum_at(ids, "sentry.profiler_id"),
									 text_datum_at(ids, "profiler_id")));
	span.thread_id = json_string_value(thread);
	if (json_is_number(thread))
	{
		snprintf(digits, sizeof(digits), "%.0f", json_number_value(thread));
		span.thread_id = digits;
	}

	if (is_id(span.trace_id) && is_id(span.span_id) && span.start >= 0 &&
		span.end >= span.start && span.end < LAST_SECOND * MICROSECONDS)
		return batch_add_span(batch, &span, refusal);
	counter_add(COUNT_DROPPED, 1);
	log_sparingly("dropped a span of \"%s\" that is too large, malformed, or "
				  "without ids or times",
				  span.service);
	return true;
}

bool
add_transaction(Batch *batch, const char *service, json_t *event,
				Refusal *refusal)
{
	json_t *contexts = json_object_get(event, "contexts");
	RootSpan span = {
		.service = service,
		.name = text_at(event, "transaction"),
		.start = time_at(event, "start_timestamp"),
		.end = time_at(event, "timestamp"),
		.profiler_id =
			text_at(json_object_get(contexts, "profile"), "profiler_id"),
		.release = text_at(event, "release"),
		.environment = text_at(event, "environment"),
	};

	return add_root(batch, span, json_object_get(contexts, "trace"), refusal);
}

static bool
add_span(Batch *batch, const char *service, json_t *json, Refusal *refusal)
{
	RootSpan span = {
		.service = service,
		.name = either(text_at(json, "name"), text_at(json, "description")),
		.start = time_at(json, "start_timestamp"),
		.end = Max(time_at(json, "end_timestamp"), time_at(json, "timestamp")),
		.release = text_datum_at(json, "sentry.release"),
		.environment = text_datum_at(json, "sentry.environment"),
	};

	if (json_is_object(json) && text_at(json, "parent_span_id") != NULL &&
		!json_is_true(json_object_get(json, "is_segment")))
		return true;
	return add_root(batch, span, json, refusal);
}

bool
add_spans(Batch *batch, const char *service, json_t *item, Refusal *refusal)
{
	json_t *list = json_object_get(item, "items");

	if (!json_is_array(list))
		return add_span(batch, service, item, refusal);
	for (size_t i = 0; i < json_array_size(list); i++)
	{
		if (!add_span(batch, service, json_array_get(list, i), refusal))
			return false;
	}
	return true;
}
