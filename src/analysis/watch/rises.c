/*
 * rises.c
 *		Which series have risen in a window by more than chance.
 */
#include "analysis/watch/rises.h"

#include <math.h>

#include "analysis/watch/naming.h"
#include "analysis/watch/spread.h"

/*
 * The smallest rise: in standard errors, as a fraction of the whole, and as a
 * fraction of the function's own weight.  It must reach all three.
 */
#define LEAST_ERRORS 5
#define LEAST_SHARE 0.003
#define LEAST_RATIO 0.07

/*
 * Of hundreds of functions, only the few largest can stray by a costly amount,
 * and fewer still are new.  With so few chances to err, fewer standard errors
 * are as safe.
 */
#define COSTLY_SHARE 0.015
#define COSTLY_RATIO 0.1
#define LEAST_COSTLY_ERRORS 3.5
#define LEAST_NEW_ERRORS 3

/* Long windows are for quiet services, and each is one more chance to err. */
#define SHORT_WINDOW 6
#define LEAST_LONG_ERRORS 6
#define LEAST_STEEP_ERRORS 4 /* for a costly rise by half or more */

/* For the ratio that it must rise by, a share counts as at most this. */
#define LARGE_SHARE 0.2

/* Over days, the mix of requests changes more than it does over hours. */
#define LEAST_SLOW_SHARE 0.01
#define LEAST_SLOW_RATIO 0.25

/* A level must rise by this part of the whole, and a size by so many bytes. */
#define LEAST_LEVEL_SHARE 0.05
#define LEAST_BYTES 1e6
#define LEAST_COUNT 50

/* A release moves self weights by this much, even if few functions show it. */
#define LEAST_RELEASE_SPREAD 0.03

/* At this drift, most of a service has become much lighter. */
#define MUCH_LIGHTER 0.7

/* Only functions with this share count towards the drift and the spread. */
#define LEAST_VOTING 0.003

/*
 * Until a day has been seen, any function may have this daily cycle.  For less
 * than so many hours it may be that much heavier, as by a nightly job.
 */
#define UNKNOWN_CYCLE 0.6
#define JOB_HOURS 9
#define UNKNOWN_JOB 1.5

/* The whole, in the unit of the series. */
static double
whole_of(const Window *w)
{
	return w->history->is_level ? series_mean(w->calendar->whole, w->after) : 1;
}

/* A share varies less the nearer it is to 1. */
static double
room_of(const Window *w, double before)
{
	return w->history->is_level ? 1 : Max(1 - before, 0);
}

static double
least_size(const Window *w, double before)
{
	const History *h = w->history;
	bool is_slow = w->is_climb || w->calendar->hours > 1;
	double least = is_slow ? LEAST_SLOW_SHARE : LEAST_SHARE;

	if (h->is_level)
		least = Max(LEAST_LEVEL_SHARE * whole_of(w),
					str_equal(string_at(h->p, h->unit), STR("bytes"))
						? LEAST_BYTES
						: LEAST_COUNT);
	else
		before = Min(before, LARGE_SHARE);
	return Max(least, before * (is_slow ? LEAST_SLOW_RATIO : LEAST_RATIO));
}

/* Over days, a function's own code gathers the callees that are inlined. */
static bool
is_tested(const Window *w, uint32 series)
{
	return !IS_SELF(series) || !w->is_climb || w->history->is_level;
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

		if (after - yesterday < least_size(w, yesterday) / 5)
			return false;
		before = Min(before, yesterday);
	}
	return after > before &&
		   pow(after - before, 2) >= 12 * sampling_variance(w, before) &&
		   after - before >= 0.7 * least_size(w, before);
}

static Rise
measure(const Window *w, Series *series)
{
	return w->is_climb ? measure_climb(w, series) : measure_step(w, series);
}

static double
error_by_past(const Window *w, Series *series)
{
	return w->is_climb ? climb_error(w, series) : step_error(w, series);
}

double
own_size(const Comparison *c, const Rise *rise)
{
	double cycle = isnan(rise->cycle) ? c->cycle : 0;

	return rise->size - rise->before * (Max(c->drift - 1, 0) + cycle);
}

static double
least_errors(const Window *w, const Rise *rise, double size)
{
	/* Cost that has moved is only an estimate, which can stray further. */
	bool is_costly = !w->is_climb && w->calendar->hours == 1 &&
					 rise->moved < size / 2 &&
					 size >= Max(COSTLY_SHARE, COSTLY_RATIO * rise->before);

	if (length_of(w->periods) > SHORT_WINDOW)
		return is_costly && size >= rise->before / 2 ? LEAST_STEEP_ERRORS
													 : LEAST_LONG_ERRORS;
	if (!is_costly)
		return LEAST_ERRORS;
	return rise->is_new && rise->before < size ? LEAST_NEW_ERRORS
											   : LEAST_COSTLY_ERRORS;
}

