/*
 * rises.c
 *		Tests which series have risen significantly in a window.
 */
#include "analysis/watch/rises.h"

#include <math.h>

#include "analysis/watch/naming.h"
#include "analysis/watch/dispersion.h"

/*
 * The smallest rise: in standard errors, as a fraction of the whole, and as a
 * fraction of the function's own weight.  It must reach all three.
 */
#define MIN_Z 5
#define MIN_SHARE 0.003
#define MIN_RATIO 0.07

/*
 * Of hundreds of functions, only the few largest can vary by a costly amount,
 * and fewer still are new.  With fewer comparisons, a lower critical value
 * gives as few false positives.
 */
#define COSTLY_SHARE 0.015
#define COSTLY_RATIO 0.1
#define MIN_COSTLY_Z 3.5
#define MIN_NEW_Z 3

/* Long windows are for quiet services, and each is one more comparison. */
#define SHORT_WINDOW 6
#define MIN_LONG_Z 6
#define MIN_STEEP_Z 4 /* for a costly rise by half or more */

/* For the ratio that it must rise by, a share counts as at most this. */
#define LARGE_SHARE 0.2

/* Over days, the mix of requests changes more than it does over hours. */
#define MIN_SLOW_SHARE 0.01
#define MIN_SLOW_RATIO 0.25

/*
 * A snapshot metric must rise by this part of the whole, and by this many bytes
 * or objects.
 */
#define MIN_SNAPSHOT_SHARE 0.05
#define MIN_BYTES 1e6
#define MIN_COUNT 50

/* A release moves self weights by this much, even if few functions show it. */
#define MIN_RELEASE_DISPERSION 0.03

/* Below this common ratio, most of a service has become much lighter. */
#define MUCH_LIGHTER 0.7

/* Only functions with this share enter the common ratio and the dispersion. */
#define MIN_CONTROL_SHARE 0.003

/*
 * Until a day has been seen, any function may rise by UNKNOWN_CYCLE of its
 * weight as part of a daily cycle.  In a window of less than JOB_HOURS it may
 * rise by UNKNOWN_JOB, as in a nightly job.
 */
#define UNKNOWN_CYCLE 0.6
#define JOB_HOURS 9
#define UNKNOWN_JOB 1.5

/* The whole, in the unit of the series. */
static double
whole_of(const Window *w)
{
	return w->history->is_snapshot ? series_mean(w->calendar->whole, w->after)
								   : 1;
}

/* A share varies less the nearer it is to 1. */
static double
headroom_of(const Window *w, double before)
{
	return w->history->is_snapshot ? 1 : Max(1 - before, 0);
}

static double
min_effect_size(const Window *w, double before)
{
	const History *h = w->history;
	bool is_slow = w->is_climb || w->calendar->hours > 1;
	double least = is_slow ? MIN_SLOW_SHARE : MIN_SHARE;

	if (h->is_snapshot)
		least =
			Max(MIN_SNAPSHOT_SHARE * whole_of(w),
				str_equal(string_at(h->p, h->unit), STR("bytes")) ? MIN_BYTES
																  : MIN_COUNT);
	else
		before = Min(before, LARGE_SHARE);
	return Max(least, before * (is_slow ? MIN_SLOW_RATIO : MIN_RATIO));
}

/* Over days, a function's own code gathers the callees that are inlined. */
static bool
is_tested(const Window *w, uint32 series)
{
	return !IS_SELF(series) || !w->is_climb || w->history->is_snapshot;
}

/* A quick and more lenient test, which nearly all series fail. */
static bool
may_rise(const Window *w, const Series *series)
{
	double after = series_mean(series, w->after);
	double before = series_mean(series, w->before);

	if (length_of(w->yesterday) > 0)
	{
		double yesterday = series_mean(series, w->yesterday);

		if (after - yesterday < min_effect_size(w, yesterday) / 5)
			return false;
		before = Min(before, yesterday);
	}
	return after > before &&
		   pow(after - before, 2) >= 12 * sampling_variance(w, before) &&
		   after - before >= 0.7 * min_effect_size(w, before);
}

