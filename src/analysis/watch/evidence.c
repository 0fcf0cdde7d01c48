/*
 * evidence.c
 *		What the stacks say of each rise, while causes are taken one at a time.
 */
#include "analysis/watch/evidence.h"

#include <math.h>

#include "analysis/watch/moves.h"
#include "base/scratch.h"

/* The standard errors of a plausible rise, and of a move that is not slight. */
#define PLAUSIBLE 3

/* Few rises come with a move, so fewer of its standard errors rule it out. */
#define MOVE_STRICTNESS 0.7

/* A series that has this part of its weight, or of a rise, shares that rise. */
#define RELATED 0.2

Evidence *
evidence_begin(Comparison *c, const Stacks *sides[MAX_SIDES])
{
	Evidence *e = new_array(Evidence, 1);
	uint32 count = 2 * c->window.history->function_count;

	*e = (Evidence){c, count, new_array(Doubts, count),
					concentrations_of(sides[AFTER]),
					sides[YESTERDAY] ? MAX_SIDES : YESTERDAY};
	for (int side = 0; side < e->side_count; side++)
	{
		e->sides[side] = sides[side];
		e->is_aside[side] = new_array(bool, sides[side]->count);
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
						e->is_aside[AFTER]);
}

static bool
is_significant(Move move)
{
	return move.size > PLAUSIBLE * move.error;
}

/*
 * The hours before differ by the daily cycle, and yesterday by the releases
 * since.  If there were any, a likely move or an inlining is the greater that
 * either shows.  Any other move must show on both sides.
 */
static Move
judge_move(const Evidence *e, uint32 series)
{
	Move move = move_from(e, series, BEFORE);
	Move other =
		e->side_count > YESTERDAY ? move_from(e, series, YESTERDAY) : move;

	if (move_is_likely(e->c, series) ||
		(IS_SELF(series) && (is_significant(move) || is_significant(other))))
	{
		if (other.before > move.before ||
			is_unchanged_since_yesterday(&e->c->window))
			move = other;
		move.size = Max(move.before - e->c->rises[series].before, 0);
		return move;
	}
	if (other.size < move.size)
		move = other;
	return is_significant(move) ? move : (Move){0};
}

static void
discount_move(Evidence *e, uint32 series)
{
	Rise *rise = &e->c->rises[series];
	Move move = judge_move(e, series);

	/* What moved to a function from its callers went to its own code. */
	if (IS_SELF(series) && !move_is_likely(e->c, series) && move.size == 0)
		move = judge_move(e, SERIES_OF(FUNCTION_OF(series), false));
	e->doubts[series].move_error = move.error;
	if (move.size < Min(PLAUSIBLE * move.error, rise->size / 2))
		e->doubts[series].slight_move = move.size;
	else
	{
		rise->moved = move.size;
		rise->before += move.size;
		rise->size -= move.size;
		rise->lasting -= move.size;
	}

	/* Only yesterday's stacks can show the cycle of a new function. */
	if (rise->is_new && e->side_count > YESTERDAY)
		rise->cycle = 0;
	else if (rise->is_new && e->c->window.is_climb)
		rise->has_shape &=
			own_size(e->c, rise) >= LEAST_FIRST_GAIN * rise->before;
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
			is_born_since(w->calendar->series[s], w->before.first))
			weight += portions[s].weight;
	}
	return weight;
}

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
	rise->error = fmax(rise->error, error_by_others(e->c, series, is_related,
													e->concentrations));
	rise->error =
		hypot(rise->error, MOVING_ERROR * moved_within(e, series, portions));
}

void
settle(Evidence *e, uint32 series)
{
	MemoryContext caller;

	if (e->doubts[series].is_settled)
		return;
	caller = begin_scratch("profile watch evidence");
	discount_move(e, series);
	widen_error(e, series);
	e->doubts[series].is_settled = true;
	end_scratch(caller);
}

void
set_stacks_aside(Evidence *e, uint32 series)
{
	Portion *portions[MAX_SIDES] = {0};

	for (int side = 0; side < e->side_count; side++)
	{
		bool *inside = stacks_in_series(e->sides[side], series);

		for (uint32 n = ROOT; n < e->sides[side]->count; n++)
			e->is_aside[side][n] |= inside[n];
		portions[side] = portions_of(e->sides[side], e->is_aside[side]);
		pfree(inside);
	}
	for (uint32 s = 0; s < e->count; s++)
	{
		double *explained = &e->doubts[s].explained;

		*explained = 0;
		for (int side = BEFORE; side < e->side_count; side++)
			*explained = Max(*explained, portions[AFTER][s].weight -
											 portions[side][s].weight);
	}
	e->doubts[series].is_closed = true;
}

/* The rise outside the stacks that are set aside, if that is most of it. */
static Rise
rise_left(const Evidence *e, uint32 series)
{
	const Doubts *doubts = &e->doubts[series];
	Rise rise = e->c->rises[series];

	if (doubts->is_closed ||
		doubts->explained > (rise.size + Max(rise.passing, 0)) / 2)
		return (Rise){0};
	rise.size -= doubts->explained;
	rise.lasting -= doubts->explained;
	return rise;
}

bool
is_certain(const Evidence *e, uint32 series)
{
	const Doubts *doubts = &e->doubts[series];
	Rise rise = rise_left(e, series);

	rise.size -= doubts->slight_move;
	rise.lasting -= doubts->slight_move;
	rise.error = hypot(rise.error, MOVE_STRICTNESS * doubts->move_error);
	return stands_out(e->c, &rise);
}

bool
is_plausible(const Evidence *e, uint32 series)
{
	Rise rise = rise_left(e, series);

	return own_size(e->c, &rise) + rise.passing > PLAUSIBLE * rise.error;
}
