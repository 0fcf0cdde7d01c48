/*
 * perf/classify.c
 *		Tells headings, frames and comments apart.
 */
#include "formats/perf/classify.h"

/* A tab, and an address padded to 16 digits. */
#define CHAIN_PREFIX_BYTES 17

bool
perf_is_chain_line(Str line)
{
	PerfFrame frame;

	return line.data[0] == '\t' && perf_split_frame(line, &frame) &&
		   (frame.library.len > 0 || frame.address.data + frame.address.len ==
										 line.data + CHAIN_PREFIX_BYTES);
}

bool
perf_chain_follows(Lines lines)
{
	return lines_next(&lines) && perf_is_chain_line(lines.line);
}

bool
perf_is_side_band(const PerfHeading *h)
{
	return str_starts_with(h->event, PERF_SIDE_BAND);
}

bool
perf_is_complete(const PerfHeading *h)
{
	return h->rest.len == 0 || h->frame.len > 0;
}

bool
perf_is_heading(Str line, const PerfHeading *h)
{
	PerfFrame frame;

	if ((h->time.len > 0 && h->event.len > 0) || perf_is_side_band(h))
		return true;
	if (h->time.len + h->event.len == 0)
		return false;
	if (!perf_split_frame(line, &frame))
		return h->fields > 1 || perf_is_complete(h);

	/*
	 * A line that begins with "cc1" may be a heading with that command.  It may
	 * also be a frame, with that address and a symbol like "LazyCompile: f".
	 */
	return line.data[0] != '\t' && h->command.len <= PERF_COMMAND_BYTES &&
		   (perf_is_complete(h) || h->time.len > 0 ||
			(h->command.len > 0 && h->tid.len > 0));
}

bool
perf_is_comment(Lines lines, const PerfHeading *h)
{
	Str line = lines.line;

	return line.data[0] == '#' &&
		   (line.len == 1 || is_blank(line.data[1]) ||
			!(perf_chain_follows(lines) ||
			  (h->fields > 1 && perf_is_heading(line, h))));
}
