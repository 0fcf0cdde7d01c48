/*
 * v8/recording.h
 *		One run of V8's CPU profiler on one thread.
 *
 * A .cpuprofile has a recording in one object, and a trace has it spread over
 * many events, but under the same keys.  Offer a recording each member that
 * may be its own, in the order of time, and then add it to the profile.
 *
 * V8's clock has no epoch.  Samples have that clock's times as their offsets
 * until v8_finish_profile(), which makes them count from the earliest start.
 */
#ifndef PROFILE_V8_RECORDING_H
#define PROFILE_V8_RECORDING_H

#include "formats/notice.h"
#include "formats/v8/nodes.h"

/* V8 and traces give times in microseconds. */
#define MICROSECOND_SCALE 3

typedef VECTOR(int64) Times;

typedef struct V8TraceId
{
	StringId id;
	uint32 node;
} V8TraceId;

typedef struct V8Recording
{
	V8Nodes nodes;
	VECTOR(uint32) samples; /* numbers of nodes */
	Times elapsed;			/* the running sum of timeDeltas */
	Times timestamps;		/* which the old form has instead */
	Dict trace_ids;			/* of V8TraceId */
	int64 start;			/* or NO_TIME */
	int64 end;				/* likewise */
	const int64 *times; /* of the samples, from v8_settle_times(); or NULL */
	bool has_nodes;		/* the key, even if its array is empty */
	bool has_samples;	/* likewise */
	bool has_head;		/* the old form */
} V8Recording;

/* The stretch of V8's clock that a profile's recordings cover. */
typedef struct V8Span
{
	int64 start;	 /* or NO_TIME */
	int64 end;		 /* likewise */
	bool open_ended; /* some recording does not say when it ended */
	int64 stackless; /* samples of nodes that are not defined */
} V8Span;

#define EMPTY_V8_SPAN ((V8Span){NO_TIME, NO_TIME})

extern V8Recording v8_recording(Profile *p);

/* Reads the member at the cursor if it is a recording's, else returns false. */
extern bool v8_read_member(V8Recording *r, JsonCursor *c);

/* Reads those members of an object, and passes over the others. */
extern void v8_read_object(V8Recording *r, JsonCursor *c);

/*
 * Reads the timeDeltas at the cursor in place of all but the first few so far,
 * unless the array is empty.  Returns whether any were replaced.
 */
extern bool v8_replace_deltas(V8Recording *r, JsonCursor *c, uint32 kept);

/* Moves a recording whose times are deltas to another clock. */
extern void v8_move_start(V8Recording *r, int64 start);

/* Raises an error at the given place unless each sample so far has a time. */
extern void v8_require_times(const V8Recording *r, const char *place);

/* Settles the start, the end and the samples' times, once all is read. */
extern void v8_settle_times(V8Recording *r, const char *place);

/*
 * Adds a settled recording's samples and trace ids to its profile, widens the
 * span, and frees the recording.
 */
extern void v8_add_recording(V8Recording *r, uint32 thread, V8Span *span,
							 const char *place);

/* Weighs the samples, and sets their offsets and the profile's duration. */
extern void v8_finish_profile(Profile *p, V8Span span, Notice *notice);

/* Adds the member at the cursor to a document's metadata. */
extern void v8_take_meta(JsonObject *meta, JsonCursor *c);

#endif