static Rise
measure(const Window *w, Series *series)
{
	return w->is_climb ? measure_climb(w, series) : measure_step(w, series);
}

static double
historical_error(const Window *w, Series *series)
{
	return w->is_climb ? climb_error(w, series) : step_error(w, series);
}

double
net_size(const Comparison *c, const Rise *rise)
{
	double cycle = isnan(rise->cycle) ? c->cycle : 0;

	return rise->size - rise->baseline * (Max(c->common_ratio - 1, 0) + cycle);
}

static double
critical_z(const Window *w, const Rise *rise, double size)
{
	/* Cost that has moved is only an estimate, which adds to the error. */
	bool is_costly = !w->is_climb && w->calendar->hours == 1 &&
					 rise->moved < size / 2 &&
					 size >= Max(COSTLY_SHARE, COSTLY_RATIO * rise->baseline);

	if (length_of(w->periods) > SHORT_WINDOW)
		return is_costly && size >= rise->baseline / 2 ? MIN_STEEP_Z
													   : MIN_LONG_Z;
	if (!is_costly)
		return MIN_Z;
	return rise->is_new && rise->baseline < size ? MIN_NEW_Z : MIN_COSTLY_Z;
}

bool
is_significant(const Comparison *c, const Rise *rise)
{
	double size = net_size(c, rise);

	return rise->has_shape && is_sustained(rise) &&
		   size >= critical_z(&c->window, rise, size) * rise->error &&
		   size >= min_effect_size(&c->window, rise->baseline) &&
		   !may_be_naming(&c->window, rise);
}

/* Tests one series by itself. */
static bool
is_significant_alone(const Window *w, Series *series)
{
	Comparison alone = {*w, .common_ratio = 1};
	Rise rise;

	if (!may_rise(w, series))
		return false;
	rise = measure(w, series);
	if (!is_significant(&alone, &rise))
		return false;
	rise.error = historical_error(w, series);
	return is_significant(&alone, &rise);
}

/* The variance of a rise's size, given a relative dispersion. */
static double
variance_with_dispersion(const Comparison *c, const Rise *rise,
						 double dispersion)
{
	const Window *w = &c->window;

	return sampling_variance(w, rise->baseline) +
		   pow(dispersion * rise->baseline * headroom_of(w, rise->baseline), 2);
}

/*
 * The series that serve as controls for a rise: all self weights or, if there
 * are concentrations, all totals.
 */
typedef struct Controls
{
	const bool *is_excluded; /* by series; or NULL */
	const double *concentrations;
	double leaf_dispersion;
} Controls;

static uint32
collect_ratios(const Comparison *c, Controls controls, RatioEstimate *estimates)
{
	const Window *w = &c->window;
	double whole = whole_of(w);
	uint32 count = 0;

	for (uint32 f = 0; f < w->history->function_count; f++)
	{
		uint32 s = SERIES_OF(f, controls.concentrations == NULL);
		const Rise *rise = &c->rises[s];
		double known =
			controls.concentrations
				? controls.leaf_dispersion * sqrt(controls.concentrations[f])
				: 0;

		if (rise->baseline >= MIN_CONTROL_SHARE * whole && !rise->is_new &&
			(w->history->is_snapshot || rise->baseline < 0.5) &&
			!(controls.is_excluded && controls.is_excluded[s]))
			estimates[count++] =
				(RatioEstimate){1 + rise->size / rise->baseline,
								sqrt(Min(rise->baseline / whole, 0.1)),
								variance_with_dispersion(c, rise, known) /
									pow(rise->baseline, 2)};
	}
	return count;
}

static bool
spans_release(const Window *w)
{
	return count_releases(w->calendar, (Range){w->before.first, w->after.end}) >
		   0;
}

