/*
 * whole.c
 *		Detects a release that slows everything, and so changes no share.
 */
#include "analysis/watch/whole.h"

#include "analysis/watch/rises.h"

/* Load has surges, so the whole must rise by more, and have a longer past. */
#define MIN_WHOLE_Z 8
#define MIN_WHOLE_RATIO 0.2
#define MIN_WHOLE_HOURS 72

static double
profiles_per_period(const Calendar *calendar, Range range)
{
	double sum = 0;

	for (int t = range.first; t < range.end; t++)
		sum += calendar->periods.items[t].profiles;
	return sum / length_of(range);
}

/*
 * Only a release distinguishes this from more load, so the rise must begin with
 * one.  Two parts of it are not counted: what is due to fewer hosts, each of
 * which then does more, and what is due to single functions, which have their
 * own findings.
 */
bool
whole_has_risen(const Window *w, Rise *rise)
{
	Series *whole = w->calendar->whole;
	int first = w->periods.first;
	double hosts;
	double size;

	if (first < MIN_WHOLE_HOURS || length_of(w->yesterday) == 0 ||
		count_releases(w->calendar, (Range){first - 1, first + 1}) == 0)
		return false;
	*rise = measure_step(w, whole);
	if (!rise->has_shape || !is_sustained(rise) ||
		rise->size < MIN_WHOLE_RATIO * rise->baseline)
		return false;
	rise->error = Max(rise->error, step_error(w, whole));
	hosts = profiles_per_period(w->calendar, w->after) /
			profiles_per_period(w->calendar, w->before);
	size = (rise->baseline + rise->size) * Min(hosts, 1) *
			   Min(measure_window(w)->common_ratio, 1) -
		   rise->baseline;
	return size >= MIN_WHOLE_RATIO * rise->baseline &&
		   size >= MIN_WHOLE_Z * rise->error;
}
