/*
 * producers.h
 *		Each function's weight, summed by the host or process that made a row.
 *
 * Rows of one producer resemble each other, so they are less evidence than as
 * many independent rows.  These sums show how much the producers differ.  A
 * host that has rows on both sides has sums on each, which can be paired.  Rows
 * whose producer has no name are left out here; each counts as a producer of
 * its own.
 *
 * The rows of every producer are counted, but weights are kept only for a
 * sample of each side's producers: those whose names have the smallest hashes.
 * That bounds the memory, and does not depend on the order of the rows.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_PRODUCERS_H
#define PROFILE_ANALYSIS_CHANGES_PRODUCERS_H

#include "model/profile.h"

#define SAMPLED_PRODUCERS 32 /* on each side */

/* A series is one weight that is observed in every row. */
#define WHOLE_SERIES 0
#define SELF_SERIES(function) (2 * (function) + 1)
#define TOTAL_SERIES(function) (2 * (function) + 2)

typedef struct Producer
{
	Str name;
	uint64 hash;
	int64 rows;
	bool is_sampled;
	VECTOR(double) sums; /* by series; those past the end are 0 */
} Producer;

/* The producers of one side.  Start it zeroed. */
typedef struct Producers
{
	Dict names;
	VECTOR(Producer) all;
	VECTOR(uint32) sample;
} Producers;

/* Counts rows of a producer.  The result is valid until the next call. */
extern Producer *producers_count(Producers *producers, Str name, int64 rows);

/* Adds a weight to a producer's sum, if it is in the sample. */
static inline void
producer_add(Producer *producer, uint32 series, double weight)
{
	if (!producer->is_sampled || weight == 0)
		return;
	while (producer->sums.count <= series)
		VECTOR_PUSH(producer->sums) = 0;
	producer->sums.items[series] += weight;
}

/* Adds other producers, whose functions are renumbered as the array says. */
extern void producers_add(Producers *producers, const Producers *more,
						  const uint32 *functions);

/* How the rows are divided among the producers. */
typedef struct Division
{
	double count; /* of producers */
	double rows;
	double squares; /* the sum of the squares of their numbers of rows */
} Division;

/* The division of all of a side's rows, given their number. */
extern Division producers_division(const Producers *producers, int64 rows);

/* The same for the rows of the sampled producers. */
extern Division sample_division(const Producers *producers);

/* How the sampled producers differ in one series. */
typedef struct Scatter
{
	double mean;	/* over their rows */
	double squares; /* of their means' deviations, times their rows */
	int64 nonzero;	/* how many have any weight */
} Scatter;

extern Scatter producers_scatter(const Producers *producers, uint32 series);

/* The producers that have rows on both sides. */
typedef struct Pairing
{
	/*
	 * How much of a producer's lasting difference from the others cancels in
	 * the difference of the sides' means.  It is 1 if each producer has the
	 * same fraction of the rows on both sides, and 0 if none is on both.
	 */
	double overlap;

	/* Those that are in both samples, before and after. */
	uint32 count;
	const Producer *pairs[SAMPLED_PRODUCERS][2];
} Pairing;

/* Pairs the producers of two sides, given the number of rows of each. */
extern Pairing producers_pair(const Producers *sides, const int64 *rows);

/*
 * How the pairs differ in their change of one series.  Each side's weights are
 * first divided by the square root of its mean, which is given and not 0.
 */
extern Scatter pairs_scatter(const Pairing *pairing, uint32 series,
							 const double *means);

#endif
