/*
 * known.c
 *		Keeps a rise that has a finding from being reported again.
 */
#include "analysis/watch/known.h"

#include "analysis/watch/blame.h"

/*
 * A relative with BETTER_NAME times the score of a known cause takes over its
 * finding.  One with OTHER_CAUSE times the score may get a finding of its own.
 */
#define BETTER_NAME 1.1
#define OTHER_CAUSE 2

Finding *
finding_of(const Findings *findings, const History *h, uint32 series)
{
	for (uint32 i = 0; i < findings->count; i++)
	{
		Finding *finding = &findings->items[i];

		if (finding->until == NO_HOUR &&
			FUNCTION_OF(finding_series(finding, h)) == FUNCTION_OF(series))
			return finding;
	}
	return NULL;
}

/*
 * Whether the sides of the window may span some of a finding's own rise.  It
 * takes a day more to tell whether a step is the start of a creep.
 */
static bool
is_recent(const Finding *known, const Window *w)
{
	int first = w->before.first;

	if (length_of(w->yesterday) > 0)
		first = Min(first, w->yesterday.first);
	return known->is_climb ||
		   known->since + 24 >= w->calendar->periods.items[first].hour;
}

bool
spans_renamed_cause(const Findings *findings, const Window *w)
{
	for (uint32 i = 0; i < findings->count; i++)
	{
		const Finding *known = &findings->items[i];
		const Series *series;

		if (known->frame == THE_WHOLE || known->until != NO_HOUR ||
			!is_recent(known, w))
			continue;
		series = w->calendar->series[finding_series(known, w->history)];
		if (series != NULL && series->first_seen > w->after.first &&
			series->first_seen < w->after.end &&
			w->calendar->periods.items[series->first_seen].hour >
				known->since + 1)
			return true;
	}
	return false;
}

/*
 * A recent cause explains the rises of its relatives.  An older one does so
 * only by rising again, since there can be another cause among its stacks.
 */
static void
review_finding(Findings *findings, Finding *known, Evidence *e)
{
	const Comparison *c = e->c;
	const Window *w = &c->window;
	uint32 series = finding_series(known, w->history);
	Alternative alternative = blame_alternative(e, series);

	if (!is_recent(known, w) && alternative.score_ratio >= OTHER_CAUSE)
		return;
	if (w->is_climb && is_significant(c, &c->rises[series]) &&
		known->since < hours_of(w->calendar, w->before).end)
		known->is_climb = true;

	/* A climb is found while it is small, and shows its cause better later. */
	if (w->is_climb && known->is_climb && !c->rises[series].is_new &&
		alternative.series != NOT_FOUND &&
		!c->rises[alternative.series].is_new &&
		(alternative.score_ratio >= BETTER_NAME ||
		 alternative.is_clearly_better) &&
		finding_of(findings, w->history, alternative.series) == NULL)
	{
		series = alternative.series;
		finding_correct(known, w, series, &c->rises[series]);
	}
	mark_explained(e, series);
}

void
mark_known_causes(Findings *findings, Evidence *e)
{
	const Window *w = &e->c->window;
	Hours after = hours_of(w->calendar, w->after);

	for (uint32 i = 0; i < findings->count; i++)
	{
		Finding *known = &findings->items[i];

		if (known->frame == THE_WHOLE)
			continue;
		if (known->until == NO_HOUR)
			review_finding(findings, known, e);
		else if (known->until > after.first)
			mark_explained(e, finding_series(known, w->history));
	}
}