bool
stands_out(const Comparison *c, const Rise *rise)
{
	double size = own_size(c, rise);

	return rise->has_shape && lasts(rise) &&
		   size >= least_errors(&c->window, rise, size) * rise->error &&
		   size >= least_size(&c->window, rise->before) &&
		   !may_be_naming(&c->window, rise);
}

/* Tests one series by itself. */
static bool
rises_alone(const Window *w, Series *series)
{
	Comparison alone = {*w, .drift = 1};
	Rise rise;

	if (!may_rise(w, series))
		return false;
	rise = measure(w, series);
	if (!stands_out(&alone, &rise))
		return false;
	rise.error = error_by_past(w, series);
	return stands_out(&alone, &rise);
}

/* The variance of a rise's size, given the part of its weight that strays. */
static double
variance_with_spread(const Comparison *c, const Rise *rise, double spread)
{
	const Window *w = &c->window;

	return sampling_variance(w, rise->before) +
		   pow(spread * rise->before * room_of(w, rise->before), 2);
}

/* The self weights vote, or with concentrations the totals. */
typedef struct Poll
{
	const bool *is_barred; /* by series; or NULL */
	const double *concentrations;
	double leaf_spread;
} Poll;

static uint32
gather_votes(const Comparison *c, Poll poll, Vote *votes)
{
	const Window *w = &c->window;
	double whole = whole_of(w);
	uint32 count = 0;

	for (uint32 f = 0; f < w->history->function_count; f++)
	{
		uint32 s = SERIES_OF(f, poll.concentrations == NULL);
		const Rise *rise = &c->rises[s];
		double known = poll.concentrations
						   ? poll.leaf_spread * sqrt(poll.concentrations[f])
						   : 0;

		if (rise->before >= LEAST_VOTING * whole && !rise->is_new &&
			(w->history->is_level || rise->before < 0.5) &&
			!(poll.is_barred && poll.is_barred[s]))
			votes[count++] = (Vote){1 + rise->size / rise->before,
									sqrt(Min(rise->before / whole, 0.1)),
									variance_with_spread(c, rise, known) /
										pow(rise->before, 2)};
	}
	return count;
}

static bool
spans_release(const Window *w)
{
	return count_releases(w->calendar, (Range){w->before.first, w->after.end}) >
		   0;
}

/* If too few may vote, it is the given spread. */
static double
poll_spread(const Comparison *c, Poll poll, double otherwise)
{
	Vote *votes = new_array(Vote, c->window.history->function_count);
	double spread = spread_around(votes, gather_votes(c, poll, votes), c->drift,
								  spans_release(&c->window));

	pfree(votes);
	return isnan(spread) ? otherwise : spread;
}

static void
survey(Comparison *c)
{
	const Window *w = &c->window;
	Vote *votes = new_array(Vote, w->history->function_count);

	c->drift = typical_ratio(votes, gather_votes(c, (Poll){0}, votes));
	c->spread = poll_spread(c, (Poll){0}, 0);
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
error_by_others(const Comparison *c, uint32 series, const bool *is_related,
				const double *concentrations)
{
	const Window *w = &c->window;
	const Rise *rise = &c->rises[series];
	double spread = poll_spread(c, (Poll){is_related}, c->spread);

	if (spans_release(w))
		spread = Max(spread, LEAST_RELEASE_SPREAD);
	if (!IS_SELF(series))
	{
		/* This part strays as one, as with the mix of requests. */
		double common =
			poll_spread(c, (Poll){is_related, concentrations, spread}, 0);

		/* A large share also strays with the little that is outside it. */
		double concentration = Max(concentrations[FUNCTION_OF(series)],
								   pow(rise->before / whole_of(w), 2));

		spread = hypot(common, spread * sqrt(concentration));
	}
	return sqrt(variance_with_spread(c, rise, spread));
}

/*
 * If most functions got much lighter, the shares of the others rose although
 * they cost what they did.  The whole then fell accordingly.
 */
static bool
is_improvement(const Comparison *c)
{
	const Window *w = &c->window;

	return c->drift < MUCH_LIGHTER &&
		   series_mean(w->calendar->whole, w->after) <
			   sqrt(c->drift) * series_mean(w->calendar->whole, w->before);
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
			rise->error = Max(rise->error, error_by_past(w, series));
	}
	survey(c);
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
			rises_alone(&window, series[s]))
			c = measure_window(&window);
	}
	for (uint32 s = 0; s < count && c != NULL; s++)
	{
		if (stands_out(c, &c->rises[s]))
			return is_improvement(c) ? NULL : c;
	}
	return NULL;
}
