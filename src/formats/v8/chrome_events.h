/*
 * v8/chrome_events.h
 *		The few events of a Chrome trace that bear on its CPU profiles.
 *
 * A trace can be hundreds of megabytes, nearly all of it other events, and is
 * in no order.  One pass notes where the events of interest lie, copying
 * nothing, and asks no more of the others than that they are JSON objects.
 */
#ifndef PROFILE_CHROME_EVENTS_H
#define PROFILE_CHROME_EVENTS_H

#include "model/profile.h"

/* Where and when an event happened. */
typedef struct EventSite
{
	int64 time;	   /* on the trace's clock, or NO_TIME */
	uint32 thread; /* in ChromeEvents.threads */
	uint32 index;  /* in the file */
} EventSite;

typedef struct ChromeThread
{
	StringId pid;
	StringId tid;
	StringId name;
} ChromeThread;

/* At equal times they sort in this order. */
typedef enum ProfileEventKind
{
	EVENT_PROFILE,		 /* begins a recording, on the sampled thread */
	EVENT_PROFILE_CHUNK, /* continues the one with its pid and id */
	EVENT_CPU_PROFILE	 /* holds a whole recording */
} ProfileEventKind;

typedef struct ProfileEvent
{
	EventSite site;
	ProfileEventKind kind;
	StringId id;
	Str data; /* args.data as JSON, or NO_STR */
} ProfileEvent;

/* An event with a sampleTraceId. */
typedef struct MarkedEvent
{
	EventSite site;
	int64 duration; /* or NO_TIME */
	Str name;
	Str trace_id;
} MarkedEvent;

/* A sample that names its stack in the trace's stackFrames. */
typedef struct StackSample
{
	EventSite site;
	Str frame_id;
	int64 weight;
} StackSample;

typedef struct ChromeEvents
{
	const char *root; /* the JSON path of the array of events */
	VECTOR(ChromeThread) threads;
	VECTOR(ProfileEvent) profile_events;
	VECTOR(MarkedEvent) marked;
	VECTOR(StackSample) stack_samples;
	Str stack_frames; /* as JSON, or NO_STR */
} ChromeEvents;

/* Finds them.  Their strings go into the profile, as does the metadata. */
extern ChromeEvents find_chrome_events(Str text, Profile *p);

#endif
