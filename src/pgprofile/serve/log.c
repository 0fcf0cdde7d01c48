/*
 * log.c
 *		Messages for the operator and for clients, from any thread.
 */
#include "pgprofile/serve/log.h"

#include <pthread.h>
#include <time.h>

#include "mb/pg_wchar.h"

#define WARNINGS_A_MINUTE 30

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Formats one line of valid UTF-8, with nothing that a terminal would obey. */
__attribute__((format(printf, 2, 0))) static void
format_line(Refusal *line, const char *format, va_list arguments)
{
	char *at = line->message;
	char *end;

	vsnprintf(at, sizeof(line->message), format, arguments);
	for (end = at + strlen(at); end > at && end[-1] == '\n'; end--)
		end[-1] = '\0';
	for (char *c = at; c < end; c++)
	{
		if ((unsigned char) *c < ' ' || *c == '\x7f')
			*c = ' ';
	}
	while ((at += pg_encoding_verifymbstr(PG_UTF8, at, end - at)) < end)
		*at = '?';
}

bool
refuse(Refusal *refusal, int status, const char *format, ...)
{
	va_list arguments;

	refusal->status = status;
	va_start(arguments, format);
	format_line(refusal, format, arguments);
	va_end(arguments);
	return false;
}

void
log_message(enum pg_log_level level, const char *format, ...)
{
	va_list arguments;
	Refusal line;

	va_start(arguments, format);
	format_line(&line, format, arguments);
	va_end(arguments);

	pthread_mutex_lock(&lock);
	pg_log_generic(level, PG_LOG_PRIMARY, "%s", line.message);
	pthread_mutex_unlock(&lock);
}

void
log_sparingly(const char *format, ...)
{
	static time_t minute;
	static int64 count;
	va_list arguments;
	Refusal line;

	va_start(arguments, format);
	format_line(&line, format, arguments);
	va_end(arguments);

	pthread_mutex_lock(&lock);
	if (minute != time(NULL) / 60)
	{
		minute = time(NULL) / 60;
		count = 0;
	}
	if (++count <= WARNINGS_A_MINUTE)
		pg_log_warning("%s", line.message);
	if (count == WARNINGS_A_MINUTE)
		pg_log_warning("further such warnings of this minute are left out");
	pthread_mutex_unlock(&lock);
}
