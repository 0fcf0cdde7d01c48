/*
 * text.h
 *		The text of a picture: names made safe and made to fit, and weights in
 *		units that people read.
 *
 * Users' text goes through svg_printable() once, and svg_append_xml() as it is
 * written.  Numbers are spelled the same in every locale.
 */
#ifndef PROFILE_SVG_TEXT_H
#define PROFILE_SVG_TEXT_H

#include "base/base.h"

/* Of a name or path in a picture. */
#define MAX_TEXT_BYTES 1000

/*
 * A copy of UTF-8 text, cut to a length that a tooltip can hold, in which
 * what XML forbids or a reader cannot see is spelled out, as in \x1b.
 */
extern Str svg_printable(Str text);

/*
 * Appends printable text, escaped for an element's content but not for an
 * attribute.  The output is ASCII, so no database or client encoding can damage
 * the file.
 */
extern void svg_append_xml(StringInfo out, Str text);

/* The columns that text takes in a monospaced font. */
extern int svg_columns(Str text);

/* The text, or as much of it as leaves room for an ellipsis. */
extern Str svg_fit(Str text, int columns);

/*
 * The most informative end of a printable name, for a narrow box: "mallocgc"
 * for runtime.mallocgc, but "HashMap.put" for java.util.HashMap.put.
 */
extern Str svg_short_name(Str name);

/* A multiple of a metric's unit, such as a millisecond. */
typedef struct Prefix
{
	int64 size;
	const char *symbol;
} Prefix;

#define MAX_PREFIXES 5

typedef struct SvgUnit
{
	Prefix prefixes[MAX_PREFIXES]; /* ascending from size 1, by thousands */
	int count;
	bool is_bytes;
} SvgUnit;

/* A count is named after its metric: 12 samples. */
extern SvgUnit svg_unit(Str metric_name, Str unit_name);

/* The largest multiple that does not exceed a weight, else the smallest. */
extern const Prefix *svg_prefix(const SvgUnit *unit, int64 weight);

/* These take no negative numbers: "1,234", then "1.23 ms", then "12.5%". */
extern char *svg_integer(int64 value);
extern char *svg_amount(const SvgUnit *unit, int64 weight);
extern char *svg_percent(double fraction);

/* A place on an axis, to the next smaller multiple: "61.234 s". */
extern char *svg_instant(const SvgUnit *unit, int64 position);

#endif
