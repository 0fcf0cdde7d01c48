/*
 * watch.h
 *		Detects regressions in a history, and opens and ends their findings.
 *
 * This is online change-point detection on many time series at once.  The
 * caller fills a History (history.h), which has two series for each function:
 * its total weight and its self weight.  watch_from() replays the periods in
 * order.  At each, it tests windows of several lengths that end there:
 *
 *   1. Estimate how much each series has risen, as a step or as a climb
 *      (window.h), after filtering outliers (calendar.h).
 *   2. Test the rise against its standard error and a minimum effect size
 *      (rises.h).  Nearly all windows end here, without reading a profile.
 *   3. Read the stacks before and after (stacks.h).  Subtract the cost that
 *      only moved between functions (moves.h, evidence.h), and the rises that
 *      already have a finding (known.h).
 *   4. Among the callers and callees that share a rise, choose one as the
 *      cause (blame.h), and open a finding (finding.h).  Repeat on the stacks
 *      that it does not explain.
 *
 * For example, a release takes parse() from 4% to 6% of the CPU time.  Five
 * hours later, its total is a significant step, and so is that of its caller
 * handle(), which went from 10% to 12%.  parse() scores higher and gets the
 * finding.  Its stacks explain all the rise of handle(), which gets none.
 *
 * Two cases have code of their own: a release that slows everything, and so
 * changes no share (whole.h), and a finding whose function is renamed
 * (successors.h).
 *
 * What is decided at an hour hardly depends on later ones, so the watch may run
 * each hour or catch up in one call.  docs/reference/watch.md has the method as
 * users see it.  The thresholds are empirical: after changing one, measure the
 * accuracy again with "make bench BENCH_ARGS=watch".
 */
#ifndef PROFILE_ANALYSIS_WATCH_WATCH_H
#define PROFILE_ANALYSIS_WATCH_WATCH_H

#include "analysis/watch/finding.h"
#include "storage/value.h"

/* The merge of the periods that begin in these hours, or NULL. */
typedef const Value *(*MergeReader)(const Calendar *calendar, Hours hours,
									void *arg);

typedef struct Watch
{
	History *history;
	Findings findings; /* the caller adds those that are open */
	MergeReader read_merge;
	void *arg;
} Watch;

/*
 * Tests the periods that end after the start of this hour, and updates the
 * findings.
 */
extern void watch_from(Watch *watch, int64 hour);

#endif
