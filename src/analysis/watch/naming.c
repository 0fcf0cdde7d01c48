/*
 * naming.c
 *		Tells a real rise from a change in which frames are symbolized.
 */
#include "analysis/watch/naming.h"

#include <math.h>

/* The weights of addresses and of mapped frames, in the unit of a series. */
typedef struct Naming
{
	double unnamed;
	double mapped;
} Naming;

typedef struct Extremes
{
	Naming least;
	Naming most;
} Extremes;

static Extremes
extremes_in(const Window *w, Range range)
{
	Extremes found = {{INFINITY, INFINITY}, {0, 0}};

	for (int t = range.first; t < range.end; t++)
	{
		const CalendarPeriod *period = &w->calendar->periods.items[t];
		double divisor =
			w->history->is_snapshot ? period->profiles : period->whole;
		Naming now = {period->unnamed / divisor, period->mapped / divisor};

		found.least.unnamed = Min(found.least.unnamed, now.unnamed);
		found.least.mapped = Min(found.least.mapped, now.mapped);
		found.most.unnamed = Max(found.most.unnamed, now.unnamed);
		found.most.mapped = Max(found.most.mapped, now.mapped);
	}
	return found;
}

/*
 * Addresses must have lost as much as the function gains: most of their weight
 * or, if the function is new, any part of it.  A real rise also makes their
 * share smaller, which does not count, up to a quarter: a function that goes
 * from nothing to the whole, as main() does, has surely just been named.
 */
static bool
replaces_addresses(const Window *w, const Rise *rise, double before,
				   double after)
{
	if (!w->history->is_snapshot)
		before *= 1 - Min(rise->size, 0.25);
	return before - after >= rise->size / 2 &&
		   (after < before / 2 || rise->baseline < rise->size / 4);
}

/* Whether nearly all mapped frames are on the first side, and are many. */
static bool
has_maps_alone(const Rise *rise, Extremes side, Extremes other)
{
	return side.most.mapped >= rise->size / 2 &&
		   other.least.mapped < side.most.mapped / 16;
}

/* Minified names are names too, so losing a source map makes functions rise. */
bool
may_be_naming(const Window *w, const Rise *rise)
{
	Extremes before = extremes_in(w, w->before);
	Extremes after = extremes_in(w, w->after);

	return replaces_addresses(w, rise, before.most.unnamed,
							  after.least.unnamed) ||
		   has_maps_alone(rise, after, before) ||
		   has_maps_alone(rise, before, after);
}
