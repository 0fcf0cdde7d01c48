/*
 * text.c
 *		The text of a picture.
 */
#include "svg/text.h"

#include <math.h>

#include "mb/pg_wchar.h"

#include "base/decimal.h"

#define ELLIPSIS "\xE2\x80\xA6"

/* The character at *position, which moves past it. */
static pg_wchar
next_char(Str text, size_t *position)
{
	const unsigned char *at = (const unsigned char *) text.data + *position;

	*position += pg_utf_mblen(at);
	return utf8_to_unicode(at);
}

/* A picture makes many small strings, and a buffer starts at a kilobyte. */
static char *
shrink(StringInfo buffer)
{
	char *text = pstrdup(buffer->data);

	pfree(buffer->data);
	return text;
}

Str
svg_printable(Str text)
{
	StringInfoData out;
	size_t position = 0;

	initStringInfo(&out);
	while (position < text.len && out.len < MAX_TEXT_BYTES)
	{
		size_t from = position;
		pg_wchar c = next_char(text, &position);

		if (c < 0x20 || (c >= 0x7F && c <= 0x9F))
			appendStringInfo(&out, "\\x%02x", c);
		/* Line separators, what reorders the text around, and non-characters */
		else if ((c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) ||
				 c == 0xFFFE || c == 0xFFFF)
			appendStringInfo(&out, "\\u%04x", c);
		else
			append_str(&out, (Str){text.data + from, position - from});
	}
	if (position < text.len)
		appendStringInfoString(&out, ELLIPSIS);
	return str_of(shrink(&out));
}

void
svg_append_xml(StringInfo out, Str text)
{
	for (size_t position = 0; position < text.len;)
	{
		pg_wchar c = next_char(text, &position);

		CHECK_FOR_INTERRUPTS();
		if (c == '<')
			appendStringInfoString(out, "&lt;");
		else if (c == '>')
			appendStringInfoString(out, "&gt;");
		else if (c == '&')
			appendStringInfoString(out, "&amp;");
		else if (c > 0x7F)
			appendStringInfo(out, "&#%u;", c);
		else
			appendStringInfoCharMacro(out, (char) c);
	}
}

/* The width of the character at *position, which moves past it. */
static int
next_columns(Str text, size_t *position)
{
	int columns = pg_encoding_dsplen(PG_UTF8, text.data + *position);

	next_char(text, position);
	return columns;
}

int
svg_columns(Str text)
{
	int columns = 0;

	for (size_t position = 0; position < text.len;)
		columns += next_columns(text, &position);
	return columns;
}

Str
svg_fit(Str text, int columns)
{
	size_t kept = 0;

	if (svg_columns(text) <= columns)
		return text;
	for (size_t position = 0; (columns -= next_columns(text, &position)) > 0;)
		kept = position;
	return str_of(psprintf("%.*s" ELLIPSIS, (int) kept, text.data));
}

/* Whether the last part of a name is meaningful without the part before it. */
static bool
stands_alone(Str end)
{
	/* Python's special methods, Rust's closures, and compilers' suffixes */
	static const char *const vague[] = {"__",		  "{{",	   "isra.",
										"constprop.", "part.", "llvm."};

	for (int i = 0; i < lengthof(vague); i++)
		if (str_starts_with(end, str_of(vague[i])))
			return false;

	/* Rust's hash.  Printable text is terminated. */
	if (end.data[0] == 'h' && strspn(end.data + 1, "0123456789abcdef") == 16)
		return false;
	return end.len > strlen("func1") &&
		   !(end.data[0] >= '0' && end.data[0] <= '9');
}

Str
svg_short_name(Str name)
{
	Str shortest = name;
	int nesting = 0;

	for (size_t i = 1; i + 1 < name.len; i++)
	{
		char c = name.data[i];
		Str end = {name.data + i + 1, name.len - i - 1};

		if (strchr("([<{", name.data[i - 1]))
			nesting++;
		else if (strchr(")]>}", name.data[i - 1]))
			nesting--;
		if (nesting != 0)
			continue;

		/* What follows a space is a remark, or the name is prose. */
		if (c == ' ')
			break;
		if ((c == '/' || c == '.' || (c == ':' && name.data[i - 1] == ':')) &&
			stands_alone(end))
			shortest = end;
	}
	return shortest;
}

