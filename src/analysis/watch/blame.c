/*
 * blame.c
 *		The functions that explain the rises of a comparison.
 */
#include "analysis/watch/blame.h"

#include <float.h>
#include <math.h>

#include "analysis/watch/libraries.h"
#include "base/scratch.h"

/* Series within this part of the best score are alike, and the deepest wins. */
#define TIED 0.999

/* The application wins against a library with this part of its score. */
#define NEARLY 0.8

/* A relative of a certain rise need only have so many standard errors. */
#define PLAUSIBLE 3

/* The same for a move to a function that has long had its name. */
#define LEAST_MOVE_ERRORS 3

/* The stacks from before the rise. */
#define MAX_REFERENCES 2

/* A rise must have this part of a series' weight to be in it. */
#define RELATED 0.2

typedef struct Suspect
{
	bool is_settled; /* see settle() */
	bool is_tried;
	double explained; /* the part of its rise in stacks that are set aside */

	/* These only make it less certain, and not a worse explanation. */
	double doubtful; /* a move too small to tell from chance */
	double move_error;
} Suspect;

struct Blame
{
	Comparison *c;
	uint32 count; /* of series */
	Suspect *suspects;
	const double *concentrations;

	/* First those after the rise, then the references. */
	int side_count;
	const Stacks *sides[1 + MAX_REFERENCES];
	bool *is_aside[1 + MAX_REFERENCES]; /* by node */
};

Blame *
blame_begin(Comparison *c, Sides sides)
{
	Blame *b = new_array(Blame, 1);
	uint32 count = 2 * c->window.history->function_count;

	*b = (Blame){c,
				 count,
				 new_array(Suspect, count),
				 concentrations_of(sides.after),
				 sides.yesterday ? 3 : 2,
				 {sides.after, sides.before, sides.yesterday}};
	for (int side = 0; side < b->side_count; side++)
		b->is_aside[side] = new_array(bool, b->sides[side]->count);

	return b;
}

/*
 * The hours before differ by the daily cycle, and yesterday by whatever has
 * happened since.  A new name is given the benefit of the doubt, and an old one
 * is not.  What was inlined has vanished, which no cycle explains.
 */
static Move
judge_move(const Blame *b, uint32 series)
{
	bool is_likely = move_is_likely(b->c, series);
	Move move = measure_move(b->c, series, b->sides[1], b->sides[0]);

	if (b->side_count > 2 && (is_likely || !IS_SELF(series)))
	{
		Move other = measure_move(b->c, series, b->sides[2], b->sides[0]);

		if (is_likely ? other.before > move.before : other.size < move.size)
			move = other;
	}
	if (is_likely)
		move.size = Max(move.before - b->c->rises[series].before, 0);
	else if (move.size < LEAST_MOVE_ERRORS * move.error)
		move = (Move){0};
	return move;
}

/* By series, its part of the stacks of this one. */
static const Portion *
portions_within(const Blame *b, uint32 series)
{
	return portions_of(b->sides[0], stacks_in_series(b->sides[0], series));
}

static double
weight_after(const Blame *b, uint32 series)
{
	const Rise *rise = &b->c->rises[series];

	return rise->before + rise->size + rise->passing;
}

/* Takes what only moved out of a rise, and finds its whole error. */
static void
settle(Blame *b, uint32 series)
{
	Suspect *suspect = &b->suspects[series];
	Rise *rise = &b->c->rises[series];
	MemoryContext caller;
	const Portion *portions;
	bool *is_related;
	Move move;

	if (suspect->is_settled)
		return;
	caller = begin_scratch("profile watch suspect");
	move = judge_move(b, series);

	/* What moved to a function from its callers went to its own code. */
	if (IS_SELF(series) && !move_is_likely(b->c, series) && move.size == 0)
		move = judge_move(b, SERIES_OF(FUNCTION_OF(series), false));
	if (move.size < Min(LEAST_MOVE_ERRORS * move.error, rise->size / 2))
		suspect->doubtful = move.size;
	else
	{
		rise->before += move.size;
		rise->size -= move.size;
		rise->lasting -= move.size;
	}
	if (rise->is_new && b->side_count > 2)
		rise->cycle = 0;

	portions = portions_within(b, series);
	is_related = new_array(bool, b->count);
	for (uint32 s = 0; s < b->count; s++)
		is_related[s] = portions[s].weight >
						RELATED * Min(weight_after(b, s), 2 * rise->size);
	rise->error = Max(rise->error, error_by_others(b->c, series, is_related,
												   b->concentrations));
	suspect->move_error = move.error;
	suspect->is_settled = true;
	end_scratch(caller);
}