/* The dispersion of the controls, or `otherwise` if there are too few. */
static double
estimate_dispersion(const Comparison *c, Controls controls, double otherwise)
{
	RatioEstimate *estimates =
		new_array(RatioEstimate, c->window.history->function_count);
	double dispersion =
		dispersion_around(estimates, collect_ratios(c, controls, estimates),
						  c->common_ratio, spans_release(&c->window));

	pfree(estimates);
	return isnan(dispersion) ? otherwise : dispersion;
}

static void
estimate_common_effects(Comparison *c)
{
	const Window *w = &c->window;
	RatioEstimate *estimates =
		new_array(RatioEstimate, w->history->function_count);

	c->common_ratio =
		median_ratio(estimates, collect_ratios(c, (Controls){0}, estimates));
	c->dispersion = estimate_dispersion(c, (Controls){0}, 0);
	c->cycle = NAN;
	for (uint32 s = 0; s < 2 * w->history->function_count; s++)
	{
		if (w->calendar->series[s] != NULL)
			c->cycle = fmax(c->cycle, c->rises[s].cycle);
	}
	if (isnan(c->cycle))
		c->cycle =
			length_of(w->periods) < JOB_HOURS ? UNKNOWN_JOB : UNKNOWN_CYCLE;
}

double
cross_sectional_error(const Comparison *c, uint32 series,
					  const bool *is_related, const double *concentrations)
{
	const Window *w = &c->window;
	const Rise *rise = &c->rises[series];
	double dispersion =
		estimate_dispersion(c, (Controls){is_related}, c->dispersion);

	if (spans_release(w))
		dispersion = Max(dispersion, MIN_RELEASE_DISPERSION);
	if (!IS_SELF(series))
	{
		/*
		 * The leaves of a total also vary together, as with the mix of
		 * requests.
		 */
		double common = estimate_dispersion(
			c, (Controls){is_related, concentrations, dispersion}, 0);

		/* A large share also varies with the little that is outside it. */
		double concentration = Max(concentrations[FUNCTION_OF(series)],
								   pow(rise->baseline / whole_of(w), 2));

		dispersion = hypot(common, dispersion * sqrt(concentration));
	}
	return sqrt(variance_with_dispersion(c, rise, dispersion));
}

/*
 * If most functions got much lighter, the shares of the others rose although
 * they cost what they did.  The whole then fell accordingly.
 */
static bool
is_improvement(const Comparison *c)
{
	const Window *w = &c->window;

	return c->common_ratio < MUCH_LIGHTER &&
		   series_mean(w->calendar->whole, w->after) <
			   sqrt(c->common_ratio) *
				   series_mean(w->calendar->whole, w->before);
}

Comparison *
measure_window(const Window *w)
{
	uint32 count = 2 * w->history->function_count;
	Comparison *c = new_array(Comparison, 1);

	*c = (Comparison){*w, new_array(Rise, count)};
	for (uint32 s = 0; s < count; s++)
	{
		Series *series = w->calendar->series[s];
		Rise *rise = &c->rises[s];

		CHECK_FOR_INTERRUPTS();
		if (series == NULL)
			continue;
		*rise = measure(w, series);
		rise->has_shape &= is_tested(w, s);
		if (rise->size > 2 * rise->error)
			rise->error = Max(rise->error, historical_error(w, series));
	}
	estimate_common_effects(c);
	return c;
}

Comparison *
compare_window(Window window)
{
	uint32 count = 2 * window.history->function_count;
	Series **series = window.calendar->series;
	Comparison *c = NULL;

	for (uint32 s = 0; s < count && c == NULL; s++)
	{
		if (series[s] != NULL && is_tested(&window, s) &&
			is_significant_alone(&window, series[s]))
			c = measure_window(&window);
	}
	for (uint32 s = 0; s < count && c != NULL; s++)
	{
		if (is_significant(c, &c->rises[s]))
			return is_improvement(c) ? NULL : c;
	}
	return NULL;
}
