/*
 * producers.c
 *		Each function's weight, summed by the host or process that made a row.
 */
#include "analysis/changes/producers.h"

#include <math.h>

#include "common/hashfn.h"

#include "analysis/changes/statistics.h"
#include "analysis/graph/calltree.h"

/* Adds a new producer to the sample, if need be in place of another. */
static void
offer_to_sample(Producers *producers, uint32 number)
{
	Producer *all = producers->all.items;
	uint32 *last;

	if (producers->sample.count < SAMPLED_PRODUCERS)
	{
		VECTOR_PUSH(producers->sample) = number;
		all[number].is_sampled = true;
		return;
	}
	last = &producers->sample.items[0];
	for (uint32 i = 1; i < producers->sample.count; i++)
		if (all[producers->sample.items[i]].hash > all[*last].hash)
			last = &producers->sample.items[i];
	if (all[number].hash < all[*last].hash)
	{
		all[*last].is_sampled = false;
		VECTOR_FREE(all[*last].sums);
		all[number].is_sampled = true;
		*last = number;
	}
}

Producer *
producers_count(Producers *producers, Str name, int64 rows)
{
	uint32 number = dict_add(&producers->names, name.data, name.len);

	if (number == producers->all.count)
	{
		check_limit(number + 1, MAX_ITEMS, "number of producers");
		VECTOR_PUSH(producers->all) = (Producer){
			.name = {pnstrdup(name.data, name.len), name.len},
			.hash = hash_bytes_extended((const unsigned char *) name.data,
										(int) name.len, 0)};
		offer_to_sample(producers, number);
	}
	producers->all.items[number].rows += rows;
	return &producers->all.items[number];
}

void
producers_add(Producers *producers, const Producers *more,
			  const uint32 *functions)
{
	for (uint32 i = 0; i < more->all.count; i++)
	{
		const Producer *from = &more->all.items[i];
		Producer *to = producers_count(producers, from->name, from->rows);

		CHECK_FOR_INTERRUPTS();
		if (from->sums.count > 0)
			producer_add(to, WHOLE_SERIES, from->sums.items[WHOLE_SERIES]);
		for (uint32 f = 0; SELF_SERIES(f) < from->sums.count; f++)
			producer_add(to, SELF_SERIES(functions[f]),
						 from->sums.items[SELF_SERIES(f)]);
		for (uint32 f = 0; TOTAL_SERIES(f) < from->sums.count; f++)
			producer_add(to, TOTAL_SERIES(functions[f]),
						 from->sums.items[TOTAL_SERIES(f)]);
	}
}

static void
add_to_division(Division *division, double producers, double rows_of_each)
{
	division->count += producers;
	division->rows += producers * rows_of_each;
	division->squares += producers * rows_of_each * rows_of_each;
}

Division
producers_division(const Producers *producers, int64 rows)
{
	Division division = {0};

	for (uint32 i = 0; i < producers->all.count; i++)
		add_to_division(&division, 1, (double) producers->all.items[i].rows);
	add_to_division(&division, (double) rows - division.rows, 1);
	return division;
}

Division
sample_division(const Producers *producers)
{
	Division division = {0};

	for (uint32 i = 0; i < producers->sample.count; i++)
		add_to_division(
			&division, 1,
			(double) producers->all.items[producers->sample.items[i]].rows);
	return division;
}

static double
sum_of(const Producer *producer, uint32 series)
{
	return series < producer->sums.count ? producer->sums.items[series] : 0;
}

Scatter
producers_scatter(const Producers *producers, uint32 series)
{
	Moments means = {0};
	int64 nonzero = 0;

	for (uint32 i = 0; i < producers->sample.count; i++)
	{
		const Producer *producer =
			&producers->all.items[producers->sample.items[i]];
		double sum = sum_of(producer, series);

		moments_add(&means,
					(Moments){producer->rows, sum / (double) producer->rows});
		nonzero += sum > 0;
	}
	return (Scatter){means.mean, means.squares, nonzero};
}

Pairing
producers_pair(const Producers *sides, const int64 *rows)
{
	Pairing pairing = {0};
	double products = 0; /* of a producer's fractions of the sides' rows */
	double squares = 0;	 /* of those fractions */

	for (uint32 i = 0; i < sides[SIDE_A].all.count; i++)
	{
		const Producer *a = &sides[SIDE_A].all.items[i];
		uint32 number =
			dict_find(&sides[SIDE_B].names, a->name.data, a->name.len);
		const Producer *b;

		CHECK_FOR_INTERRUPTS();
		if (number == NOT_FOUND)
			continue;
		b = &sides[SIDE_B].all.items[number];
		products += (double) a->rows / (double) rows[SIDE_A] *
					(double) b->rows / (double) rows[SIDE_B];
		if (a->is_sampled && b->is_sampled)
		{
			pairing.pairs[pairing.count][SIDE_A] = a;
			pairing.pairs[pairing.count++][SIDE_B] = b;
		}
	}
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		Division all = producers_division(&sides[side], rows[side]);

		squares += all.squares / all.rows / all.rows;
	}
	pairing.overlap = 2 * products / squares;
	return pairing;
}

Scatter
pairs_scatter(const Pairing *pairing, uint32 series, const double *means)
{
	Scatter scatter = {0};
	double weights = 0;

	for (uint32 i = 0; i < pairing->count; i++)
	{
		const Producer *a = pairing->pairs[i][SIDE_A];
		const Producer *b = pairing->pairs[i][SIDE_B];
		double weight = 1 / (1 / (double) a->rows + 1 / (double) b->rows);
		double change =
			sum_of(b, series) / (double) b->rows / sqrt(means[SIDE_B]) -
			sum_of(a, series) / (double) a->rows / sqrt(means[SIDE_A]);
		double step = change - scatter.mean;

		weights += weight;
		scatter.mean += step * weight / weights;
		scatter.squares += weight * step * (change - scatter.mean);
		scatter.nonzero += sum_of(a, series) + sum_of(b, series) > 0;
	}
	return scatter;
}
