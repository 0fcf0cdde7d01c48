/*
 * known.c
 *		Keeps a rise that has a finding from being reported again.
 */
#include "analysis/watch/known.h"

#include "analysis/watch/blame.h"

/*
 * With so many times its score, a relative of a known cause takes over its
 * finding, or gets one of its own.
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
		if (series != NULL && series->born > w->after.first &&
			series->born < w->after.end &&
			w->calendar->periods.items[series->born].hour > known->since + 1)
			return true;
	}
	return false;
}

/*
 * A recent cause explains the rises of its relatives.  An older one does so
 * only by rising again, since there can be another cause among its stacks.
 */
static void
weigh_known(Findings *findings, Finding *known, Evidence *e)
{
	const Comparison *c = e->c;
	const Window *w = &c->window;
	uint32 series = finding_series(known, w->history);
	Rival rival = blame_rival(e, series);

	if (!is_recent(known, w) && rival.advantage >= OTHER_CAUSE)
		return;
	if (w->is_climb && stands_out(c, &c->rises[series]) &&
		known->since < hours_of(w->calendar, w->before).end)
		known->is_climb = true;

	/* A climb is found while it is small, and shows its cause better later. */
	if (w->is_climb && known->is_climb && !c->rises[series].is_new &&
		rival.series != NOT_FOUND && !c->rises[rival.series].is_new &&
		(rival.advantage >= BETTER_NAME || rival.is_clearly_better) &&
		finding_of(findings, w->history, rival.series) == NULL)
	{
		series = rival.series;
		finding_correct(known, w, series, &c->rises[series]);
	}
	set_stacks_aside(e, series);
}

void
set_known_aside(Findings *findings, Evidence *e)
{
	const Window *w = &e->c->window;
	Hours after = hours_of(w->calendar, w->after);

	for (uint32 i = 0; i < findings->count; i++)
	{
		Finding *known = &findings->items[i];

		if (known->frame == THE_WHOLE)
			continue;
		if (known->until == NO_HOUR)
			weigh_known(findings, known, e);
		else if (known->until > after.first)
			set_stacks_aside(e, finding_series(known, w->history));
	}
}
