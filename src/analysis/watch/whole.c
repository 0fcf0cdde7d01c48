/*
 * whole.c
 *		A release that makes everything slower, and so changes no share.
 */
#include "analysis/watch/whole.h"

#include "analysis/watch/rises.h"

/* Load has surges, so the whole must rise by more, and have a longer past. */
#define LEAST_WHOLE_ERRORS 8
#define LEAST_WHOLE_RATIO 0.2
#define LEAST_WHOLE_HOURS 72

static double
profiles_per_period(const Calendar *calendar, Range range)
{
	double sum = 0;

	for (int t = range.first; t < range.end; t++)
		sum += calendar->periods.items[t].profiles;
	return sum / length_of(range);
}

/*
 * Only the release tells this from more load, so the rise must begin with it.
 * What fewer hosts explain, since each then does more, is not counted.  Nor is
 * what single functions do, which have findings of their own.
 */
bool
whole_has_risen(const Window *w, Rise *rise)
{
	Series *whole = w->calendar->whole;
	int first = w->periods.first;
	double hosts;
	double size;

	if (first < LEAST_WHOLE_HOURS || length_of(w->yesterday) == 0 ||
		count_releases(w->calendar, (Range){first - 1, first + 1}) == 0)
		return false;
	*rise = measure_step(w, whole);
	if (!rise->has_shape || !lasts(rise) ||
		rise->size < LEAST_WHOLE_RATIO * rise->before)
		return false;
	rise->error = Max(rise->error, step_error(w, whole));
	hosts = profiles_per_period(w->calendar, w->after) /
			profiles_per_period(w->calendar, w->before);
	size = (rise->before + rise->size) * Min(hosts, 1) *
			   Min(measure_window(w)->drift, 1) -
		   rise->before;
	return size >= LEAST_WHOLE_RATIO * rise->before &&
		   size >= LEAST_WHOLE_ERRORS * rise->error;
}
