/*
 * sentry_json.c
 *		JSON as Sentry's SDKs write it.
 */
#include "pgprofile/serve/delivery/sentry_json.h"

#include "pgprofile/common/clock.h"
#include "pgprofile/serve/http/json_text.h"

#include <time.h>

#define ESCAPE_BYTES 6 /* of \uXXXX */

/* The number in the \uXXXX that stands here, or -1. */
static long
escape_at(const char *text, const char *end)
{
	char digits[5] = {0};

	if (end - text < ESCAPE_BYTES || text[0] != '\\' || text[1] != 'u')
		return -1;
	memcpy(digits, text + 2, 4);
	return strspn(digits, "0123456789abcdefABCDEF") == 4
			   ? strtol(digits, NULL, 16)
			   : -1;
}

/*
 * An SDK that shortens a string can leave half a surrogate pair, which jansson
 * refuses, as PostgreSQL does \u0000.  Both become U+FFFD, as in a profile.
 */
static void
repair_escapes(char *text, const char *end)
{
	static const char replacement[] = {'\\', 'u', 'F', 'F', 'F', 'D'};

	for (; text < end; text++)
	{
		long code = escape_at(text, end);

		if (code >> 10 == 0xD800 >> 10 &&
			escape_at(text + ESCAPE_BYTES, end) >> 10 == 0xDC00 >> 10)
			text += ESCAPE_BYTES;
		else if (code == 0 || (code >= 0xD800 && code <= 0xDFFF))
			memcpy(text, replacement, sizeof(replacement));
		text += *text == '\\';
	}
}

json_t *
sentry_load_object(Str text)
{
	json_error_t error;
	json_t *json;
	char *copy;

	if (has_too_many_values(text))
		return NULL;
	copy = memcpy(palloc(text.len), text.data, text.len);
	repair_escapes(copy, copy + text.len);
	json = json_loadb(copy, text.len, 0, &error);
	if (json == NULL && json_error_code(&error) == json_error_numeric_overflow)
		json = json_loadb(copy, text.len, JSON_DECODE_INT_AS_REAL, NULL);
	pfree(copy);
	if (json_is_object(json))
		return json;
	json_decref(json);
	return NULL;
}

int64
sentry_read_time(const char *text)
{
	struct tm time = {0};
	struct tm zone = {0};
	int64 fraction = 0;

	text = strptime(text, "%Y-%m-%dT%H:%M:%S", &time);
	if (text && *text == '.')
	{
		int64 unit = MICROSECONDS;

		for (text++; *text >= '0' && *text <= '9'; text++)
			fraction += (*text - '0') * (unit /= 10);
	}
	if (text && *text != '\0')
		text = strptime(text, "%z", &zone);
	if (text == NULL || *text != '\0')
		return -1;
	return (timegm(&time) - zone.tm_gmtoff) * MICROSECONDS + fraction;
}
