/*
 * perf/messages.h
 *		Passes over perf's own warnings in the output of "perf script".
 *
 * With 2>&1 they land between two blocks of the buffered output, and so mostly
 * in the middle of a line:
 *
 *			401000 priWarning:
 *		Processed 90 events and lost 2 chunks!
 *
 *		Check IO/CPU overload!
 *
 *		ce+0x10 (/opt/shop)
 */
#ifndef PROFILE_PERF_MESSAGES_H
#define PROFILE_PERF_MESSAGES_H

#include "formats/lines.h"

/*
 * If a message begins in the current line, moves past it and any that follow,
 * and adds their lines to the count.  The current line is then the one that
 * they interrupted, made whole.  Returns false if there is no such line, and
 * so nothing to read before lines_next().
 */
extern bool perf_skip_messages(Lines *lines, int64 *count);

#endif
