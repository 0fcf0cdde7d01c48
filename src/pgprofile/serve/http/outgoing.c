/*
 * outgoing.c
 *		Posts to an address that the operator has named.
 */
#include "pgprofile/serve/http/outgoing.h"

#include "common/string.h"

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/threads.h"

#define MAX_RETRY_SECONDS 86400

struct Outgoing
{
	CURL *curl;
	SimpleStringList reply_headers; /* each "Name: value" */
};

static void
forget_reply(Outgoing *outgoing)
{
	simple_string_list_destroy(&outgoing->reply_headers);
	outgoing->reply_headers = (SimpleStringList){0};
}

static size_t
on_header(char *data, size_t one, size_t size, void *outgoing)
{
	char *line = pnstrdup(data, size);

	line[strcspn(line, "\r\n")] = '\0';
	simple_string_list_append(&((Outgoing *) outgoing)->reply_headers, line);
	pfree(line);
	return size;
}

static size_t
skip_body(char *data, size_t one, size_t size, void *unused)
{
	return size;
}

static int
on_progress(void *unused, curl_off_t a, curl_off_t b, curl_off_t c,
			curl_off_t d)
{
	return is_stopping();
}

bool
is_web_address(const char *url)
{
	return (strncmp(url, "http://", strlen("http://")) == 0 ||
			strncmp(url, "https://", strlen("https://")) == 0) &&
		   pg_is_ascii(url);
}

CURL *
outgoing_handle(const char *proxy)
{
	CURL *curl = curl_easy_init();

	if (curl == NULL)
		pg_fatal("could not initialize libcurl");

	/* Unless both are set, libcurl obeys the environment. */
	curl_easy_setopt(curl, CURLOPT_PROXY, proxy ? proxy : "");
	curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "pgprofile/" PGPROFILE_VERSION);
	return curl;
}

Outgoing *
outgoing_create(const char *url, const char *proxy)
{
	Outgoing *outgoing = pg_malloc0(sizeof(Outgoing));
	CURL *curl = outgoing->curl = outgoing_handle(proxy);

	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long) config.timeout_seconds);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, outgoing);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, skip_body);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	return outgoing;
}

void
outgoing_destroy(Outgoing *outgoing)
{
	curl_easy_cleanup(outgoing->curl);
	forget_reply(outgoing);
	pfree(outgoing);
}

static bool
has_control_character(const char *text)
{
	for (const char *c = text; *c != '\0'; c++)
	{
		if ((unsigned char) *c < ' ' || *c == '\x7f')
			return true;
	}
	return false;
}

PostOutcome
outgoing_post(Outgoing *outgoing, const SimpleStringList *headers, Str body)
{
	CURL *curl = outgoing->curl;

	/* Otherwise libcurl waits for "100 Continue" before a large body. */
	struct curl_slist *list = curl_slist_append(NULL, "Expect:");
	PostOutcome outcome = {0};
	curl_off_t retry_after = 0;
	long status = 0;
	CURLcode code;

	for (SimpleStringListCell *c = headers->head; list && c; c = c->next)
	{
		if (!has_control_character(c->val))
			list = curl_slist_append(list, c->val);
	}
	if (list == NULL)
		pg_fatal("out of memory");
	forget_reply(outgoing);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long) body.len);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.data);
	code = curl_easy_perform(curl);
	curl_slist_free_all(list);

	/* A final status counts, even if the rest of the reply did not come. */
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
	if (status < MHD_HTTP_OK)
	{
		strlcpy(outcome.text, curl_easy_strerror(code), sizeof(outcome.text));
		return outcome;
	}
	outcome.status = (int) status;
	outcome.retry_after = (int) Max(0, Min(retry_after, MAX_RETRY_SECONDS));
	snprintf(outcome.text, sizeof(outcome.text), "status %ld", status);
	return outcome;
}

const char *
outgoing_reply_header(Outgoing *outgoing, const char *name, int index)
{
	size_t length = strlen(name);

	for (SimpleStringListCell *c = outgoing->reply_headers.head; c; c = c->next)
	{
		if (pg_strncasecmp(c->val, name, length) == 0 &&
			c->val[length] == ':' && index-- == 0)
			return c->val + length + 1 + strspn(c->val + length + 1, " \t");
	}
	return NULL;
}

bool
outcome_is_temporary(const PostOutcome *outcome)
{
	return outcome->status == 0 ||
		   outcome->status == MHD_HTTP_REQUEST_TIMEOUT ||
		   outcome->status >= MHD_HTTP_INTERNAL_SERVER_ERROR;
}
