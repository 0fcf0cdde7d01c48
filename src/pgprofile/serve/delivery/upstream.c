/*
 * upstream.c
 *		The Sentry project that a DSN names, and what it is sent.
 */
#include "pgprofile/serve/delivery/upstream.h"

#include <curl/curl.h>
#include <time.h>

#include "pgprofile/common/clock.h"
#include "pgprofile/serve/delivery/sentry_json.h"
#include "pgprofile/serve/http/json_text.h"
#include "pgprofile/serve/http/pack.h"
#include "pgprofile/serve/http/unpack.h"

/* Sentry corrects only a clock that is wrong by much more. */
#define NEGLIGIBLE_WAIT (10 * NANOSECONDS)

/* Larger envelopes are compressed, as Sentry's SDK for Node.js does. */
#define MAX_PLAIN_BYTES (32 * 1024)

/* Turns a DSN into the address of its envelopes, or returns NULL. */
static char *
endpoint_of(CURLU *url)
{
	char *path = NULL;
	char *endpoint = NULL;
	char *project;
	char *new_path;

	if (curl_url_get(url, CURLUPART_PATH, &path, 0) != CURLUE_OK)
		return NULL;
	project = strrchr(path, '/');
	*project++ = '\0';
	new_path = psprintf("%s/api/%s/envelope/", path, project);
	if (*project != '\0' &&
		curl_url_set(url, CURLUPART_PATH, new_path, 0) == CURLUE_OK &&
		curl_url_set(url, CURLUPART_USER, NULL, 0) == CURLUE_OK &&
		curl_url_set(url, CURLUPART_PASSWORD, NULL, 0) == CURLUE_OK)
		curl_url_get(url, CURLUPART_URL, &endpoint, 0);
	pfree(new_path);
	curl_free(path);
	return endpoint;
}

bool
upstream_init(Upstream *upstream, const char *dsn)
{
	CURLU *url = curl_url();

	*upstream = (Upstream){.dsn = dsn};
	if (is_web_address(dsn) && strpbrk(dsn, "?#") == NULL &&
		curl_url_set(url, CURLUPART_URL, dsn, 0) == CURLUE_OK &&
		curl_url_get(url, CURLUPART_USER, &upstream->key, 0) == CURLUE_OK &&
		upstream->key[0] != '\0')
		upstream->endpoint = endpoint_of(url);
	curl_url_cleanup(url);
	return upstream->endpoint != NULL;
}

/* Replaces a member of an object if it is this string. */
static void
replace_member(json_t *object, const char *name, Str old, const char *new)
{
	const char *value = json_string_value(json_object_get(object, name));

	if (value && str_equal(str_of(value), old))
		json_object_set_new(object, name, json_string(new));
}

void
upstream_blank_key(json_t *envelope_header, Str key)
{
	if (json_object_get(envelope_header, "dsn"))
		json_object_set_new(envelope_header, "dsn", json_string(""));

	/* Any other key is that of the service in which the trace began. */
	replace_member(json_object_get(envelope_header, "trace"), "public_key", key,
				   "");
}

static void
postpone_sent_at(json_t *header, int64 waited)
{
	const char *text = json_string_value(json_object_get(header, "sent_at"));
	int64 microseconds = text ? sentry_read_time(text) : -1;
	time_t seconds = microseconds / MICROSECONDS + waited / NANOSECONDS;
	char later[64];
	struct tm time;

	if (microseconds >= 0 && waited > NEGLIGIBLE_WAIT &&
		gmtime_r(&seconds, &time) &&
		strftime(later, sizeof(later), "%Y-%m-%dT%H:%M:%SZ", &time) > 0)
		json_object_set_new(header, "sent_at", json_string(later));
}

static void
add_header(SimpleStringList *headers, const char *name, const char *value)
{
	char *line = psprintf("%s: %s", name, value);

	simple_string_list_append(headers, line);
	pfree(line);
}

PostOutcome
upstream_post(const Upstream *upstream, Outgoing *outgoing,
			  const json_t *envelope_header, Str items, json_t *sender,
			  int64 waited)
{
	char *auth =
		psprintf("Sentry sentry_version=7, sentry_key=%s", upstream->key);
	json_t *header = json_deep_copy(envelope_header);
	const Str blank = STR("");
	SimpleStringList headers = {0};
	StringInfoData body;
	PostOutcome outcome;
	const char *name;
	json_t *value;

	replace_member(header, "dsn", blank, upstream->dsn);
	replace_member(json_object_get(header, "trace"), "public_key", blank,
				   upstream->key);
	postpone_sent_at(header, waited);
	initStringInfo(&body);
	append_json(&body, header);
	appendStringInfoChar(&body, '\n');
	append_str(&body, items);

	add_header(&headers, "X-Sentry-Auth", auth);
	add_header(&headers, "Content-Type", "application/x-sentry-envelope");
	json_object_foreach(sender, name, value)
	{
		if (json_is_string(value))
			add_header(&headers, name, json_string_value(value));
	}
	if (body.len > MAX_PLAIN_BYTES)
	{
		pack_gzip(&body);
		add_header(&headers, "Content-Encoding", "gzip");
	}
	outcome = outgoing_post(outgoing, &headers, str_of_buffer(&body));
	simple_string_list_destroy(&headers);
	pfree(body.data);
	pfree(auth);
	return outcome;
}
