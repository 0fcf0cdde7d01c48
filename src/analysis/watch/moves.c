/*
 * moves.c
 *		How much of a rise is cost that only moved to its function.
 */
#include "analysis/watch/moves.h"

#include <math.h>

#include "analysis/identity/generated.h"

/* A function with less than this part of its weight on one side is absent. */
#define ABSENT 0.25

/* While a release is rolled out, an old name keeps up to this part. */
#define FADING 0.75
#define ROLLOUT_HOURS 48

/* The relative error due to the time of day, if there is no yesterday. */
#define UNSEEN_CYCLE 0.15

/* These stand for the caller of a root, and for the callee of a leaf. */
#define NO_CALLER NOT_FOUND
#define OWN_CODE NOT_FOUND

/* Whether a function is left out of the stacks, and why. */
typedef enum Role
{
	STEADY,	  /* present on both sides, and not left out */
	UNSTEADY, /* new, or its generated name may have passed to other code */
	RISEN,	  /* the one that is examined */
	FALLEN	  /* gone or fading, so cost may have come from it */
} Role;

/* A call between steady functions, which may pass through others. */
typedef struct CallEdge
{
	uint32 caller;
	uint32 callee;
} CallEdge;

typedef struct MoveSearch
{
	uint32 series;
	Role *roles;  /* by function */
	Dict callers; /* the steady callers of the risen function */
	Dict calls;
} MoveSearch;

static bool
has_generated_name(const History *h, uint32 function)
{
	const Frame *key = &h->keys.items[h->shown[function]];
	GeneratedName name;

	return parse_generated_name(string_at(h->p, key->name),
								string_at(h->p, key->file), &name);
}

bool
move_is_likely(const Comparison *c, uint32 series)
{
	const Window *w = &c->window;

	return c->rises[series].is_new ||
		   appeared_since(w->calendar->series[series], w->before.first) ||
		   (IS_SELF(series) && w->is_climb) ||
		   has_generated_name(w->history, FUNCTION_OF(series));
}

static bool
is_rolling_out(const Window *w, const Series *series)
{
	const CalendarPeriod *periods = w->calendar->periods.items;

	return series->first_seen > 0 &&
		   periods[w->periods.first].hour - periods[series->first_seen].hour <
			   ROLLOUT_HOURS;
}

/*
 * Whether it is absent from the last period, and that is not due to sampling.
 */
static bool
has_just_gone(const Series *total, Range after)
{
	Range last = {after.end - 1, after.end};
	double weight = series_mean(total, after);

	return series_mean(total, last) == 0 &&
		   weight * weight >
			   4 * binomial_variance(total->calendar, weight, last);
}

static Role *
find_roles(const Comparison *c, uint32 series, Range before, Range after)
{
	const Window *w = &c->window;
	const History *h = w->history;
	uint32 risen = FUNCTION_OF(series);
	Role *roles = new_array(Role, h->function_count);
	bool is_generated = has_generated_name(h, risen);
	bool takes_from_any = IS_SELF(series) || move_is_likely(c, series) ||
						  is_rolling_out(w, w->calendar->series[series]);

	/* An old function's own code can only grow by what was inlined into it. */
	bool is_old_code =
		IS_SELF(series) && !is_generated &&
		!appeared_since(w->calendar->series[SERIES_OF(risen, false)],
						before.first) &&
		!c->rises[SERIES_OF(risen, false)].is_new;

	for (uint32 f = 0; f < h->function_count; f++)
	{
		const Series *total = w->calendar->series[SERIES_OF(f, false)];
		double a;
		double b;

		if (total == NULL)
			continue;
		a = merged_value(total, before) * c->common_ratio;
		b = merged_value(total, after);

		/* A callee that falls at these hours every day was not inlined. */
		if (is_old_code && !w->is_climb && before.end == w->before.end)
			a = Min(a, c->rises[SERIES_OF(f, false)].baseline);
		if (b < (takes_from_any ? FADING : ABSENT) * a ||
			has_just_gone(total, after))
			roles[f] = FALLEN;
		else if (is_old_code)
			continue;
		else if (a < ABSENT * b || appeared_since(total, before.first) ||
				 (is_generated && has_generated_name(h, f)))
			roles[f] = UNSTEADY;
	}

	roles[risen] = is_old_code ? STEADY : RISEN;
	return roles;
}

/* Where a node is, if only steady functions count. */
typedef struct CallContext
{
	uint32 caller; /* the nearest steady function, the node's own included */
	uint32 passed; /* a bit for each role between that and the node */
} CallContext;

static CallContext *
find_positions(const MoveSearch *search, const Stacks *s)
{
	CallContext *positions = new_array(CallContext, s->count);

	CHECK_FOR_INTERRUPTS();
	positions[ROOT].caller = NO_CALLER;
	for (uint32 n = ROOT + 1; n < s->count; n++)
	{
		uint32 f = s->nodes[n].frame;
		CallContext above = positions[s->nodes[n].parent];

		positions[n] =
			search->roles[f] == STEADY
				? (CallContext){f}
				: (CallContext){above.caller,
								above.passed | 1 << search->roles[f]};
	}
	return positions;
}

