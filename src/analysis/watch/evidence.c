/*
 * evidence.c
 *		Adjusts the rises of a window by what its stacks show.
 */
#include "analysis/watch/evidence.h"

#include <math.h>

#include "analysis/watch/moves.h"
#include "base/scratch.h"

/* The z-score of a plausible rise, and of a significant move. */
#define PLAUSIBLE_Z 3

/* Few rises come with a move, so fewer of its standard errors rule it out. */
#define MOVE_STRICTNESS 0.7

/* A series that has this part of its weight, or of a rise, shares that rise. */
#define RELATED 0.2

Evidence *
evidence_begin(Comparison *c, const Stacks *sides[MAX_SIDES])
{
	Evidence *e = new_array(Evidence, 1);
	uint32 count = 2 * c->window.history->function_count;

	*e = (Evidence){c, count, new_array(Assessment, count),
					concentrations_of(sides[AFTER]),
					sides[YESTERDAY] ? MAX_SIDES : YESTERDAY};
	for (int side = 0; side < e->side_count; side++)
	{
		e->sides[side] = sides[side];
		e->is_explained[side] = new_array(bool, sides[side]->count);
	}
	return e;
}

const Portion *
portions_within(const Evidence *e, uint32 series)
{
	const Stacks *after = e->sides[AFTER];

	return portions_of(after, stacks_in_series(after, series));
}

/* Whether yesterday ran the code that the window's own release replaced. */
static bool
is_unchanged_since_yesterday(const Window *w)
{
	return count_releases(w->calendar, (Range){w->yesterday.first,
											   w->periods.first - 1}) == 0;
}

static Move
move_from(const Evidence *e, uint32 series, Side side)
{
	return measure_move(e->c, series, e->sides[side], e->sides[AFTER],
						e->is_explained[AFTER]);
}

static bool
is_significant_move(Move move)
{
	return move.size > PLAUSIBLE_Z * move.error;
}

/*
 * Estimates a move from two references, each with a flaw: the hours before
 * differ by the daily cycle, and yesterday by any releases since.  A likely
 * move or an inlining is taken from yesterday if there were no releases, and
 * else from the reference that shows more.  Any other move must show against
 * both.
 */
static Move
judge_move(const Evidence *e, uint32 series)
{
	Move move = move_from(e, series, BEFORE);
	Move other =
		e->side_count > YESTERDAY ? move_from(e, series, YESTERDAY) : move;

	if (move_is_likely(e->c, series) ||
		(IS_SELF(series) &&
		 (is_significant_move(move) || is_significant_move(other))))
	{
		if (other.before > move.before ||
			is_unchanged_since_yesterday(&e->c->window))
			move = other;
		move.size = Max(move.before - e->c->rises[series].baseline, 0);
		return move;
	}
	if (other.size < move.size)
		move = other;
	return is_significant_move(move) ? move : (Move){0};
}

static void
discount_move(Evidence *e, uint32 series)
{
	Rise *rise = &e->c->rises[series];
	Move move = judge_move(e, series);

	/* What moved to a function from its callers went to its own code. */
	if (IS_SELF(series) && !move_is_likely(e->c, series) && move.size == 0)
		move = judge_move(e, SERIES_OF(FUNCTION_OF(series), false));
	e->assessments[series].move_error = move.error;
	if (move.size < Min(PLAUSIBLE_Z * move.error, rise->size / 2))
		e->assessments[series].slight_move = move.size;
	else
	{
		rise->moved = move.size;
		rise->baseline += move.size;
		rise->size -= move.size;
		rise->sustained -= move.size;
	}

	/* Only yesterday's stacks can show the cycle of a new function. */
	if (rise->is_new && e->side_count > YESTERDAY)
		rise->cycle = 0;
	else if (rise->is_new && e->c->window.is_climb)
		rise->has_shape &=
			net_size(e->c, rise) >= MIN_FIRST_GAIN * rise->baseline;
}

/* The part of an old function's total that ends in code which has just moved */
static double
moved_within(const Evidence *e, uint32 series, const Portion *portions)
{
	const Window *w = &e->c->window;
	double weight = 0;

	if (move_is_likely(e->c, series))
		return 0;
	for (uint32 s = SERIES_OF(0, true); s < e->count; s += 2)
	{
		if (portions[s].weight > 0 &&
			appeared_since(w->calendar->series[s], w->before.first))
			weight += portions[s].weight;
	}
	return weight;
}

/* Applies the cross-sectional error, and the error of cost that has moved. */
static void
widen_error(Evidence *e, uint32 series)
{
	Rise *rise = &e->c->rises[series];
	const Portion *portions = portions_within(e, series);
	bool *is_related = new_array(bool, e->count);

	for (uint32 s = 0; s < e->count; s++)
		is_related[s] =
			portions[s].weight >
			RELATED * Min(weight_after(&e->c->rises[s]), 2 * rise->size);
	rise->error =
		fmax(rise->error, cross_sectional_error(e->c, series, is_related,
												e->concentrations));
	rise->error =
		hypot(rise->error, MOVING_ERROR * moved_within(e, series, portions));
}

void
adjust_rise(Evidence *e, uint32 series)
{
	MemoryContext caller;

	if (e->assessments[series].is_adjusted)
		return;
	caller = begin_scratch("profile watch evidence");
	discount_move(e, series);
	widen_error(e, series);
	e->assessments[series].is_adjusted = true;
	end_scratch(caller);
}

void
mark_explained(Evidence *e, uint32 series)
{
	Portion *portions[MAX_SIDES] = {0};

	for (int side = 0; side < e->side_count; side++)
	{
		bool *inside = stacks_in_series(e->sides[side], series);

		for (uint32 n = ROOT; n < e->sides[side]->count; n++)
			e->is_explained[side][n] |= inside[n];
		portions[side] = portions_of(e->sides[side], e->is_explained[side]);
		pfree(inside);
	}
	for (uint32 s = 0; s < e->count; s++)
	{
		double *explained = &e->assessments[s].explained;

		*explained = 0;
		for (int side = BEFORE; side < e->side_count; side++)
			*explained = Max(*explained, portions[AFTER][s].weight -
											 portions[side][s].weight);
	}
	e->assessments[series].is_closed = true;
}

/* The rise outside the explained stacks, or none if they have most of it. */
static Rise
unexplained_rise(const Evidence *e, uint32 series)
{
	const Assessment *assessment = &e->assessments[series];
	Rise rise = e->c->rises[series];

	if (assessment->is_closed ||
		assessment->explained > (rise.size + Max(rise.transient, 0)) / 2)
		return (Rise){0};
	rise.size -= assessment->explained;
	rise.sustained -= assessment->explained;
	return rise;
}

bool
remains_significant(const Evidence *e, uint32 series)
{
	const Assessment *assessment = &e->assessments[series];
	Rise rise = unexplained_rise(e, series);

	rise.size -= assessment->slight_move;
	rise.sustained -= assessment->slight_move;
	rise.error = hypot(rise.error, MOVE_STRICTNESS * assessment->move_error);
	return is_significant(e->c, &rise);
}

bool
is_plausible(const Evidence *e, uint32 series)
{
	Rise rise = unexplained_rise(e, series);

	return net_size(e->c, &rise) + rise.transient > PLAUSIBLE_Z * rise.error;
}
