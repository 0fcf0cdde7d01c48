/*
 * successors.c
 *		Finds the function that took over the cost of one that has vanished.
 */
#include "analysis/watch/successors.h"

#include "analysis/watch/moves.h"

/* The part of its weight that a function keeps, at most, when it vanishes. */
#define VANISHED 0.1

/* The part of two functions' stacks that they must have in common. */
#define MIN_SIMILARITY 0.7

bool
has_vanished(const Window *w, uint32 function)
{
	const Series *total = w->calendar->series[SERIES_OF(function, false)];
	int first = w->periods.first;

	return total != NULL &&
		   series_mean(total, w->after) <
			   VANISHED * series_mean(total, (Range){first - 2, first});
}

/* The heaviest new function to which it has moved. */
static uint32
find_new_name(const Comparison *c, uint32 function, const Stacks *before,
			  const Stacks *after)
{
	double weight = c->rises[SERIES_OF(function, false)].baseline;
	uint32 best = NOT_FOUND;

	for (uint32 s = SERIES_OF(0, false); s < 2 * after->function_count; s += 2)
	{
		if (c->rises[s].is_new && c->rises[s].size > weight / 2 &&
			(best == NOT_FOUND || c->rises[s].size > c->rises[best].size) &&
			measure_move(c, s, before, after, NULL).predecessor == function)
			best = s;
	}
	return best == NOT_FOUND ? NOT_FOUND : FUNCTION_OF(best);
}

/*
 * The caller or callee whose stacks were most similar, by the weighted Jaccard
 * index, and that has kept its weight.
 */
static uint32
find_most_similar(const Comparison *c, uint32 function, const Stacks *before,
				  const Stacks *after)
{
	uint32 gone = SERIES_OF(function, false);
	const Portion *shared = portions_of(before, stacks_in_series(before, gone));
	uint32 best = NOT_FOUND;
	double most = MIN_SIMILARITY;

	for (uint32 s = SERIES_OF(0, false); s < 2 * after->function_count; s += 2)
	{
		const Series *series = c->window.calendar->series[s];
		double weight = series ? merged_value(series, before->periods) : 0;
		double either = weight + shared[gone].weight - shared[s].weight;

		if (shared[s].weight > most * either &&
			merged_value(series, after->periods) >= MIN_SIMILARITY * weight)
		{
			most = shared[s].weight / either;
			best = FUNCTION_OF(s);
		}
	}
	return best;
}

uint32
find_successor(const Comparison *c, uint32 function, const Stacks *before,
			   const Stacks *after)
{
	uint32 renamed = find_new_name(c, function, before, after);

	return renamed != NOT_FOUND ? renamed
								: find_most_similar(c, function, before, after);
}
