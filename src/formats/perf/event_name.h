/*
 * perf/event_name.h
 *		The syntax of an event's name: pmu/name,settings/modifiers.
 */
#ifndef PROFILE_PERF_EVENT_NAME_H
#define PROFILE_PERF_EVENT_NAME_H

#include "base/base.h"

/* An event without its modifiers and settings: cycles for cycles:ppp. */
extern Str perf_event_name(Str event);

#define PERF_MODIFIERS "ukhIGHpPSDWebR"

/* An event on one kind of core, as cpu_atom/cycles:Pu/ is. */
typedef struct PerfCoreEvent
{
	Str pmu;  /* cpu_atom; absent for any other event */
	Str name; /* cycles */

	/* u.  In one order, and without the precision, which varies by core. */
	char modifiers[sizeof(PERF_MODIFIERS)];
} PerfCoreEvent;

extern PerfCoreEvent perf_split_core_event(Str event);

#endif
