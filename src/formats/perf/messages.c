/*
 * perf/messages.c
 *		Passes over perf's own warnings in the output of "perf script".
 */
#include "formats/perf/messages.h"

#include "formats/perf/line.h"

/* A line of a message, by its two ends.  Anything may stand between them. */
typedef struct LinePattern
{
	Str head;
	Str tail;
} LinePattern;

/* perf prints this above each warning about the recording as a whole. */
#define WARNING_LINE "Warning:"

/* First lines that are distinct enough to be found inside another line. */
static const LinePattern interruptions[] = {
	{STR_INIT(""), STR_INIT(WARNING_LINE)},
	{STR_INIT("Failed to open "), STR_INIT(", continuing without symbols")},
	{STR_INIT("no symbols found in "),
	 STR_INIT(", maybe install a debug package?")},
	{STR_INIT("addr2line "), STR_INIT(": could not read first record")},
};

static const LinePattern other_lines[] = {
	/* On a library that is missing or has changed. */
	{STR_INIT("/"), STR_INIT(" not found, continuing without symbols")},
	{STR_INIT("["), STR_INIT(" not found, continuing without symbols")},
	{STR_INIT("/"), STR_INIT("Restart the long running apps that use it!")},
	{STR_INIT("addr2line: "), STR_INIT("")},
	{STR_INIT("BFD: "), STR_INIT("")},

	/* From "perf record", earlier in a pipeline. */
	{STR_INIT("[ perf record: "), STR_INIT("]")},

	/* Below WARNING_LINE. */
	{STR_INIT("Processed "), STR_INIT("!")},
	{STR_INIT("Check IO/CPU overload!"), STR_INIT("")},
	{STR_INIT("AUX data "), STR_INIT("!")},
	{STR_INIT("Are you running a KVM guest "), STR_INIT("")},
	{STR_INIT("Found "), STR_INIT("!")},
	{STR_INIT("Is this an older tool "), STR_INIT("")},
	{STR_INIT(""), STR_INIT(" reporting to linux-kernel@vger.kernel.org.")},
	{STR_INIT(""), STR_INIT(" samples with id not present in the header")},
	{STR_INIT(""), STR_INIT(" events were discarded for this reason.")},
	{STR_INIT(""), STR_INIT(" unprocessable samples recorded.")},
	{STR_INIT("Do you have a KVM guest "), STR_INIT("")},
	{STR_INIT(""), STR_INIT(" out of order events recorded.")},
	{STR_INIT(""), STR_INIT(" instruction trace errors")},
};

/* The offset at which the first line of a message begins, else the length. */
static size_t
find_interruption(Str line)
{
	for (int i = 0; i < lengthof(interruptions); i++)
	{
		const LinePattern *pattern = &interruptions[i];

		if (!str_ends_with(line, pattern->tail))
			continue;
		for (size_t len = pattern->tail.len; len <= line.len; len++)
		{
			if (str_starts_with((Str){line.data + line.len - len, len},
								pattern->head))
				return line.len - len;
		}
	}
	return line.len;
}

/* The decoder of Intel PT or CoreSight prints these among the records. */
static bool
is_trace_error(Str line)
{
	if (str_starts_with(line, STR(" ")))
		line = (Str){line.data + 1, line.len - 1};
	return str_starts_with(line, STR("instruction trace error type ")) ||
		   str_starts_with(line, STR("unknown AUX error type "));
}

static bool
is_other_line(Str line)
{
	if (is_trace_error(line))
		return true;
	if (str_starts_with(line, STR("\t")) || str_starts_with(line, STR(" ")))
		return false;
	for (int i = 0; i < lengthof(other_lines); i++)
	{
		const LinePattern *pattern = &other_lines[i];

		if (str_ends_with(line, pattern->tail) &&
			str_starts_with(line, pattern->head))
			return true;
	}
	return false;
}

/* Whether a line could not be anything but a record's heading. */
static bool
is_plainly_heading(Str line)
{
	PerfHeading h = perf_split_heading(line, true);

	return h.time.len > 0 && h.event.len > 0;
}

/*
 * Other versions of perf have other warnings, so below WARNING_LINE a line is
 * taken for its text unless it has a sign of being a record's.
 */
static bool
is_prose(Lines lines)
{
	PerfHeading h = perf_split_heading(lines.line, true);
	char first = lines.line.data[0];

	return !is_blank(first) && first != '#' && h.time.len == 0 &&
		   (h.event.len == 0 || (h.fields == 1 && h.rest.len > 0)) &&
		   !perf_is_frame_with_library(lines.line) &&
		   !(lines_next(&lines) && lines.line.data[0] == '\t' && h.fields > 0);
}

/* Whether the line after a message is the rest of the one before it. */
static bool
continues(Str before, Str after)
{
	if (after.data[0] == '\t')
		return false;
	return !is_plainly_heading(after) ||
		   (before.data[0] != '\t' && !is_plainly_heading(before));
}

static Str
joined(Str before, Str after)
{
	char *line = palloc(before.len + after.len);

	memcpy(line, before.data, before.len);
	memcpy(line + before.len, after.data, after.len);
	return (Str){line, before.len + after.len};
}

bool
perf_skip_messages(Lines *lines, int64 *count)
{
	Str before = {lines->line.data, find_interruption(lines->line)};
	bool below_warning = false;
	Lines next = *lines;
	bool has_next;

	if (is_other_line(lines->line))
		before.len = 0;
	if (before.len == lines->line.len)
		return true;
	do
	{
		*lines = next;
		(*count)++;
		below_warning |= str_ends_with(lines->line, STR(WARNING_LINE));
		has_next = lines_next(&next);
	} while (has_next &&
			 (find_interruption(next.line) == 0 || is_other_line(next.line) ||
			  (below_warning && before.len == 0 && is_prose(next))));

	if (before.len > 0 && has_next && continues(before, next.line))
	{
		*lines = next;
		before = joined(before, next.line);
	}
	lines->line = without_trailing_blanks(before);
	return lines->line.len > 0;
}
