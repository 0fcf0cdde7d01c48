/*
 * sentry/document.h
 *		A document in the sample format, as read but not yet resolved.
 *
 * Its parts refer to each other by index and may come in any order, so they
 * are gathered here first.  For use by the reader's own files.
 */
#ifndef PROFILE_SENTRY_DOCUMENT_H
#define PROFILE_SENTRY_DOCUMENT_H

#include "formats/sentry/rules.h"

typedef struct SentryDocument
{
	/*
	 * Until they are resolved, the stack of each sample and link here is an
	 * index into the document's stacks, and the thread one into threads below.
	 */
	Profile *p;

	const char *root; /* the path of the object that has the parts */
	bool seen[SENTRY_PART_COUNT];

	VECTOR(uint32) frames; /* the profile's frame, by index */
	VECTOR(uint32) stacks; /* the profile's stack, by index */

	/* Stacks that wait for the frames: their indexes, and where each ends. */
	VECTOR(uint32) waiting_frames;
	VECTOR(uint32) waiting_ends;
	VECTOR(uint32) last_path; /* the last stack's nodes, from the root down */

	Dict thread_keys;		/* as samples spell them */
	VECTOR(Thread) threads; /* by that number */
	uint32 last_thread;		/* the one that was named last, from 1 */
	VECTOR(int64) weights;	/* of all samples, end to end */
	uint32 weights_per_sample;
	bool absolute_times;
	bool relative_times;

	bool has_extra_key;

	/*
	 * The keys are in the order of a dump: the metadata's are sorted, "profile"
	 * is last, and it has all parts, in their order.  See images.h.
	 */
	bool has_written_order;

	/* Whether the extra key states what is otherwise derived. */
	bool stated;
	int64 elapsed_at_start; /* what samples count at the stated start */
	JsonObject scratch;
} SentryDocument;

/* Marks a sample whose trace id is left to the transactions. */
#define TRACE_ID_UNSTATED NOT_FOUND

/* parts.c: reads the part at which the cursor stands. */
extern void read_sentry_part(JsonCursor *c, SentryDocument *doc,
							 SentryPart part);

/* Reads an index into the frames or stacks. */
extern uint32 read_sentry_index(JsonCursor *c);

/* Reads a thread id, and returns its number among the document's threads. */
extern uint32 read_sentry_thread_id(JsonCursor *c, SentryDocument *doc);

/* Reads a time in nanoseconds, or in seconds with a scale of 9. */
extern int64 read_sentry_time(JsonCursor *c, int scale);

/* Adds the waiting stacks to the profile.  The frames must have been read. */
extern void resolve_sentry_stacks(SentryDocument *doc);

/* extra.c: reads the value of EXTRA_KEY. */
extern void read_sentry_extra(JsonCursor *c, SentryDocument *doc);

#define sentry_fail(place, ...)                                                \
	input_error(ERRCODE_INVALID_TEXT_REPRESENTATION, "sentry", place,          \
				__VA_ARGS__)

#endif
