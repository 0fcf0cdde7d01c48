/*
 * perf/detect.c
 *		Recognizes the output of "perf script", and perf's binary file.
 */
#include "formats/reader.h"

#include "formats/perf/classify.h"
#include "formats/perf/messages.h"

#define COLUMN_LINES_TO_JUDGE 50

bool
is_perf_data(Str text)
{
	return str_starts_with(text, STR("PERFILE2")) ||
		   str_starts_with(text, STR("2ELIFREP"));
}

bool
looks_like_perf_columns(Str text)
{
	Lines lines = lines_open(text, FORMAT_PERF);
	int judged = 0;

	while (judged < COLUMN_LINES_TO_JUDGE && lines_next(&lines))
	{
		/* perf follows each field with a space, which the line has lost. */
		const char *end = lines.line.data + lines.line.len;

		if (lines.line.data[0] == '#')
			continue;
		if (!perf_is_padded(lines.line, end < lines.rest.data && *end == ' '))
			return false;
		judged++;
	}
	return judged > 0;
}

/* Stricter than the reader, since a folded line can hold any words too. */
bool
looks_like_perf(Str text)
{
	Lines lines = lines_open(text, FORMAT_PERF);
	int64 message_lines = 0;

	while (lines_next(&lines))
	{
		PerfHeading h;

		if (!perf_skip_messages(&lines, &message_lines))
			continue;
		h = perf_split_heading(lines.line, true);
		if (!perf_is_comment(lines, &h))
			return perf_is_chain_line(lines.line) ||
				   perf_chain_follows(lines) || perf_is_side_band(&h) ||
				   (h.time.len > 0 && h.event.len > 0) ||
				   (perf_is_heading(lines.line, &h) && perf_is_complete(&h) &&
					h.command.len + h.frame.len + h.tid.len > 0);
	}

	/* The header of a recording in which nothing happened. */
	return str_starts_with(text, STR("# ========"));
}
