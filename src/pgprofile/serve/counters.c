/*
 * counters.c
 *		What has happened since the server started, for /metrics.
 */
#include "pgprofile/serve/counters.h"

#include <stdatomic.h>

static struct
{
	const char *name;
	const char *help;
	_Atomic int64 value;
} counters[] = {
	[COUNT_STORED] = {"stored_total", "Profiles committed."},
	[COUNT_SPANS] = {"spans_total", "Root spans committed."},
	[COUNT_REPEATED] = {"repeated_total",
						"Requests that had been stored before."},
	[COUNT_REFUSED] = {"refused_total",
					   "Agents' requests answered with an error."},
	[COUNT_SPOOLED] = {"spooled_total", "Requests written to the spool."},
	[COUNT_REPLAYED] = {"replayed_total", "Requests stored from the spool."},
	[COUNT_DROPPED] = {"dropped_total",
					   "Spooled requests that were rejected or lost, and spans "
					   "and profiles that could not be stored."},
	[COUNT_SPOOL_LOSSES] = {"spool_losses_total",
							"Times that the spool or files in it vanished."},
	[COUNT_OTHER_ITEMS] = {"other_items_total",
						   "Sentry's items committed to other_items."},
	[COUNT_FORWARDED] = {"forwarded_total", "Items that Sentry has taken."},
	[COUNT_FORWARD_LIMITED] = {"forward_limited_total",
							   "Items kept because of Sentry's rate limits."},
	[COUNT_FORWARD_REFUSED] = {"forward_refused_total",
							   "Items kept because Sentry refused them."},
	[COUNT_FORWARD_FAILURES] = {"forward_failures_total",
								"Attempts to forward that must be repeated."},
	[COUNT_FORWARD_OVERFLOWS] =
		{"forward_overflows_total",
		 "Envelopes kept because their outbox was full."},
	[COUNT_SCRAPE_FAILURES] = {"scrape_failures_total",
							   "Profiles that a target did not give."},
	[COUNT_SCRAPE_RESTARTS] = {"scrape_restarts_total",
							   "Times that a target's counters went back."},
	[COUNT_MAINTENANCE_RUNS] = {"maintenance_runs_total",
								"Calls of profile_maintain that succeeded."},
	[COUNT_MAINTENANCE_FAILURES] = {"maintenance_failures_total",
									"Calls of profile_maintain that failed."},
	[COUNT_WATCH_RUNS] = {"watch_runs_total",
						  "Calls of profile_watch that succeeded."},
	[COUNT_WATCH_FAILURES] = {"watch_failures_total",
							  "Calls of profile_watch that failed."},
	[COUNT_NOTIFICATIONS] = {"notifications_total",
							 "Posts of findings that a receiver has taken."},
	[COUNT_NOTIFICATION_FAILURES] =
		{"notification_failures_total",
		 "Attempts to send findings that must be repeated."},
	[COUNT_DEBUGINFOD_FILES] = {"debuginfod_files_total",
								"Debug files fetched and stored."},
	[COUNT_DEBUGINFOD_MISSES] = {"debuginfod_misses_total",
								 "Builds that no debuginfod had."},
	[COUNT_DEBUGINFOD_FAILURES] = {"debuginfod_failures_total",
								   "Fetches that failed or gave a bad file."},
};

void
counter_add(Counter counter, int64 increment)
{
	counters[counter].value += increment;
}

static void
write_metric(StringInfo out, const char *type, const char *name,
			 const char *help, int64 value)
{
	appendStringInfo(out, "# HELP pgprofile_%s %s\n", name, help);
	appendStringInfo(out, "# TYPE pgprofile_%s %s\n", name, type);
	appendStringInfo(out, "pgprofile_%s %lld\n", name, (long long) value);
}

void
write_counters(StringInfo out)
{
	for (size_t i = 0; i < lengthof(counters); i++)
		write_metric(out, "counter", counters[i].name, counters[i].help,
					 counters[i].value);
}

void
write_gauge(StringInfo out, const char *name, const char *help, int64 value)
{
	write_metric(out, "gauge", name, help, value);
}
