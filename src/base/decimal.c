/*
 * decimal.c
 *		Exact decimal numbers, from text.
 */
#include "base/decimal.h"

#include "common/int.h"

/* This is beyond the range of a double, but numeric and jsonb can hold it. */
#define MAX_EXPONENT 10000

/* A number that needs more zeros than this is spelled with an exponent. */
#define MAX_PADDING 24

/* 0.DIGITS times 10 to the power of point.  The digits may hold a '.'. */
typedef struct Decimal
{
	bool negative;
	const char *digits; /* from the first that is not zero */
	const char *end;	/* to after the last that is not */
	int64 count;		/* 0 for zero */
	int64 point;
} Decimal;

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool
parse_exponent(const char *c, const char *end, int64 *exponent)
{
	bool negative = c < end && *c == '-';

	if (c < end && (*c == '-' || *c == '+'))
		c++;
	if (c == end)
		return false;
	for (; c < end; c++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!is_digit(*c) || *exponent > PG_INT32_MAX)
			return false;
		*exponent = *exponent * 10 + (*c - '0');
	}
	if (negative)
		*exponent = -*exponent;
	return true;
}

static bool
parse_decimal(Str text, Decimal *d)
{
	const char *c = text.data;
	const char *end;
	const char *dot = NULL;
	bool any = false;
	int64 exponent = 0;

	if (text.len == 0)
		return false;
	end = c + text.len;
	*d = (Decimal){.negative = *c == '-'};
	for (c += d->negative; c < end && (is_digit(*c) || *c == '.'); c++)
	{
		CHECK_FOR_INTERRUPTS();
		if (*c == '.')
		{
			if (dot)
				return false;
			dot = c;
			continue;
		}
		any = true;
		if (*c != '0')
		{
			d->digits = d->digits ? d->digits : c;
			d->end = c + 1;
		}
	}
	if (!any || (c < end && ((*c != 'e' && *c != 'E') ||
							 !parse_exponent(c + 1, end, &exponent))))
		return false;
	if (d->digits == NULL)
		return true;
	dot = dot ? dot : c;
	d->count = d->end - d->digits - (d->digits < dot && dot < d->end);
	d->point = dot - d->digits + (dot < d->digits) + exponent;
	return true;
}

/* The next digit, and zeros after the last. */
static inline int
next_digit(Decimal *d)
{
	if (d->digits == d->end)
		return 0;
	if (*d->digits == '.')
		d->digits++;
	return *d->digits++ - '0';
}

bool
decimal_to_int64(Str text, int scale, int64 *result, bool *exact)
{
	Decimal d;
	int64 value = 0;
	int64 whole;

	if (!parse_decimal(text, &d))
		return false;
	whole = d.count > 0 ? d.point + scale : 0;
	for (int64 i = 0; i < whole; i++)
	{
		if (pg_mul_s64_overflow(value, 10, &value) ||
			pg_add_s64_overflow(value, next_digit(&d), &value))
			return false;
	}
	if (whole >= 0 && next_digit(&d) >= 5 &&
		pg_add_s64_overflow(value, 1, &value))
		return false;
	if (exact)
		*exact = d.count <= whole;
	*result = d.negative ? -value : value;
	return true;
}

static void
append_digits(StringInfo out, Decimal *d, int64 count)
{
	for (; count > 0; count--)
		appendStringInfoCharMacro(out, (char) ('0' + next_digit(d)));
}

bool
decimal_append_canonical(StringInfo out, Str text)
{
	Decimal d;

	if (!parse_decimal(text, &d) || d.point > MAX_EXPONENT ||
		d.count - d.point > MAX_EXPONENT)
		return false;
	if (d.negative && d.count > 0)
		appendStringInfoChar(out, '-');

	if (d.count == 0)
		appendStringInfoChar(out, '0');
	else if (d.point < -MAX_PADDING || d.point - d.count > MAX_PADDING)
	{
		append_digits(out, &d, d.count);
		appendStringInfo(out, "e%d", (int) (d.point - d.count));
	}
	else if (d.point <= 0)
	{
		appendStringInfoString(out, "0.");
		for (int64 i = d.point; i < 0; i++)
			appendStringInfoChar(out, '0');
		append_digits(out, &d, d.count);
	}
	else
	{
		append_digits(out, &d, d.point);
		if (d.count > d.point)
			appendStringInfoChar(out, '.');
		append_digits(out, &d, d.count - d.point);
	}
	return true;
}

void
decimal_append(StringInfo out, int64 value, int scale)
{
	char text[48];

	snprintf(text, sizeof(text), "%llde%d", (long long) value, -scale);
	decimal_append_canonical(out, str_of(text));
}
