/*
 * perf/classify.h
 *		Tells headings, frames and comments apart.
 *
 * line.h splits any line as a heading.  These functions judge whether it is
 * one, both for the reader and for detecting the format.
 */
#ifndef PROFILE_PERF_CLASSIFY_H
#define PROFILE_PERF_CLASSIFY_H

#include "formats/lines.h"
#include "formats/perf/line.h"

/* Whether a line is a frame just as perf prints one in a call chain. */
extern bool perf_is_chain_line(Str line);

/* Whether the next line is such a frame. */
extern bool perf_chain_follows(Lines lines);

/* Whether the record is no sample, but a fork, a mapping or the like. */
extern bool perf_is_side_band(const PerfHeading *h);

/* Whether nothing in the line is left unexplained. */
extern bool perf_is_complete(const PerfHeading *h);

/* Whether the fields found in a line are too many for chance. */
extern bool perf_is_heading(Str line, const PerfHeading *h);

/* A command may begin with "#", but not with "# " as perf's comments do. */
extern bool perf_is_comment(Lines lines, const PerfHeading *h);

#endif
