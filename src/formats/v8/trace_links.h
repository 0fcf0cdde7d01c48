/*
 * v8/trace_links.h
 *		Ties a trace's ids to the events that bear them.
 */
#ifndef PROFILE_V8_TRACE_LINKS_H
#define PROFILE_V8_TRACE_LINKS_H

#include "formats/v8/chrome_events.h"

/*
 * Gives each of the profile's links the name, time and duration of its event.
 * The array has, by link, its thread's number in events->threads.
 */
extern void join_links_to_events(Profile *p, const ChromeEvents *events,
								 const uint32 *link_threads);

#endif
