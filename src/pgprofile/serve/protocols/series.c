/*
 * series.c
 *		What Pyroscope's labels mean, in both of its protocols.
 */
#include "pgprofile/serve/protocols/series.h"

void
series_init(Series *series)
{
	*series = (Series){.tags = json_object()};
}

void
series_free(Series *series)
{
	json_decref(series->tags);
	free(series->service);
	free(series->name);
}

static bool
set_text(char **text, Str value, Refusal *refusal)
{
	if (!is_text(value))
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "a service or kind is not valid UTF-8 text");
	free(*text);
	*text = value.len > 0 ? pnstrdup(value.data, value.len) : NULL;
	return true;
}

bool
series_has_scope(const Series *series, const char *scope)
{
	const char *own =
		json_string_value(json_object_get(series->tags, "otel.scope.name"));

	return own && strcmp(own, scope) == 0;
}

bool
series_has_differences(const Series *series)
{
	return series->is_difference ||
		   series_has_scope(series, "com.grafana.pyroscope/godeltaprof") ||
		   series_has_scope(series, "com.grafana.alloy/pyroscope.scrape");
}

bool
series_add_label(Series *series, Str name, Str value, Refusal *refusal)
{
	if (str_equal(name, STR("service_name")))
		return set_text(&series->service, value, refusal);
	if (str_equal(name, STR("__name__")))
		return set_text(&series->name, value, refusal);

	if (str_equal(name, STR("__delta__")))
		series->is_difference = str_equal(value, STR("false"));

	/* These are Pyroscope's own, but __session_id__ tells processes apart. */
	if (str_starts_with(name, STR("__")) &&
		!str_equal(name, STR("__session_id__")))
		return true;
	return set_tag(series->tags, name, value, refusal);
}
