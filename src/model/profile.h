/*
 * profile.h
 *		A profile in memory, and the functions that build one.
 *
 * Readers, the decoder and the aggregates all build through these functions,
 * which intern strings, frames and stacks and enforce the limits.  Things may
 * be added in any order, and may go unused: the encoder sorts and prunes.
 *
 * A profile grows in the current memory context, so keep the one in which it
 * was created current while adding to it.
 */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "json/object.h"
#include "model/source_format.h"
#include "model/tree.h"

#include "common/int.h"

/* An interned UTF-8 string, never empty.  Equal ids mean equal strings. */
typedef uint32 StringId;

#define NO_STRING 0

/* These numbers are stored. */
typedef enum InApp
{
	IN_APP_UNKNOWN = 0,
	IN_APP_NO = 1,
	IN_APP_YES = 2
} InApp;

/*
 * Stand-ins: where the source left a field out and another was used in its
 * place, one of these stored bits says so.  The text form then writes the value
 * under its original key.
 */
#define NAME_IS_ADDRESS 0x1	  /* instruction_addr, not function */
#define NAME_IS_ABSENT 0x2	  /* the name is ANONYMOUS */
#define FILE_IS_ABS_PATH 0x4  /* abs_path, not filename */
#define MODULE_IS_PACKAGE 0x8 /* package, not module */
#define ALL_STAND_INS 0xF

#define ANONYMOUS STR("(anonymous)")

/* Hashed as bytes, so it has no padding.  Only the name is required. */
typedef struct Frame
{
	StringId name;
	StringId file;
	StringId module;
	int32 line;	  /* from 1; 0 is unknown */
	int32 column; /* likewise */
	uint16 in_app;

	/* The remaining fields are the details, which a merge drops. */
	uint16 stand_ins;
	StringId abs_path;	 /* only if file is not the absolute path */
	StringId attributes; /* any others, as a canonical JSON object */
} Frame;

/* Two threads are the same if their id and scope are. */
typedef struct Thread
{
	StringId id;
	StringId scope; /* the process or profiler, where there are several */
	StringId name;
	StringId attributes; /* canonical JSON object */
} Thread;

/* Threads are numbered from 1. */
#define NO_THREAD 0

/*
 * Times are nanoseconds.  Any time, offset or sum of the two is within
 * MAX_TIME of zero (the years 1824 to 2116), so that differences fit int64.
 */
#define NO_TIME PG_INT64_MIN
#define MAX_TIME (PG_INT64_MAX / 2)

static inline bool
time_in_range(int64 time)
{
	return time >= -MAX_TIME && time <= MAX_TIME;
}

typedef struct Sample
{
	int64 offset; /* from the profile's start, or NO_TIME */
	uint32 stack;
	uint32 thread;
	StringId trace_id;
	StringId labels; /* canonical JSON object, not {} */
} Sample;

/* A trace id that V8 ties to a stack, and the event that bears the id. */
typedef struct TraceLink
{
	StringId trace_id;
	uint32 thread;
	uint32 stack;
	StringId event; /* its name, or NO_STRING */
	int64 offset;	/* or NO_TIME */
	int64 duration; /* or NO_TIME */
} TraceLink;

typedef struct Metric
{
	StringId name;
	StringId unit; /* may be NO_STRING */
	int64 total;

	/*
	 * The sum of the weights' absolute values.  It is kept within int64, so
	 * no sum over any of the weights can overflow.
	 */
	int64 magnitude;
	int64 *stack_weights;  /* by node: the weight of stacks that end there */
	int64 *sample_weights; /* by sample */
} Metric;

/* The time range of a profile, and how many recordings it is made of. */
typedef struct Extent
{
	int64 start; /* since the Unix epoch, or NO_TIME */
	int64 end;	 /* NO_TIME exactly if start is */

	/* 0 if unknown.  A sum over profiles, so not always end - start. */
	int64 duration;
	int64 profiles; /* how many went into this one */
} Extent;

typedef enum ProfileDetail
{
	DETAIL_STACKS = 0,	/* weights by stack alone, as after a merge */
	DETAIL_SAMPLES = 1, /* samples, in no meaningful order */
	DETAIL_TIMELINE = 2 /* samples ordered by time, else as they were added */
} ProfileDetail;

typedef struct Profile
{
	ProfileFormat format;
	ProfileDetail detail;
	Extent extent;
	StringId meta; /* canonical JSON object; see formats/reader.h */

	Dict strings;
	Dict frames;
	Tree stacks;

	VECTOR(Metric) metrics; /* at least one, by the time it is stored */
	uint32 default_metric;

	/* Empty with DETAIL_STACKS.  threads.items[NO_THREAD] is a blank. */
	VECTOR(Sample) samples;
	VECTOR(Thread) threads;
	VECTOR(TraceLink) links;

	IdMap thread_numbers;
	uint32 stack_capacity; /* of each metric's columns */
	uint32 sample_capacity;
} Profile;

/* An empty profile without metrics, times or metadata. */
extern Profile *profile_create(ProfileFormat format, ProfileDetail detail);

/*
 * Interns a name, path or id of up to MAX_NAME_BYTES; an empty one gives
 * NO_STRING.  Invalid UTF-8 raises an error, which cannot say where in the
 * input it is.
 */
extern StringId profile_name(Profile *p, Str name);

/* Likewise, of any length: for JSON. */
extern StringId profile_string(Profile *p, Str text);

/* The check of profile_name(), for text that is interned otherwise. */
static inline void
check_name_length(Str name)
{
	check_limit(name.len, MAX_NAME_BYTES, "length in bytes of a name or path");
}