static void
note_call(MoveSearch *search, CallContext position, uint32 callee, Role through)
{
	CallEdge call = {position.caller, callee};

	if (!(position.passed & 1 << through))
		return;
	if (through == RISEN)
		dict_add(&search->callers, &call.caller, sizeof(uint32));
	if (dict_find(&search->callers, &call.caller, sizeof(uint32)) != NOT_FOUND)
		dict_add(&search->calls, &call, sizeof(CallEdge));
}

/*
 * Notes the calls that pass through functions of one role.  Those of the fallen
 * ones count too, or else rare calls would only be found where they are now.
 */
static void
note_calls(MoveSearch *search, const Stacks *s, const CallContext *positions,
		   Role through)
{
	bool is_self = IS_SELF(search->series);

	for (uint32 n = ROOT + 1; n < s->count; n++)
	{
		uint32 f = s->nodes[n].frame;

		if (search->roles[f] == STEADY && !is_self)
			note_call(search, positions[s->nodes[n].parent], f, through);
		else if (self_at(s, n) > 0)
			note_call(search, positions[n], OWN_CODE, through);
	}
}

static bool
has_call(const MoveSearch *search, uint32 caller, uint32 callee)
{
	CallEdge call = {caller, callee};

	return dict_find(&search->calls, &call, sizeof(CallEdge)) != NOT_FOUND;
}

/* By node, whether its stack has one of the calls and is not the series' own */
static bool *
find_others(const MoveSearch *search, const Stacks *s,
			const CallContext *positions)
{
	bool *is_own = stacks_in_series(s, search->series);
	bool *is_below = new_array(bool, s->count);
	bool *is_other = new_array(bool, s->count);

	for (uint32 n = ROOT + 1; n < s->count; n++)
	{
		uint32 f = s->nodes[n].frame;
		uint32 parent = s->nodes[n].parent;

		is_below[n] =
			is_below[parent] || (search->roles[f] == STEADY &&
								 has_call(search, positions[parent].caller, f));
		is_other[n] =
			!is_own[n] && self_at(s, n) > 0 &&
			(is_below[n] || has_call(search, positions[n].caller, OWN_CODE));
	}
	return is_other;
}

static double
weight_of(const Stacks *s, const bool *is_marked)
{
	double weight = 0;

	for (uint32 n = ROOT + 1; n < s->count; n++)
		weight += is_marked[n] ? self_at(s, n) : 0;
	return weight;
}

/* The callees that the stacks count as a function's own code. */
static double
negligible_callees(const Comparison *c, uint32 series, const Stacks *s)
{
	if (!IS_SELF(series))
		return 0;
	return Max(weight_of(s, stacks_in_series(s, series)) -
				   merged_value(c->window.calendar->series[series], s->periods),
			   0);
}

/* The fallen function that was most nearly all of the move. */
static uint32
find_predecessor(const MoveSearch *search, const Stacks *before,
				 const bool *is_other, double size)
{
	const Portion *portions = portions_of(before, is_other);
	uint32 best = NOT_FOUND;
	double least = size / 2;

	for (uint32 f = 0; f < before->function_count; f++)
	{
		uint32 series = SERIES_OF(f, IS_SELF(search->series));
		double apart = fabs(portions[series].weight - size);

		if (search->roles[f] == FALLEN && apart < least)
		{
			least = apart;
			best = f;
		}
	}
	return best;
}

Move
measure_move(const Comparison *c, uint32 series, const Stacks *before,
			 const Stacks *after, const bool *is_explained)
{
	const Calendar *calendar = c->window.calendar;
	uint32 risen = FUNCTION_OF(series);
	MoveSearch search = {
		series, find_roles(c, series, before->periods, after->periods)};
	const CallContext *positions_before = find_positions(&search, before);
	const CallContext *positions_after = find_positions(&search, after);
	const bool *others_before;
	bool *others_after;
	double a;
	double b;
	double dispersion = c->dispersion;

	if (!c->window.is_climb && calendar->hours == 1 &&
		length_of(c->window.yesterday) == 0)
		dispersion = hypot(dispersion, UNSEEN_CYCLE);
	if (search.roles[risen] == STEADY)
		dict_add(&search.calls, &(CallEdge){risen, OWN_CODE}, sizeof(CallEdge));
	note_calls(&search, after, positions_after, RISEN);
	note_calls(&search, before, positions_before, FALLEN);
	others_before = find_others(&search, before, positions_before);
	others_after = find_others(&search, after, positions_after);
	for (uint32 n = ROOT; is_explained != NULL && n < after->count; n++)
		others_after[n] &= !is_explained[n];
	a = (weight_of(before, others_before) +
		 negligible_callees(c, series, before)) *
		c->common_ratio;
	b = weight_of(after, others_after) + negligible_callees(c, series, after);
	return (Move){a - b,
				  sqrt(binomial_variance(calendar, a, before->periods) +
					   binomial_variance(calendar, b, after->periods) +
					   pow(dispersion * b, 2) +
					   pow(Max(c->dispersion, MOVING_ERROR) * (a - b), 2)),
				  merged_value(calendar->series[series], before->periods) + a -
					  b,
				  find_predecessor(&search, before, others_before, a - b)};
}