void
blame_set_aside(Blame *b, uint32 series)
{
	Portion *portions[1 + MAX_REFERENCES];

	for (int side = 0; side < b->side_count; side++)
	{
		bool *inside = stacks_in_series(b->sides[side], series);

		for (uint32 n = ROOT; n < b->sides[side]->count; n++)
			b->is_aside[side][n] |= inside[n];
		portions[side] = portions_of(b->sides[side], b->is_aside[side]);
		pfree(inside);
	}
	for (uint32 s = 0; s < b->count; s++)
	{
		double *explained = &b->suspects[s].explained;

		*explained = 0;
		for (int side = 1; side < b->side_count; side++)
			*explained = Max(*explained,
							 portions[0][s].weight - portions[side][s].weight);
	}
	b->suspects[series].is_tried = true;
}

/* The rise outside the stacks that are set aside, if that is most of it. */
static Rise
rise_left(const Blame *b, uint32 series)
{
	const Suspect *suspect = &b->suspects[series];
	Rise rise = b->c->rises[series];

	if (suspect->is_tried ||
		suspect->explained > (rise.size + Max(rise.passing, 0)) / 2)
		return (Rise){0};
	rise.size -= suspect->explained;
	rise.lasting -= suspect->explained;
	return rise;
}

static bool
is_certain(const Blame *b, uint32 series)
{
	const Suspect *suspect = &b->suspects[series];
	Rise rise = rise_left(b, series);

	rise.size -= suspect->doubtful;
	rise.lasting -= suspect->doubtful;
	rise.error = hypot(rise.error, suspect->move_error);
	return stands_out(b->c, &rise);
}

static bool
is_plausible(const Blame *b, uint32 series)
{
	Rise rise = rise_left(b, series);

	return own_size(b->c, &rise) + rise.passing > PLAUSIBLE * rise.error;
}

/*
 * How well it fits that just the stacks of this series have grown.  A cause
 * scores more than its callers, which have unchanged stacks too, and than its
 * callees, which lack some of the changed ones.  Shares are compared on the
 * scale on which all are equally noisy.
 */
static double
score_of(const Blame *b, uint32 series)
{
	const Rise *rise = &b->c->rises[series];
	double before = rise->before * Max(b->c->drift, 1);
	double after = Max(weight_after(b, series), before);

	if (b->c->window.history->is_level)
		return pow(sqrt(after) - sqrt(before), 2);
	return pow(asin(sqrt(Min(after, 1))) - asin(sqrt(Min(before, 1))), 2);
}

/*
 * The series with the best score, of those that are certain, or of those that
 * are marked and plausible.  Settling one takes long and only lowers its score,
 * so it waits until the series is in the lead.
 */
static uint32
best_series(Blame *b, const bool *is_marked)
{
	for (;;)
	{
		uint32 best = NOT_FOUND;

		CHECK_FOR_INTERRUPTS();
		for (uint32 s = 0; s < b->count; s++)
		{
			if ((is_marked ? is_marked[s] && is_plausible(b, s)
						   : is_certain(b, s)) &&
				(best == NOT_FOUND || score_of(b, s) > score_of(b, best)))
				best = s;
		}
		if (best == NOT_FOUND || b->suspects[best].is_settled)
			return best;
		settle(b, best);
	}
}

/* Callers and callees that have enough of a series' stacks to share its rise */
typedef struct Relatives
{
	const Portion *portions;
	bool *is_one; /* by series */
} Relatives;

