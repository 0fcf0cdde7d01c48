/*
 * transform.h
 *		Transforms, which change a decoded profile in place.
 */
#ifndef PROFILE_TRANSFORM_H
#define PROFILE_TRANSFORM_H

#include "model/profile.h"

/* Raises an error unless this is a finite number of at least 1. */
extern void check_grain(double grain);

/* Keeps one sample in grain, counted in this metric; NOT_FOUND chooses. */
extern void subsample(Profile *p, double grain, uint32 metric, bool keep_scale);

/* The caller's test of a string; it is run once for each distinct one. */
typedef struct StringTest
{
	bool (*matches)(Str text, const void *arg); /* NULL for no test */
	const void *arg;
} StringTest;

/* Nanoseconds, from inclusive to exclusive, within MAX_TIME + 1 of zero. */
typedef struct TimeWindow
{
	bool given;
	int64 from;
	int64 to;
} TimeWindow;

/* What is left zero does not filter. */
typedef struct Filter
{
	Str thread; /* an id or a name */
	TimeWindow during;
	TimeWindow offsets;
	Str trace_id;
	StringTest labels; /* of a JSON object */
	StringTest focus;  /* these three of names */
	StringTest ignore;
	StringTest hide;
	InApp hide_in_app; /* hides the frames known to be this */
} Filter;

extern void filter_profile(Profile *p, const Filter *filter);

/*
 * Gives each frame the name that the caller makes of its own, once for each.
 * That name need only last until the next is asked for.
 */
extern void rename_frames(Profile *p, Str (*rename)(Str name, const void *arg),
						  const void *arg);

/* Puts each sample's "thread", "trace_id" or label at the root of its stack. */
extern void tag_root(Profile *p, Str key);

#endif
