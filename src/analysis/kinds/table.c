/*
 * table.c
 *		What the names that profilers use mean.
 */
#include "analysis/kinds/table.h"

#define NS "nanoseconds"

/* The first match counts.  An underscore also matches a hyphen. */
static const Meaning meanings[] = {
	{"samples", "cpu", "count", IS_PLAIN | IS_CLOCK},
	{"sample", "cpu", "count", IS_PLAIN | IS_CLOCK}, /* Google's agents */
	{"baseline", "cpu", "count", IS_PLAIN}, /* folded, in two columns */
	{"period", "cpu", "count", IS_PLAIN},	/* perf, without events */

	{"cpu", "cpu", NS, IS_CLOCK},
	{"CPU", "cpu", NS, IS_CLOCK},
	{"cpu_samples", "cpu", "count"},	/* which differ in length */
	{"cpu_clock", "cpu", NS, IS_CLOCK}, /* perf */
	{"task_clock", "cpu", NS, IS_CLOCK},
	{"cycles", "cpu"},
	{"cpu_cycles", "cpu"},
	{"itimer", "cpu", NS, IS_CLOCK}, /* async-profiler's engines */
	{"ctimer", "cpu", NS, IS_CLOCK},
	{"perf_events", "cpu", NS, IS_CLOCK},
	{"process_cpu", "cpu", NULL, IS_TITLE | IS_CLOCK},

	{"wall", "wall", NS, IS_CLOCK},
	{"wall_samples", "wall", "count", IS_CLOCK},
	{"j9_wall", "wall", NS, IS_CLOCK},
	{"wall*", "wall", NULL, IS_CLOCK},
	{"fgprof", "wall", NULL, IS_TITLE | IS_CLOCK},
	{"time", "wall", NS, IS_CLOCK}, /* fgprof's */

	{"alloc_objects", "heap", "count", IS_GO_COUNTER},
	{"alloc_space", "heap", "bytes", IS_GO_COUNTER},
	{"alloc_in_new_tlab_objects", "heap", "count"},
	{"alloc_in_new_tlab_bytes", "heap", "bytes"},
	{"alloc_outside_tlab_objects", "heap", "count"},
	{"alloc_outside_tlab_bytes", "heap", "bytes"},
	{"alloc_tracer", "heap", "bytes"}, /* async-profiler's engines */
	{"malloc_tracer", "heap", "bytes"},
	{"object_sampler", "heap", "bytes"},
	{"j9_object_sampler", "heap", "bytes"},
	{"alloc*", "heap"},
	{"malloc_*", "heap"},
	{"bytes", "heap", "bytes"}, /* speedscope and Firefox */
	{"inuse_objects", "heap", "count", IS_LEVEL},
	{"inuse_space", "heap", "bytes", IS_LEVEL},
	{"inuse_*", "heap", NULL, IS_LEVEL},
	{"objects", "heap", "count", IS_LEVEL}, /* Node */
	{"space", "heap", "bytes", IS_LEVEL},
	{"live", "heap", "count", IS_LEVEL}, /* Java */
	{"live_*", "heap", NULL, IS_LEVEL},
	{"memory", "heap", NULL, IS_TITLE},
	{"heap", "heap", NULL, IS_TITLE},

	{"contentions", "mutex", "count", IS_GO_COUNTER | MAY_BE_BLOCK},
	{"delay", "mutex", NS, IS_GO_COUNTER | MAY_BE_BLOCK},
	{"mutex_count", "mutex", "count"},
	{"mutex_duration", "mutex", NS},
	{"lock_count", "mutex", "count"},
	{"lock_duration", "mutex", NS},
	{"lock_tracer", "mutex", NS},
	{"native_lock_tracer", "mutex", NS},
	{"lock*", "mutex"},
	{"native_lock*", "mutex"},
	{"mutex", "mutex", NULL, IS_TITLE},

	{"block_count", "block", "count"},
	{"block_duration", "block", NS},
	{"park_*", "block"},
	{"off_cpu", "block", NS}, /* the eBPF profilers */
	{"offcpu", "block", NS},
	{"block", "block", NULL, IS_TITLE},

	{"goroutine*", "goroutines", "count", IS_LEVEL},
	{"threadcreate", NULL, "count", IS_LEVEL},
	{"exception", "exceptions", "count"},
	{"exceptions", "exceptions", "count"},
	{"exception_samples", "exceptions", "count"},
};

static const Meaning unknown = {0};

static const struct
{
	const char *kind;
	const char *unit;
} kind_units[] = {
	{"cpu", NS}, {"wall", NS}, {"heap", "bytes"}, {"mutex", NS}, {"block", NS},
};

typedef struct Unit
{
	const char *name;
	const char *standard;
	int64 factor;

	/* What plain counts in this unit are, as a sum and as a level. */
	const char *metric;
	const char *level;
} Unit;

