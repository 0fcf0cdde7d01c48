/*
 * table.h
 *		What the names that profilers use mean.
 *
 * All that we know about a profiler's word for a metric, an event or a unit is
 * in the tables of table.c.  To support another profiler, add its words there.
 * docs/reference/kinds.md is the manual.
 */
#ifndef PROFILE_ANALYSIS_KINDS_TABLE_H
#define PROFILE_ANALYSIS_KINDS_TABLE_H

#include "model/timeline.h"

#define CPU STR("cpu")
#define BYTES STR("bytes")
#define KIND_MUTEX STR("mutex")
#define KIND_BLOCK STR("block")

/* Averaged over profiles, not summed, as memory in use is. */
#define IS_LEVEL 0x1

/* Go's runtime counts it from the start of the process. */
#define IS_GO_COUNTER 0x2

/* The time that its kind is named for, or a count of that clock's ticks. */
#define IS_CLOCK 0x4

/* A count that does not say of what.  Its kind is only the last resort. */
#define IS_PLAIN 0x8

/* Go gives a block profile's metrics the same names as a mutex profile's. */
#define MAY_BE_BLOCK 0x10

/* No metric has this name: it is a sender's word for a whole profile. */
#define IS_TITLE 0x20

typedef struct Meaning
{
	const char *name; /* a prefix, if it ends in "*" */
	const char *kind; /* NULL if the name is the kind */
	const char *unit; /* the one unit that the name may have, or NULL */
	uint32 flags;
} Meaning;

/* Of a metric's name.  An unknown name has no kind, unit or flags. */
extern const Meaning *metric_meaning(Str name);

/* Likewise of what a sender calls a profile, an event or a period. */
extern const Meaning *title_meaning(Str name);

/* The kind that such a word stands for, or else the word. */
extern Str kind_of_title(Str title);

/* Whether profile_kind() may return this kind.  For any other it says cpu. */
extern bool is_common_kind(Str kind);

/* The unit in which a kind is best shown, or NO_STR for a count. */
extern Str unit_of_kind(Str kind);

/* A metric as a store has it, and what its weights are multiplied by. */
typedef struct StandardMetric
{
	Str name;
	Str unit;
	int64 factor;
} StandardMetric;

/*
 * Gives a unit its usual spelling, and makes any time nanoseconds.  A unit that
 * the name may not have becomes part of the name, as in "cpu_count".
 */
extern StandardMetric standard_metric(Str name, Str unit);

/* The metric for plain counts in a sender's unit, or NO_STR if unknown. */
extern Str metric_for_unit(Str unit, bool is_level);

/* Whether a metric, in a row of this kind, is a level. */
extern bool is_level(Str kind, Str metric);

/* Whether Go's block profile, and never its mutex profile, has this leaf. */
extern bool is_blocking_leaf(Str function);

#endif