static Relatives
relatives_of(const Blame *b, uint32 series)
{
	Relatives r = {portions_within(b, series), new_array(bool, b->count)};

	for (uint32 s = 0; s < b->count; s++)
		r.is_one[s] =
			s == series || r.portions[s].weight >= b->c->rises[series].size / 2;
	return r;
}

typedef enum Choice
{
	DEEPEST,
	DEEPEST_OF_APPLICATION,
	OUTERMOST
} Choice;

/* One of the relatives that reach this score, or NOT_FOUND. */
static uint32
choose_relative(Blame *b, Relatives r, double score, Choice choice)
{
	uint32 chosen = NOT_FOUND;

	for (uint32 s = 0; s < b->count; s++)
	{
		if (!r.is_one[s] || score_of(b, s) < score ||
			(choice == DEEPEST_OF_APPLICATION &&
			 is_library(b->c->window.history, FUNCTION_OF(s))))
			continue;
		settle(b, s);
		if (is_plausible(b, s) && score_of(b, s) >= score &&
			(chosen == NOT_FOUND ||
			 (choice == OUTERMOST
				  ? r.portions[s].depth < r.portions[chosen].depth
				  : r.portions[s].depth > r.portions[chosen].depth)))
			chosen = s;
	}
	return chosen;
}

/* A library is the cause only if the application above it did not change. */
static uint32
leave_library(Blame *b, uint32 series)
{
	double score = NEARLY * score_of(b, series);
	Relatives r;
	uint32 owner;

	if (!is_library(b->c->window.history, FUNCTION_OF(series)))
		return series;
	r = relatives_of(b, series);
	owner = choose_relative(b, r, score, DEEPEST_OF_APPLICATION);
	if (owner != NOT_FOUND)
		return owner;
	owner = find_owner(b->c->window.history,
					   choose_relative(b, r, score, OUTERMOST),
					   b->sides[b->side_count - 1], b->sides[0]);
	if (owner == NOT_FOUND)
		return series;
	settle(b, SERIES_OF(owner, false));
	return is_plausible(b, SERIES_OF(owner, false)) ? SERIES_OF(owner, false)
													: series;
}

/* The relative of a rise that explains it best, or NOT_FOUND. */
static uint32
best_relative(Blame *b, uint32 seed)
{
	Relatives r = relatives_of(b, seed);
	uint32 best = best_series(b, r.is_one);

	if (best == NOT_FOUND)
		return NOT_FOUND;
	return choose_relative(b, r, TIED * score_of(b, best), DEEPEST);
}

/* The total is what people look at, if it shows the rise as well. */
static uint32
series_to_show(Blame *b, uint32 cause)
{
	uint32 total = SERIES_OF(FUNCTION_OF(cause), false);

	settle(b, total);
	return is_certain(b, total) ? total : cause;
}

Rival
blame_rival(Blame *b, uint32 series)
{
	uint32 cause;

	if (b->c->rises[series].size <= 0)
		return (Rival){NOT_FOUND, INFINITY};
	settle(b, series);
	cause = best_relative(b, series);
	if (cause == NOT_FOUND)
		return (Rival){NOT_FOUND, 1};
	cause = leave_library(b, cause);
	return (Rival){is_certain(b, cause) ? series_to_show(b, cause) : NOT_FOUND,
				   score_of(b, cause) / fmax(score_of(b, series), DBL_MIN)};
}

uint32
blame_next(Blame *b)
{
	uint32 shown = NOT_FOUND;
	uint32 seed;

	while (shown == NOT_FOUND && (seed = best_series(b, NULL)) != NOT_FOUND)
	{
		uint32 cause = best_relative(b, seed);
		Rise rise;

		if (cause == NOT_FOUND)
			cause = seed;

		/* A spike or a later step can make its caller's noise look certain. */
		rise = b->c->rises[cause];
		if (rise.size > rise.passing && lasts(&rise))
		{
			cause = leave_library(b, cause);
			shown = series_to_show(b, cause);
		}
		blame_set_aside(b, cause);
		b->suspects[seed].is_tried = true;
	}
	return shown;
}