static const Unit units[] = {
	{"ns", NS, 1},
	{"nanosecond", NS, 1},
	{"us", NS, 1000},
	{"microsecond", NS, 1000},
	{"microseconds", NS, 1000},
	{"ms", NS, 1000000},
	{"millisecond", NS, 1000000},
	{"milliseconds", NS, 1000000},
	{"s", NS, 1000000000},
	{"second", NS, 1000000000},
	{"seconds", NS, 1000000000},
	{"minutes", NS, INT64CONST(60000000000)},
	{"hours", NS, INT64CONST(3600000000000)},
	{"byte", "bytes", 1},
	{"bytes", "bytes", 1, "alloc_space", "inuse_space"},
	{"samples", "count", 1},

	/* Pyroscope's */
	{"objects", "count", 1, "alloc_objects", "inuse_objects"},
	{"goroutines", "count", 1, "goroutines", "goroutines"},
	{"exceptions", "count", 1, "exceptions"},
	{"lock_samples", "count", 1, "lock_count"},
	{"lock_nanoseconds", NS, 1, "lock_duration"},
};

/* Block profiles have stacks that wait; mutex profiles, those that unlock. */
static const char *const blocking_leaves[] = {
	"runtime.chanrecv*",	  "runtime.chansend*",
	"runtime.selectgo",		  "runtime.block",
	"sync.(*Mutex).Lock",	  "internal/sync.(*Mutex).Lock",
	"sync.(*RWMutex).Lock",	  "sync.(*RWMutex).RLock",
	"sync.(*WaitGroup).Wait", "sync.(*Cond).Wait",
};

static bool
matches(const char *pattern, Str name)
{
	size_t i = 0;

	for (; i < name.len && pattern[i] != '\0'; i++)
	{
		if (pattern[i] != name.data[i] &&
			!(pattern[i] == '_' && name.data[i] == '-'))
			break;
	}
	if (pattern[i] == '\0')
		return i == name.len;
	return strcmp(pattern + i, "*") == 0;
}

const Meaning *
title_meaning(Str name)
{
	for (size_t i = 0; i < lengthof(meanings); i++)
	{
		if (matches(meanings[i].name, name))
			return &meanings[i];
	}
	return &unknown;
}

const Meaning *
metric_meaning(Str name)
{
	const Meaning *meaning = title_meaning(name);
	Str suffix = STR("_count");

	/* This is what standard_metric() calls a count of a clock's ticks. */
	if (meaning == &unknown && str_ends_with(name, suffix))
	{
		meaning = title_meaning((Str){name.data, name.len - suffix.len});
		if (!(meaning->flags & IS_CLOCK))
			return &unknown;
	}
	return meaning->flags & IS_TITLE ? &unknown : meaning;
}

Str
kind_of_title(Str title)
{
	const char *kind = title_meaning(title)->kind;

	return kind ? str_of(kind) : title;
}

bool
is_common_kind(Str kind)
{
	return unit_of_kind(kind).data != NULL ||
		   str_equal(kind, STR("goroutines"));
}

Str
unit_of_kind(Str kind)
{
	for (size_t i = 0; i < lengthof(kind_units); i++)
	{
		if (str_equal(kind, str_of(kind_units[i].kind)))
			return str_of(kind_units[i].unit);
	}
	return NO_STR;
}

static const Unit *
find_unit(Str name)
{
	for (size_t i = 0; i < lengthof(units); i++)
	{
		if (str_equal(name, str_of(units[i].name)))
			return &units[i];
	}
	return NULL;
}

StandardMetric
standard_metric(Str name, Str unit)
{
	const char *only = metric_meaning(name)->unit;
	const Unit *known = find_unit(unit);
	StandardMetric metric = {name, unit, 1};

	if (known)
		metric = (StandardMetric){name, str_of(known->standard), known->factor};
	if (only && unit.len == 0)
		metric.unit = COUNT;
	if (only && !str_equal(metric.unit, str_of(only)) &&
		!str_ends_with(name, metric.unit))
		metric.name = str_of(psprintf("%.*s_%.*s", (int) name.len, name.data,
									  (int) metric.unit.len, metric.unit.data));
	return metric;
}

Str
metric_for_unit(Str unit, bool is_level)
{
	const Unit *known = find_unit(unit);
	const char *name = !known ? NULL : is_level ? known->level : known->metric;

	return name ? str_of(name) : NO_STR;
}

bool
is_level(Str kind, Str metric)
{
	const Meaning *meaning = metric_meaning(metric);

	/* The kind decides only where the metric's name says nothing. */
	if (meaning == &unknown || meaning->flags & IS_PLAIN)
		meaning = metric_meaning(kind);
	return (meaning->flags & IS_LEVEL) != 0;
}

bool
is_blocking_leaf(Str function)
{
	for (size_t i = 0; i < lengthof(blocking_leaves); i++)
	{
		if (matches(blocking_leaves[i], function))
			return true;
	}
	return false;
}
