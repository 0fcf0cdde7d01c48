/*
 * perf/header.c
 *		What is used of the comments that "perf script --header" prints.
 */
#include "formats/perf/header.h"

#include "base/decimal.h"
#include "base/slices.h"
#include "formats/perf/text.h"

#define ONE_SECOND INT64CONST(1000000000)

/* Reads the number after the next "=", and moves past that sign. */
static bool
take_seconds(Str *rest, int64 *time)
{
	size_t sign = slice_before(*rest, "=").len;

	if (sign == rest->len)
		return false;
	*rest = slice_from(*rest, sign + 1);
	return decimal_to_int64(word_after(rest->data, *rest).text,
							NANOSECOND_DIGITS, time, NULL) &&
		   *time >= 0 && time_in_range(*time);
}

/*
 * The lines are like these:
 *
 * # event : name = cycles, ..., sample_type = IP|TID|CALLCHAIN|STACK_USER, ...
 * # reference time: DATE TIME = 1714564800.737842 (TOD) = 127.748 (monotonic)
 *
 * perf moves callers back when it unwinds a copy of the stack, and the CPU's
 * branch records have the calls themselves.
 */
void
perf_read_header_line(PerfHeader *header, Str line)
{
	if (str_starts_with(line, STR("# event : ")))
		header->has_call_addresses |=
			slice_contains(line, STR("|STACK_USER")) ||
			slice_contains(line, STR("branch_sample_type = USER|CALL_STACK"));
	else if (str_starts_with(line, STR("# reference time: ")))
		header->has_reference = take_seconds(&line, &header->time_of_day) &&
								take_seconds(&line, &header->perf_time);
}

int64
perf_time_of_day(const PerfHeader *header, int64 time)
{
	int64 elapsed = time - header->perf_time;

	/*
	 * perf reads the clocks as it starts to record.  A time well before that is
	 * not on its clock, but was printed with --reltime or --deltatime.
	 */
	if (!header->has_reference || elapsed < -ONE_SECOND ||
		!time_in_range(header->time_of_day + elapsed))
		return NO_TIME;
	return header->time_of_day + elapsed;
}
