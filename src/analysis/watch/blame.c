/*
 * blame.c
 *		Chooses the cause among the callers and callees that share a rise.
 */
#include "analysis/watch/blame.h"

#include <float.h>
#include <math.h>

#include "analysis/watch/libraries.h"

/* A relative with this fraction of the best score is a contender. */
#define CONTENDER_SCORE 0.8

/* With this fraction it counts as tied, and the deepest of those is chosen. */
#define TIED_SCORE 0.9999

/* A lead of this many sampling variances, or a z-score of 5, is not chance. */
#define CLEAR_LEAD 25

/*
 * The arcsine transformation stabilizes the variance of shares, and the square
 * root that of amounts.
 */
static double
score_between(const Evidence *e, double before, double after)
{
	before = Max(before, 0);
	after = Max(after, before);
	if (e->c->window.history->is_snapshot)
		return pow(sqrt(after) - sqrt(before), 2);
	return pow(asin(sqrt(Min(after, 1))) - asin(sqrt(Min(before, 1))), 2);
}

static double
expected_weight(const Evidence *e, uint32 series)
{
	return e->c->rises[series].baseline * Max(e->c->common_ratio, 1);
}

static double
score_of(const Evidence *e, uint32 series)
{
	return score_between(e, expected_weight(e, series),
						 weight_after(&e->c->rises[series]));
}

/* The callers and callees that have enough of a series to share its rise. */
typedef struct Relatives
{
	const Portion *portions;
	bool *is_member; /* by series */
} Relatives;

static Relatives
relatives_of(const Evidence *e, uint32 series)
{
	Relatives r = {portions_within(e, series), new_array(bool, e->count)};

	for (uint32 s = 0; s < e->count; s++)
		r.is_member[s] = s == series ||
						 (r.portions[s].weight > 0 &&
						  r.portions[s].weight >= e->c->rises[series].size / 2);
	return r;
}

/* The best-scoring plausible relative or, if r is NULL, significant rise. */
static uint32
best_series(Evidence *e, const Relatives *r)
{
	for (;;)
	{
		uint32 best = NOT_FOUND;

		CHECK_FOR_INTERRUPTS();
		for (uint32 s = 0; s < e->count; s++)
		{
			if ((r ? r->is_member[s] && is_plausible(e, s)
				   : remains_significant(e, s)) &&
				(best == NOT_FOUND || score_of(e, s) > score_of(e, best)))
				best = s;
		}
		if (best == NOT_FOUND || e->assessments[best].is_adjusted)
			return best;
		adjust_rise(e, best);
	}
}

/* Keeps the relatives that are plausible and reach this score. */
static void
keep_scoring(Evidence *e, Relatives *r, double score)
{
	for (uint32 s = 0; s < e->count; s++)
	{
		if (r->is_member[s] && score_of(e, s) >= score)
			adjust_rise(e, s);
		r->is_member[s] =
			r->is_member[s] && score_of(e, s) >= score && is_plausible(e, s);
	}
}

/*
 * Keeps the contenders that score best against the same earlier hours.  Their
 * baselines will not do: each has its own seasonal estimate, whose noise
 * exceeds the differences between contenders.  A new function has no such
 * hours, and is left out.
 */
static void
keep_best_on_same_hours(const Evidence *e, Relatives *r, uint32 leader)
{
	const Window *w = &e->c->window;
	Series **series = w->calendar->series;
	Range before = w->before;
	double *scores = new_array(double, e->count);
	double best = 0;
	double factor;

	for (uint32 s = 0; s < e->count; s++)
	{
		if (r->is_member[s] && !e->c->rises[s].is_new &&
			series[s]->first_seen > 0)
			before.first = Min(Max(before.first, series[s]->first_seen + 1),
							   before.end - 1);
	}
	factor = expected_weight(e, leader) /
			 fmax(merged_value(series[leader], before), DBL_EPSILON);
	for (uint32 s = 0; s < e->count; s++)
	{
		if (r->is_member[s] && !e->c->rises[s].is_new)
			scores[s] =
				score_between(e, merged_value(series[s], before) * factor,
							  merged_value(series[s], w->after));
		best = Max(best, scores[s]);
	}
	for (uint32 s = 0; s < e->count; s++)
		r->is_member[s] = r->is_member[s] && scores[s] >= TIED_SCORE * best;
}

/*
 * Keeps the relatives that weigh what a new function does.  Their scores may
 * differ, since its earlier weight is only an estimate.
 */
static void
keep_equal_weights(const Evidence *e, Relatives *r, uint32 leader)
{
	const Window *w = &e->c->window;
	double weight = merged_value(w->calendar->series[leader], w->after);

	for (uint32 s = 0; s < e->count; s++)
		r->is_member[s] = r->is_member[s] &&
						  fabs(merged_value(w->calendar->series[s], w->after) -
							   weight) <= (1 - TIED_SCORE) * weight;
}

