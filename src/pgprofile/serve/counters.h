/*
 * counters.h
 *		What has happened since the server started, for /metrics.
 */
#ifndef PGPROFILE_SERVE_COUNTERS_H
#define PGPROFILE_SERVE_COUNTERS_H

#include "pgprofile/common/cli.h"

/* counters.c says what each counts. */
typedef enum Counter
{
	COUNT_STORED,
	COUNT_SPANS,
	COUNT_REPEATED,
	COUNT_REFUSED,
	COUNT_SPOOLED,
	COUNT_REPLAYED,
	COUNT_DROPPED,
	COUNT_SPOOL_LOSSES,
	COUNT_OTHER_ITEMS,
	COUNT_FORWARDED,
	COUNT_FORWARD_LIMITED,
	COUNT_FORWARD_REFUSED,
	COUNT_FORWARD_FAILURES,
	COUNT_FORWARD_OVERFLOWS,
	COUNT_SCRAPE_FAILURES,
	COUNT_SCRAPE_RESTARTS,
	COUNT_MAINTENANCE_RUNS,
	COUNT_MAINTENANCE_FAILURES,
	COUNT_WATCH_RUNS,
	COUNT_WATCH_FAILURES,
	COUNT_NOTIFICATIONS,
	COUNT_NOTIFICATION_FAILURES,
	COUNT_DEBUGINFOD_FILES,
	COUNT_DEBUGINFOD_MISSES,
	COUNT_DEBUGINFOD_FAILURES,
} Counter;

extern void counter_add(Counter counter, int64 increment);

/* In Prometheus's text format. */
extern void write_counters(StringInfo out);
extern void write_gauge(StringInfo out, const char *name, const char *help,
						int64 value);

#endif