/* Interns an object's canonical form, or gives NO_STRING, and empties it. */
extern StringId profile_object(Profile *p, JsonObject *object);

/* Removes one of a frame's attributes.  The object is scratch space. */
extern void profile_drop_attribute(Profile *p, Frame *frame, Str key,
								   JsonObject *scratch);

/* Names a frame that has no symbol by its address, in hex. */
extern void profile_name_by_address(Profile *p, Frame *frame, uint64 address);

/* The string, whose address stays valid as the profile grows, or NO_STR. */
static inline Str
string_at(const Profile *p, StringId id)
{
	return id == NO_STRING ? NO_STR : p->strings.keys.items[id - 1];
}

/* The id of a string that the profile already has, else NO_STRING. */
extern StringId profile_find_string(const Profile *p, Str text);

/* Bytewise order, NO_STRING first. */
static inline int
compare_strings(const Profile *p, StringId a, StringId b)
{
	return a == b ? 0 : str_compare(string_at(p, a), string_at(p, b));
}

/* Interns a frame.  One without a name is called ANONYMOUS. */
extern uint32 profile_frame(Profile *p, Frame frame);

/*
 * Faster ways to intern many at once, for a merge: strings that are not empty,
 * and up to FRAME_BATCH frames that have names.
 */
#define FRAME_BATCH 64

extern void profile_string_batch(Profile *p, const Str *texts, uint32 count,
								 StringId *ids);
extern void profile_frame_batch(Profile *p, const Frame *frames, uint32 count,
								uint32 *numbers);

static inline const Frame *
frame_at(const Profile *p, uint32 frame)
{
	return (const Frame *) p->frames.keys.items[frame].data;
}

extern void profile_grow_stack_weights(Profile *p);

/* Lets stacks with numbers below this have weights, even without a tree. */
extern void profile_reserve_stacks(Profile *p, uint32 count);

/* The stack that has one more frame at its leaf end.  Start from ROOT. */
static inline uint32
profile_call(Profile *p, uint32 stack, uint32 frame)
{
	uint32 callee = tree_child(&p->stacks, stack, frame);

	if (unlikely(callee >= p->stack_capacity))
		profile_grow_stack_weights(p);
	return callee;
}

/*
 * Adds a tree's stacks, with each frame replaced as the array says.  Returns
 * the new stack for each node of the tree.  The tree may be the profile's own.
 */
extern uint32 *profile_copy_stacks(Profile *p, const Tree *from,
								   const uint32 *frames);

/*
 * The number of the metric with this name, added at any time with weights of
 * zero if it is new.  Another unit than before is an error.
 */
extern uint32 profile_metric(Profile *p, Str name, Str unit);

/* Raises that error if a metric's unit differs from the known one. */
extern void check_same_unit(Str metric, Str known, Str unit);

/* Adds a metric even if another has its name.  Such a profile is not stored. */
extern uint32 profile_append_metric(Profile *p, Str name, Str unit);

/* The number of the metric with this name, or NOT_FOUND. */
extern uint32 profile_find_metric(const Profile *p, Str name);

/* The number of this thread, added if it is new.  The id is required. */
extern uint32 profile_thread(Profile *p, StringId id, StringId scope);

/* What to call a thread: its name, else its id. */
static inline StringId
thread_title(const Profile *p, uint32 thread)
{
	const Thread *t = &p->threads.items[thread];

	return t->name != NO_STRING ? t->name : t->id;
}

/* Adds a sample with weights of zero, and returns its number. */
extern uint32 profile_add_sample(Profile *p, Sample sample);

/* Makes room for this many samples, in a profile that has none yet. */
extern void profile_reserve_samples(Profile *p, uint32 count);

extern void weight_overflow(void) __attribute__((noreturn, cold));

/* MAX_ITEMS weights of no more bits than this cannot overflow a sum. */
#define SAFE_WEIGHT_BITS 36

/* Adds a weight's absolute value to a sum of those, which must fit int64. */
static inline void
add_magnitude(int64 *magnitude, int64 weight)
{
	if (unlikely(weight == PG_INT64_MIN ||
				 pg_add_s64_overflow(*magnitude, weight < 0 ? -weight : weight,
									 magnitude)))
		weight_overflow();
}

/* Adds to a stack's weight, in a profile without samples. */
static inline void
profile_weigh_stack(Profile *p, uint32 stack, uint32 metric, int64 weight)
{
	Metric *m = &p->metrics.items[metric];

	add_magnitude(&m->magnitude, weight);
	m->total += weight;
	m->stack_weights[stack] += weight;
}

/* Adds to a sample's weight, and so to its stack's. */
static inline void
profile_weigh_sample(Profile *p, uint32 sample, uint32 metric, int64 weight)
{
	profile_weigh_stack(p, p->samples.items[sample].stack, metric, weight);
	p->metrics.items[metric].sample_weights[sample] += weight;
}

/* By node, whether a sample or a weight ends there. */
extern bool *profile_stacks_in_use(const Profile *p);

extern void profile_add_link(Profile *p, TraceLink link);

/* Sets the extent of a single recording.  The start may be NO_TIME. */
extern void profile_set_extent(Profile *p, int64 start, int64 duration);

/* Whether a sample may have this offset: it must fit the start as well. */
static inline bool
offset_in_range(const Profile *p, int64 offset)
{
	int64 start = p->extent.start == NO_TIME ? 0 : p->extent.start;

	return offset == NO_TIME ||
		   (time_in_range(offset) && time_in_range(start + offset));
}

extern void time_out_of_range(void) __attribute__((noreturn, cold));

/* Raises an error unless the time is in range or is NO_TIME. */
extern void check_time(int64 time);

#endif
