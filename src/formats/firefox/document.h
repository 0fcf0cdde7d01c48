/*
 * firefox/document.h
 *		The outline of a Firefox profile: its processes and their threads.
 *
 * Keys come in any order, and Firefox writes a thread's strings after all that
 * refers to them.  So the tables are only found here, and read afterwards.
 */
#ifndef PROFILE_FIREFOX_DOCUMENT_H
#define PROFILE_FIREFOX_DOCUMENT_H

#include "formats/firefox/stacks.h"

#define MILLISECOND_SCALE 6

/* A raw profile has one for each process, and a processed one only its own. */
typedef struct FirefoxProcess
{
	int64 start; /* from which its threads count their times; or NO_TIME */
	Libraries libraries;
} FirefoxProcess;

typedef struct FirefoxThread
{
	const char *path;
	const FirefoxProcess *process;
	Thread thread;	  /* whose id may be missing */
	int64 registered; /* when its profiling began; or NO_TIME */
	FirefoxTables tables;
	FirefoxPart samples;
	FirefoxPart allocations[2]; /* of JavaScript, and native */
} FirefoxThread;

typedef struct FirefoxDocument
{
	Profile *p; /* has the metadata */
	FirefoxProcess main;
	FirefoxTables shared;
	VECTOR(FirefoxThread) threads;

	int64 cpu_unit_ns;	  /* of threadCPUDelta, or 0 if that is not a time */
	bool times_are_bytes; /* as in a profile of a file's size */
} FirefoxDocument;

extern FirefoxDocument *read_firefox_document(Str text);

#endif