/* Each is a thousand of the one before. */
static const char *const time_units[MAX_PREFIXES][2] = {
	{"nanoseconds", "ns"},
	{"microseconds", "\xC2\xB5s"},
	{"milliseconds", "ms"},
	{"seconds", "s"}};

static const char *const byte_units[MAX_PREFIXES][2] = {{"bytes", "B"},
														{"kilobytes", "kB"},
														{"megabytes", "MB"},
														{"gigabytes", "GB"},
														{"terabytes", "TB"}};

/*
 * If the unit belongs to this family, gives it the family's multiples from its
 * own upwards.
 */
static bool
find_prefixes(SvgUnit *unit, Str name, const char *const family[][2])
{
	int64 size = 0;

	for (int i = 0; i < MAX_PREFIXES && family[i][0]; i++)
	{
		size = str_equal(name, str_of(family[i][0])) ? 1 : size * 1000;
		if (size > 0)
			unit->prefixes[unit->count++] = (Prefix){size, family[i][1]};
	}
	return size > 0;
}

SvgUnit
svg_unit(Str metric_name, Str unit_name)
{
	SvgUnit unit = {0};

	unit.is_bytes = find_prefixes(&unit, unit_name, byte_units);
	if (unit.is_bytes || find_prefixes(&unit, unit_name, time_units))
		return unit;
	if (unit_name.len == 0 || str_equal(unit_name, STR("count")))
		unit_name = metric_name;
	unit.prefixes[unit.count++] =
		(Prefix){1, svg_fit(svg_printable(unit_name), 24).data};
	return unit;
}

const Prefix *
svg_prefix(const SvgUnit *unit, int64 weight)
{
	const Prefix *prefix = &unit->prefixes[unit->count - 1];

	while (prefix->size > Max(weight, 1))
		prefix--;
	return prefix;
}

char *
svg_integer(int64 value)
{
	char *digits = psprintf(INT64_FORMAT, value);
	size_t left = strlen(digits);
	char *grouped = palloc0(2 * left);

	for (char *to = grouped; left > 0;)
	{
		*to++ = *digits++;
		if (--left > 0 && left % 3 == 0)
			*to++ = ',';
	}
	return grouped;
}

/*
 * Rounds to three significant digits, but keeps all digits before the point and
 * at most two after it.
 */
static char *
rounded(double value)
{
	int decimals = value < 10 ? 2 : 1;
	StringInfoData out;

	if (value >= 100)
		return svg_integer((int64) round(Min(value, 9e18)));
	initStringInfo(&out);
	decimal_append(&out, (int64) round(value * pow(10, decimals)), decimals);
	return shrink(&out);
}

char *
svg_amount(const SvgUnit *unit, int64 weight)
{
	const Prefix *prefix = svg_prefix(unit, weight);

	if (weight == 1 && strcmp(prefix->symbol, "samples") == 0)
		return pstrdup("1 sample");
	return psprintf("%s %s",
					prefix->size == 1
						? svg_integer(weight)
						: rounded((double) weight / (double) prefix->size),
					prefix->symbol);
}

char *
svg_instant(const SvgUnit *unit, int64 position)
{
	const Prefix *prefix = svg_prefix(unit, position);
	int64 thousandth = prefix->size / 1000;
	StringInfoData out;

	if (thousandth == 0)
		return svg_amount(unit, position);
	initStringInfo(&out);
	decimal_append(&out, position / thousandth, 3);
	appendStringInfo(&out, " %s", prefix->symbol);
	return shrink(&out);
}

char *
svg_percent(double fraction)
{
	if (fraction > 0 && fraction < 0.0001)
		return pstrdup("<0.01%");
	return psprintf("%s%%", rounded(100 * fraction));
}