typedef enum Choice
{
	DEEPEST,
	DEEPEST_OF_APPLICATION,
	OUTERMOST
} Choice;

/* One of the relatives, or NOT_FOUND. */
static uint32
choose(const Evidence *e, const Relatives *r, Choice choice)
{
	double sign = choice == OUTERMOST ? -1 : 1;
	uint32 chosen = NOT_FOUND;

	for (uint32 s = 0; s < e->count; s++)
	{
		if (!r->is_member[s] ||
			(choice == DEEPEST_OF_APPLICATION &&
			 is_library(e->c->window.history, FUNCTION_OF(s))))
			continue;
		if (chosen == NOT_FOUND ||
			sign * r->portions[s].depth > sign * r->portions[chosen].depth)
			chosen = s;
	}
	return chosen;
}

/* The relative that explains a rise best; the series itself if none does. */
static uint32
best_relative(Evidence *e, uint32 series)
{
	Relatives r = relatives_of(e, series);
	uint32 leader = best_series(e, &r);

	if (leader == NOT_FOUND)
		return series;
	if (e->c->rises[leader].is_new)
	{
		keep_equal_weights(e, &r, leader);
		keep_scoring(e, &r, 0);
	}
	else
	{
		keep_scoring(e, &r, CONTENDER_SCORE * score_of(e, leader));
		keep_best_on_same_hours(e, &r, leader);
	}
	return choose(e, &r, DEEPEST);
}

/* A library is the cause only if the application above it did not change. */
static uint32
leave_library(Evidence *e, uint32 series)
{
	const History *h = e->c->window.history;
	Relatives r;
	uint32 owner;

	if (!is_library(h, FUNCTION_OF(series)) || !is_plausible(e, series))
		return series;
	r = relatives_of(e, series);
	keep_scoring(e, &r, CONTENDER_SCORE * score_of(e, series));
	owner = choose(e, &r, DEEPEST_OF_APPLICATION);
	if (owner != NOT_FOUND)
		return owner;

	owner = find_owner(h, choose(e, &r, OUTERMOST), e->sides[e->side_count - 1],
					   e->sides[AFTER]);
	if (owner == NOT_FOUND)
		return series;
	owner = SERIES_OF(owner, false);
	adjust_rise(e, owner);
	return is_plausible(e, owner) ? owner : series;
}

/* A finding reports the function's total, if that rose significantly too. */
static uint32
series_to_show(Evidence *e, uint32 cause)
{
	uint32 total = SERIES_OF(FUNCTION_OF(cause), false);

	adjust_rise(e, total);
	return remains_significant(e, total) ? total : cause;
}

uint32
blame_next(Evidence *e)
{
	uint32 shown = NOT_FOUND;
	uint32 seed;

	while (shown == NOT_FOUND && (seed = best_series(e, NULL)) != NOT_FOUND)
	{
		uint32 cause = best_relative(e, seed);
		const Rise *rise = &e->c->rises[cause];

		/*
		 * A spike or a later step can make noise in its caller look
		 * significant.
		 */
		if (rise->size > rise->transient && is_sustained(rise))
		{
			cause = leave_library(e, cause);
			shown = series_to_show(e, cause);
		}
		mark_explained(e, cause);
		e->assessments[seed].is_closed = true;
	}
	return shown;
}

static double
merged_score(const Evidence *e, uint32 series)
{
	const Window *w = &e->c->window;

	return score_between(e,
						 merged_value(w->calendar->series[series], w->before),
						 merged_value(w->calendar->series[series], w->after));
}

/*
 * In units of the variance that sampling gives to a share of one half, a score
 * is twice the logarithm of a likelihood ratio.
 */
static bool
fits_clearly_better(const Evidence *e, uint32 alternative, uint32 known)
{
	double unit = sampling_variance(&e->c->window, 0.5);

	return unit > 0 && merged_score(e, alternative) - merged_score(e, known) >
						   CLEAR_LEAD * unit;
}

Alternative
blame_alternative(Evidence *e, uint32 series)
{
	uint32 cause;

	if (e->c->rises[series].size <= 0)
		return (Alternative){NOT_FOUND, INFINITY};
	adjust_rise(e, series);
	cause = leave_library(e, best_relative(e, series));
	return (Alternative){
		remains_significant(e, cause) ? series_to_show(e, cause) : NOT_FOUND,
		score_of(e, cause) / fmax(score_of(e, series), DBL_EPSILON),
		fits_clearly_better(e, cause, series)};
}
