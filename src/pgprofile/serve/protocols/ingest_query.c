/*
 * ingest_query.c
 *		Parses the name and the times in the query of Pyroscope's /ingest.
 */
#include "pgprofile/serve/protocols/ingest_query.h"

#include <time.h>

#include "common/int.h"

#include "pgprofile/common/clock.h"

/* In the year 2116, where the times of a profile end. */
#define LAST_TIME (PG_INT64_MAX / 2)

/* Takes the text up to one of these characters, without spaces around it. */
static Str
take_word(const char **text, const char *ends)
{
	Str word;

	*text += strspn(*text, " ");
	word = (Str){*text, strcspn(*text, ends)};
	*text += word.len;
	while (word.len > 0 && word.data[word.len - 1] == ' ')
		word.len--;
	return word;
}

/* There is no quoting: a value ends at the first comma or brace. */
bool
read_series_name(const char *text, Series *series, Refusal *refusal)
{
	Str app = take_word(&text, "{");
	bool has_braces = *text == '{';

	while (*text == '{' || *text == ',')
	{
		Str name;

		text++;
		name = take_word(&text, "=,}");
		if (*text == '=')
		{
			text++;
			if (!series_add_label(series, name, take_word(&text, ",}"),
								  refusal))
				return false;
		}
		else if (name.len > 0)
			return refuse(refusal, MHD_HTTP_BAD_REQUEST,
						  "the tag \"%.*s\" in \"name\" has no value",
						  (int) name.len, name.data);
	}
	if (app.len == 0 ||
		(has_braces && (*text != '}' || text[1 + strspn(text + 1, " ")])))
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "the argument \"name\" must be SERVICE or "
					  "SERVICE{TAG=VALUE,...}");
	return series_add_label(series, STR("__name__"), app, refusal);
}

/* Takes a number and multiplies it, unless that is too much for a time. */
static bool
take_number(const char **text, int64 unit, int64 *product)
{
	size_t digits = strspn(*text, DIGITS);
	long long number = strtoll(*text, NULL, 10);

	*text += digits;
	return digits > 0 && !pg_mul_s64_overflow(number, unit, product) &&
		   *product <= LAST_TIME;
}

/* What follows "now", such as "-10s". */
static bool
read_relative(const char *text, int64 now, int64 *time)
{
	static const char units[] = "smhdw";
	static const int seconds[] = {1, 60, 3600, 86400, 7 * 86400};
	const char *unit;
	int64 offset;
	char sign = *text++;

	*time = now;
	if (sign == '\0')
		return true;
	unit = text + strspn(text, DIGITS);
	if ((sign != '-' && sign != '+') || strlen(unit) != 1 ||
		(unit = strchr(units, *unit)) == NULL ||
		!take_number(&text, seconds[unit - units] * NANOSECONDS, &offset))
		return false;
	*time += sign == '-' ? -offset : offset;
	return true;
}

/* The count of digits gives the unit.  Eight are a date, if they can be. */
static bool
read_absolute(const char *text, int64 *time)
{
	size_t digits = strlen(text);
	struct tm date = {0};
	const char *end = digits == 8 ? strptime(text, "%Y%m%d", &date) : NULL;
	int64 unit = NANOSECONDS;

	if (strspn(text, DIGITS) != digits)
		return false;
	if (end && *end == '\0' && date.tm_year >= 70)
		return !pg_mul_s64_overflow(timegm(&date), NANOSECONDS, time);
	if (digits == 13)
		unit /= 1000;
	else if (digits == 16)
		unit /= 1000000;
	else if (digits == 19)
		unit = 1;
	return take_number(&text, unit, time);
}

bool
read_time_argument(const Request *request, const char *name, int64 now,
				   int64 *time, Refusal *refusal)
{
	const char *text = request_argument(request, name);

	*time = 0;
	if (text == NULL || *text == '\0')
		return true;
	if ((strncmp(text, "now", 3) == 0 ? read_relative(text + 3, now, time)
									  : read_absolute(text, time)) &&
		*time >= 0 && *time <= LAST_TIME)
		return true;
	return refuse(refusal, MHD_HTTP_BAD_REQUEST,
				  "the argument \"%s\" is not a time such as 1790000000 or "
				  "now-10s",
				  name);
}
