/*
 * transform.h
 *		Transforms: a profile in, another out.
 *
 * Transforms that treat each stack independently are rules for a StackMap, so a
 * row costs them only a pass over its list of stacks.  A rule caches its
 * answers by string id, so it must be used with only one map.
 */
#ifndef PROFILE_ANALYSIS_TRANSFORM_TRANSFORM_H
#define PROFILE_ANALYSIS_TRANSFORM_TRANSFORM_H

#include "storage/value.h"

/* The caller's test of a string; it is run once for each distinct one. */
typedef struct StringTest
{
	bool (*matches)(Str text, void *arg); /* NULL for no test */
	void *arg;
} StringTest;

/* A StringTest that remembers its answers for one profile's strings. */
typedef struct Matcher
{
	StringTest test;
	Memo answers;
} Matcher;

/* False if there is no test. */
extern bool matcher_matches(Matcher *m, const Profile *p, StringId id);

/* Conditions on the names of frames.  What is left zero does not filter. */
typedef struct FrameFilter
{
	StringTest focus;
	StringTest ignore;
	StringTest hide;
	InApp hide_in_app; /* hides the frames known to be this */
} FrameFilter;

extern StackRule filter_rule(FrameFilter filter);

/* Keeps the callers or callees of this name in this file, or any for NO_STR. */
extern StackRule calls_rule(Focus focus, Str name, Str file);

/* rename.c */
typedef enum FrameField
{
	FIELD_NAME,
	FIELD_FILE,
	FIELD_MODULE
} FrameField;

/* The returned text need only stay valid until the next call. */
typedef Str (*Renamer)(Str text, void *arg);

/* Replaces a field, in each frame that has it, by the renamer's result. */
extern StackRule rename_rule(FrameField field, Renamer rename, void *arg);

/* Gives a name to the anonymous functions of one line. */
extern StackRule single_out_rule(int32 line, Str name);

/* Sets in_app by a test of name, file or module; without one, guesses. */
extern StackRule mark_app_rule(StringTest test);

/* Nanoseconds, from inclusive to exclusive, within MAX_TIME + 1 of zero. */
typedef struct TimeWindow
{
	bool given;
	int64 from;
	int64 to;
} TimeWindow;

/* Conditions on samples.  What is left zero does not filter. */
typedef struct SampleFilter
{
	Str thread; /* an id or a name */
	TimeWindow during;
	TimeWindow offsets;
	Str trace_id;
	StringTest labels; /* of a JSON object */
} SampleFilter;

/* filter.c: keeps some samples, and then restacks them unless map is NULL. */
extern Value *filter_value(const Value *value, Pool *pool,
						   const SampleFilter *filter, StackMap *map);

/*
 * subtract.c: later minus earlier, in the named metrics or, for NULL, in all.
 */
extern Profile *subtract(const Value *later, const Value *earlier,
						 const Str *names, int count);

/* mean.c: one profile, in which levels are means and other metrics are sums. */
extern Profile *average_levels(const Value *value, Str kind);

/* subsample.c: raises an error unless this is a finite number of at least 1. */
extern void check_grain(double grain);

/* The rest change a profile from value_decode() in place. */

/* Keeps one sample in grain, counted in this metric; NOT_FOUND chooses. */
extern void subsample(Profile *p, double grain, uint32 metric, bool keep_scale);

/* Puts each sample's "thread", "trace_id" or label at the root of its stack. */
extern void tag_root(Profile *p, Str key);

#endif
