/*
 * source_format.c
 *		The names of the formats.
 */
#include "model/source_format.h"

static const char *const names[] = {
	[FORMAT_SENTRY] = "sentry",
	[FORMAT_ENVELOPE] = "envelope",
	[FORMAT_CPUPROFILE] = "cpuprofile",
	[FORMAT_CHROME_TRACE] = "chrome_trace",
	[FORMAT_PERF] = "perf",
	[FORMAT_FOLDED] = "folded",
	[FORMAT_PPROF] = "pprof",
	[FORMAT_SPEEDSCOPE] = "speedscope",
	[FORMAT_JFR] = "jfr",
	[FORMAT_SQL] = "sql",
	[FORMAT_MIXED] = "mixed",
	[FORMAT_OTLP] = "otlp",
	[FORMAT_FIREFOX] = "firefox",
};

const char *
format_name(ProfileFormat format)
{
	return format < lengthof(names) ? names[format] : "unknown";
}

ProfileFormat
format_named(Str name)
{
	for (size_t i = 0; i < lengthof(names); i++)
	{
		if (str_equal(name, str_of(names[i])))
			return (ProfileFormat) i;
	}
	return FORMAT_UNKNOWN;
}
