/*
 * perf/line.h
 *		The syntax of the lines that "perf script" prints.
 *
 * A record is a heading, then its call chain, leaf first, if it has one:
 *
 *		command  pid/tid [cpu] misc  date time-of-day  time:  period event: rest
 *			address symbol+0xoffset (library)
 *		  file:line
 *
 * The user chooses the fields, and nothing is quoted: a command or a symbol
 * may hold anything.  These functions only split lines, and raise no error.
 * A field that is absent has length 0.
 */
#ifndef PROFILE_PERF_LINE_H
#define PROFILE_PERF_LINE_H

#include "base/base.h"

/* The kernel cuts a command to this, even inside a character. */
#define PERF_COMMAND_BYTES 15

/* How the events begin that are no samples: forks, mappings and the like. */
#define PERF_SIDE_BAND STR("PERF_RECORD_")

typedef struct PerfHeading
{
	Str command;
	Str pid;
	Str tid;
	Str cpu;
	Str time;
	Str period;
	Str event;
	Str rest;		   /* a tracepoint's arguments, or the like */
	Str frame;		   /* the part of the rest that is a frame */
	bool tid_unpadded; /* narrower than perf prints one */
	int fields;		   /* how many lie between the command and the rest */
} PerfHeading;

typedef struct PerfFrame
{
	Str address;
	Str symbol;
	Str library;
} PerfFrame;

typedef struct PerfSource
{
	Str file; /* absent where perf could not find it */
	Str line;
	bool inlined;
} PerfSource;

/*
 * Any line splits so: if it has none of the fields, it is all command.  The 1
 * of "worker 1" is taken for a tid only if accept_unpadded.
 */
extern PerfHeading perf_split_heading(Str line, bool accept_unpadded);

/* These two return false if the line is of another kind. */
extern bool perf_split_frame(Str line, PerfFrame *frame);
extern bool perf_split_source(Str line, PerfSource *source);

/* Whether a line is a frame that ends in its library. */
extern bool perf_is_frame_with_library(Str line);

/*
 * Whether a line has the padding of perf's columns, whichever fields it has.
 * The flag tells whether a space followed it in the file.
 */
extern bool perf_is_padded(Str line, bool ends_in_space);

#endif
