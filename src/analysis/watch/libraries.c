/*
 * libraries.c
 *		Attributes the rise of a library to the application code that calls it.
 */
#include "analysis/watch/libraries.h"

#include "analysis/identity/origin.h"

/* The part of a rise, or of a weight, that counts as most of it. */
#define MOST 0.6

/* By how much an owner's part of the rise must exceed its part of the weight */
#define MIN_EXCESS 0.3

/* A function's part of the stacks of a series. */
typedef struct Owned
{
	double weight;
	double direct; /* where it calls the series' function itself */
} Owned;

bool
is_library(const History *h, uint32 function)
{
	Frame frame = *frame_at(h->p, h->shown[function]);

	frame.in_app = h->keys.items[h->shown[function]].in_app;
	frame.module = h->keys.items[h->shown[function]].module;
	return frame_is_library(h->p, &frame, h->app_is_marked);
}

/* Fills in each function's part, and returns the weight of the series. */
static double
weigh_owners(const Stacks *s, uint32 series, const bool *libraries,
			 Owned *owned)
{
	const bool *inside = stacks_in_series(s, series);
	uint32 *owners = new_array(uint32, s->count); /* as nodes, or ROOT */
	bool *is_direct = new_array(bool, s->count);
	double sum = 0;

	for (uint32 n = ROOT + 1; n < s->count; n++)
	{
		uint32 parent = s->nodes[n].parent;
		double weight = inside[n] ? self_at(s, n) : 0;

		/* What the library calls back is not above it. */
		if (inside[parent] && inside[n])
		{
			owners[n] = owners[parent];
			is_direct[n] = is_direct[parent];
		}
		else
		{
			owners[n] = libraries[s->nodes[n].frame] ? owners[parent] : n;
			is_direct[n] = owners[n] == parent && !IS_SELF(series);
		}
		sum += weight;
		if (owners[n] != ROOT)
		{
			Owned *part = &owned[s->nodes[owners[n]].frame];

			part->weight += weight;
			part->direct += is_direct[n] ? weight : 0;
		}
	}
	return sum;
}

uint32
find_owner(const History *h, uint32 series, const Stacks *before,
		   const Stacks *after)
{
	bool *libraries = new_array(bool, h->function_count);
	Owned *a = new_array(Owned, h->function_count);
	Owned *b = new_array(Owned, h->function_count);
	double weight;
	double rise;

	for (uint32 f = 0; f < h->function_count; f++)
		libraries[f] = is_library(h, f);
	weight = weigh_owners(before, series, libraries, a);
	rise = weigh_owners(after, series, libraries, b) - weight;
	for (uint32 f = 0; f < h->function_count && rise > 0; f++)
	{
		double part = (b[f].weight - a[f].weight) / rise;
		double expected = weight > rise / 10 ? a[f].weight / weight : 0;

		if (part >= MOST &&
			(part > expected + MIN_EXCESS || b[f].direct >= MOST * b[f].weight))
			return f;
	}
	return NOT_FOUND;
}
