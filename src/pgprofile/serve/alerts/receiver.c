/*
 * receiver.c
 *		The addresses of --alertmanager, --webhook and --public-url.
 */
#include "pgprofile/serve/alerts/receiver.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/string.h"

#include "pgprofile/serve/config.h"

#define ALERTS_PATH "api/v2/alerts"
#define WHITESPACE " \t\r\n"
#define MAX_FILE_BYTES 8192

/* The one word in a file, or an empty string if it has anything else. */
static char *
read_word(const char *path, const char *option)
{
	char text[MAX_FILE_BYTES + 1] = "";
	FILE *file = fopen(path, "r");
	size_t size = file ? fread(text, 1, MAX_FILE_BYTES, file) : 0;
	const char *word = text + strspn(text, WHITESPACE);
	size_t length = strcspn(word, WHITESPACE);
	const char *end = word + length + strspn(word + length, WHITESPACE);

	if (file == NULL || ferror(file))
		pg_fatal("could not read the file of --%s: %m", option);
	(void) fclose(file);
	return pnstrdup(word,
					end == text + size && size < MAX_FILE_BYTES ? length : 0);
}

static bool
has_part(CURLU *url, CURLUPart part)
{
	char *text = NULL;
	bool has = curl_url_get(url, part, &text, 0) == CURLUE_OK;

	curl_free(text);
	return has;
}

/* Whether it is a URL of HTTP, with none of the forbidden characters. */
static bool
is_http_url(const char *text, const char *forbidden, bool may_have_user)
{
	CURLU *url = curl_url();
	bool is_valid = is_web_address(text) && strpbrk(text, forbidden) == NULL &&
					curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
					(may_have_user || !has_part(url, CURLUPART_USER));

	curl_url_cleanup(url);
	return is_valid;
}

static char *
with_path(const char *base, const char *path)
{
	return psprintf("%s%s%s", base, pg_str_endswith(base, "/") ? "" : "/",
					path);
}

Receiver
receiver_create(ReceiverType type, const char *value)
{
	bool is_webhook = type == RECEIVER_WEBHOOK;
	const char *option = is_webhook ? "webhook" : "alertmanager";
	char *given =
		value[0] == '@' ? read_word(value + 1, option) : pstrdup(value);
	char *url = is_webhook || pg_str_endswith(given, "/" ALERTS_PATH)
					? pstrdup(given)
					: with_path(given, ALERTS_PATH);
	Receiver receiver = {type};

	if (!is_http_url(given, is_webhook ? "#" : "?#", true))
		usage_error("--%s needs a URL such as %s, or @FILE with one in it",
					option,
					is_webhook ? "https://chat.example.com/hooks/SECRET"
							   : "http://localhost:9093");
	receiver.name =
		psprintf("%s %016llx", option,
				 (unsigned long long) XXH3_64bits(url, strlen(url)));

	/* A proxy leads out of the network, and Alertmanager is inside it. */
	receiver.outgoing = outgoing_create(url, is_webhook ? config.proxy : NULL);
	pfree(url);
	pfree(given);
	return receiver;
}

char *
read_public_url(const char *value)
{
	/* A password or the key for reading would end up in every message. */
	if (!is_http_url(value, "?#", false))
		usage_error("--public-url needs a URL without a user or a query, such "
					"as https://profiles.example.com/");
	return with_path(value, "");
}
