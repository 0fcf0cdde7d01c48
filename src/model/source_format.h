/*
 * source_format.h
 *		The format that a profile came from.
 *
 * It is only a label: it is no part of equality, and only the guess at what a
 * profile measures depends on it.  So a value with a label from a later version
 * opens like any other.
 */
#ifndef PROFILE_SOURCE_FORMAT_H
#define PROFILE_SOURCE_FORMAT_H

#include "base/base.h"

/* These numbers are stored. */
typedef enum ProfileFormat
{
	FORMAT_SENTRY = 0,
	FORMAT_ENVELOPE = 1,
	FORMAT_CPUPROFILE = 2,
	FORMAT_CHROME_TRACE = 3,
	FORMAT_PERF = 4,
	FORMAT_FOLDED = 5,
	FORMAT_PPROF = 6,
	FORMAT_SPEEDSCOPE = 7,
	FORMAT_JFR = 8,
	FORMAT_SQL = 9,	   /* made by profile_agg */
	FORMAT_MIXED = 10, /* made of several formats */
	FORMAT_OTLP = 11,
	FORMAT_FIREFOX = 12,
	FORMAT_UNKNOWN = 255
} ProfileFormat;

/* Its name in SQL: "unknown" for any number that is not listed above. */
extern const char *format_name(ProfileFormat format);

/* The format of this name, or FORMAT_UNKNOWN. */
extern ProfileFormat format_named(Str name);

#endif
