/*
 * scrape_target.c
 *		What to scrape, and the service and tags to store it under.
 */
#include "pgprofile/serve/protocols/scrape_target.h"

#include <curl/curl.h>

#include "pgprofile/serve/protocols/ingest_query.h"

#define MAX_TARGETS 10000

/* Cuts PPROF_PATH and all after it, and then any slashes, off the end. */
static char *
without_pprof_path(char *text)
{
	char *end = strstr(text, PPROF_PATH);

	if (end == NULL)
		end = strchr(text, '\0');
	while (end > text && end[-1] == '/')
		end--;
	*end = '\0';
	return text;
}

/* Fills in the URL and the address, and the tag "instance" if it is missing. */
static bool
read_url(Target *target, const char *text)
{
	CURLU *url = curl_url();
	char *scheme = NULL, *host = NULL, *port = NULL, *path = NULL;
	bool is_valid =
		strpbrk(text, "?#") == NULL &&
		curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
		curl_url_get(url, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
		(strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0) &&
		curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
		curl_url_get(url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) ==
			CURLUE_OK &&
		curl_url_get(url, CURLUPART_PATH, &path, 0) == CURLUE_OK &&
		is_text(str_of(text));

	if (is_valid)
	{
		target->url = without_pprof_path(pg_strdup(text));
		target->address =
			psprintf("%s:%s%s", host, port, without_pprof_path(path));
		if (json_object_get(target->tags, "instance") == NULL)
			json_object_set_new(target->tags, "instance",
								json_sprintf("%s:%s", host, port));
	}
	curl_free(scheme);
	curl_free(host);
	curl_free(port);
	curl_free(path);
	curl_url_cleanup(url);
	return is_valid;
}

/* Checks now what would otherwise fail for every profile of the target. */
static bool
can_be_stored(const Target *target, Refusal *refusal)
{
	if (target->service && strlen(target->service) > MAX_SERVICE_BYTES)
		return refuse(refusal, 0, "a service has more than %d bytes",
					  MAX_SERVICE_BYTES);
	if (json_object_size(target->tags) > MAX_TAGS ||
		json_dumpb(target->tags, NULL, 0, 0) > MAX_TAGS_BYTES)
		return refuse(refusal, 0,
					  "a target has more than %d tags, or %d bytes of them",
					  MAX_TAGS, MAX_TAGS_BYTES);
	return true;
}

void
targets_append(Targets *targets, Target target)
{
	targets->items =
		pg_realloc(targets->items, (targets->count + 1) * sizeof(Target));
	targets->items[targets->count++] = target;
}

bool
targets_add(Targets *targets, const Series *series, const char *url,
			Refusal *refusal)
{
	const char *service = series->service ? series->service : series->name;
	Target target = {service ? pg_strdup(service) : NULL,
					 json_deep_copy(series->tags)};

	if (targets->count == MAX_TARGETS)
		refuse(refusal, 0, "there are more than %d targets", MAX_TARGETS);
	else if (!read_url(&target, url))
		refuse(refusal, 0,
			   "the address is not that of an http or https server, or has a "
			   "query");
	else if (can_be_stored(&target, refusal))
	{
		targets_append(targets, target);
		return true;
	}
	target_free(&target);
	return false;
}

void
targets_add_option(Targets *targets, const char *text)
{
	const char *end = text + strcspn(text, "{=");
	Refusal refusal = {0};
	Series series;
	char *name;

	if (*end == '{' && strchr(end, '}'))
		end = strchr(end, '}') + 1;
	name = pnstrdup(text, end - text);
	series_init(&series);
	if (*end != '=' || !read_series_name(name, &series, &refusal))
		usage_error("--scrape needs SERVICE=URL or SERVICE{TAG=VALUE,...}=URL, "
					"such as shop{release=1.2}=http://127.0.0.1:6060");
	if (!targets_add(targets, &series, end + 1, &refusal))
		usage_error("--scrape needs SERVICE=URL, but %s", refusal.message);
	series_free(&series);
	pfree(name);
}

void
targets_free(Targets *targets)
{
	for (int i = 0; i < targets->count; i++)
		target_free(&targets->items[i]);
	free(targets->items);
	*targets = (Targets){0};
}

Target
target_copy(const Target *target)
{
	return (Target){target->service ? pg_strdup(target->service) : NULL,
					json_deep_copy(target->tags), pg_strdup(target->url),
					pg_strdup(target->address)};
}

void
target_free(Target *target)
{
	free(target->service);
	json_decref(target->tags);
	free(target->url);
	free(target->address);
}

char *
target_series(const Target *target)
{
	json_t *pair = json_pack("[s?O]", target->service, target->tags);
	char *text = json_dumps(pair, JSON_SORT_KEYS);

	json_decref(pair);
	if (text == NULL)
		pg_fatal("out of memory");
	return text;
}
