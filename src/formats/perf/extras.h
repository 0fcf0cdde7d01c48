/*
 * perf/extras.h
 *		Recognizes what "perf script" prints besides headings and frames.
 *
 * Registers, branch stacks, instruction bytes, a physical address, page sizes
 * and IPC follow a record's frame.  Below a call chain they have a line of
 * their own.  Source code, disassembly, BPF output, metrics and the details of
 * some PERF_RECORD_ events always do.  A profile keeps none of these.
 */
#ifndef PROFILE_PERF_EXTRAS_H
#define PROFILE_PERF_EXTRAS_H

#include "base/base.h"

/* The end of a heading, or a source line, without the fields that follow. */
extern Str perf_without_extras(Str text);

/*
 * Whether a line has nothing else.  An address alone may also be a frame that
 * has lost its indentation, unless the file is known to have kept its tabs.
 */
extern bool perf_is_extra_line(Str line, bool has_tabs);

#endif
