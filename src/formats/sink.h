/*
 * sink.h
 *		Where the reader of a file with several profiles puts them.
 *
 *		sink_begin_profile(sink);
 *		sink_end_profile(sink, read_sentry(item), NO_STR, item_number);
 *
 * All that is allocated between those two calls is freed by the second, so a
 * file takes the memory of one profile at a time.  The limits on one profile
 * also hold for the sum of them all.
 */
#ifndef PROFILE_SINK_H
#define PROFILE_SINK_H

#include "model/profile.h"

typedef struct Sink Sink;

/* Gets each profile, to use up.  The tags are a JSON object, or NO_STR. */
typedef void (*TakeProfile)(Profile *p, Str tags, void *arg);

extern Sink *sink_that_calls(TakeProfile take, void *arg);

/* A sink that joins its profiles, and the result: NULL if it got none. */
extern Sink *sink_that_joins(void);
extern Profile *sink_joined(Sink *sink);

extern void sink_begin_profile(Sink *sink);

/* In a join, threads of one id stay apart if their origins differ. */
extern void sink_end_profile(Sink *sink, Profile *p, Str tags, uint32 origin);

/*
 * A reader may divide what it has read into several profiles, unless the sink
 * joins them.  It passes all but the last to sink_add_part(), and the last to
 * sink_end_profile().
 */
extern bool sink_joins(const Sink *sink);
extern void sink_add_part(Sink *sink, Profile *p, Str tags);

#endif
