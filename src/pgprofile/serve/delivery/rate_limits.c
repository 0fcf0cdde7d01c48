/*
 * rate_limits.c
 *		Which kinds of item Sentry has asked not to be sent, and until when.
 */
#include "pgprofile/serve/delivery/rate_limits.h"

#include <pthread.h>

#include "pgprofile/common/clock.h"

#define HEADER "X-Sentry-Rate-Limits"

/* For a 429 that does not say how long. */
#define DEFAULT_SECONDS 60

/*
 * A type may count towards several categories, and then any of them stops it.
 */
static const struct
{
	const char *type;
	const char *category;
} categories[] = {
	{"attachment", "attachment"},
	{"attachment", "attachment_item"},
	{"check_in", "monitor"},
	{"event", "error"},
	{"feedback", "feedback"},
	{"log", "log_byte"},
	{"log", "log_item"},
	{"otel_log", "log_item"},
	{"profile", "profile"},
	{"profile_chunk", "profile_chunk"},
	{"profile_chunk", "profile_chunk_ui"},
	{"raw_security", "security"},
	{"replay_event", "replay"},
	{"replay_recording", "replay"},
	{"replay_video", "replay"},
	{"session", "session"},
	{"sessions", "session"},
	{"span", "span"},
	{"statsd", "metric_bucket"},
	{"trace_metric", "trace_metric"},
	{"transaction", "transaction"},
};

/* Each is the steady_time() at which a limit ends. */
struct RateLimits
{
	pthread_mutex_t lock;
	double of_all;
	double of_category[lengthof(categories)];
};

RateLimits *
rate_limits_create(void)
{
	RateLimits *limits = palloc0(sizeof(RateLimits));

	pthread_mutex_init(&limits->lock, NULL);
	return limits;
}

/* Reads SECONDS:CATEGORY;CATEGORY:SCOPE..., where no category means all. */
static bool
read_limit(RateLimits *limits, char *text)
{
	char *names;
	double until = steady_time() + (double) strtol(text, &names, 10);
	const char *name;

	if (names != text && *names == '.')
	{
		until++;
		names += 1 + strspn(names + 1, DIGITS);
	}
	if (names == text || *names++ != ':')
		return false;
	names[strcspn(names, ":")] = '\0';
	if (names[strspn(names, " ")] == '\0')
		limits->of_all = Max(limits->of_all, until);
	while ((name = strsep(&names, "; ")) != NULL)
	{
		for (size_t i = 0; i < lengthof(categories); i++)
		{
			if (strcmp(name, categories[i].category) == 0)
				limits->of_category[i] = Max(limits->of_category[i], until);
		}
	}
	return true;
}

void
rate_limits_update(RateLimits *limits, Outgoing *outgoing,
				   const PostOutcome *outcome)
{
	int seconds =
		outcome->retry_after > 0 ? outcome->retry_after : DEFAULT_SECONDS;
	bool has_limit = false;
	const char *header;

	pthread_mutex_lock(&limits->lock);
	for (int i = 0; (header = outgoing_reply_header(outgoing, HEADER, i)); i++)
	{
		char *copy = pstrdup(header);

		for (char *rest = copy; rest != NULL;)
			has_limit |= read_limit(limits, strsep(&rest, ","));
		pfree(copy);
	}
	if (!has_limit && outcome->status == MHD_HTTP_TOO_MANY_REQUESTS)
		limits->of_all = Max(limits->of_all, steady_time() + seconds);
	pthread_mutex_unlock(&limits->lock);
}

bool
rate_limits_forbid(RateLimits *limits, const char *type)
{
	double until;

	pthread_mutex_lock(&limits->lock);
	until = limits->of_all;
	for (size_t i = 0; i < lengthof(categories); i++)
	{
		if (strcmp(type, categories[i].type) == 0)
			until = Max(until, limits->of_category[i]);
	}
	pthread_mutex_unlock(&limits->lock);
	return steady_time() < until;
}
