/*
 * dispersion.c
 *		Improves each series' estimate of its dispersion with the others'.
 */
#include "analysis/changes/dispersion.h"

#include <math.h>

#include "analysis/changes/statistics.h"

/* What is expected of a series counts as this many degrees of freedom. */
#define BORROWED_FREEDOM 6.0

/* Fewer series of one size say nothing about each other. */
#define MIN_PEERS 5

/*
 * The quantile of the peers' dispersions that is expected.  The median would be
 * too low, since most estimates of a variance are below its true value.
 */
#define PEER_QUANTILE (2.0 / 3)

/* That quantile uses about this fraction of the peers' degrees of freedom. */
#define PEER_EFFICIENCY 0.6

/*
 * Producers are alike if their dispersion is at most this multiple of that
 * within a producer.
 */
#define ALIKE 3.0

/* The values that a standard normal variable exceeds this often. */
#define ONE_IN_TWENTY 1.645
#define ONE_IN_A_THOUSAND 3.09

/* What the series of one size class have in common. */
typedef struct Peers
{
	uint32 count; /* of distinct dispersions; 0 if there are no peers */
	double dispersion;
	int size_class;
} Peers;

static int
compare_estimates(uint32 a, uint32 b, const void *arg)
{
	const Estimate *estimates = arg;

	DECIDE_BY(COMPARE(estimates[a].size_class, estimates[b].size_class));
	return COMPARE(estimates[a].dispersion, estimates[b].dispersion);
}

/*
 * The peers in a size class, whose series are given in order.  A chain of calls
 * repeats one series many times, so equal values count once.
 */
static Peers
peers_in_class(const Estimate *estimates, const uint32 *ids, uint32 count)
{
	VECTOR(double) distinct = {0};
	Peers peers = {0};

	for (uint32 i = 0; i < count; i++)
	{
		const Estimate *peer = &estimates[ids[i]];
		double last = distinct.count > 0 ? VECTOR_LAST(distinct) : 0;

		if (peer->dispersion > last * (1 + 1e-9) + ROUNDING * peer->mean)
			VECTOR_PUSH(distinct) = peer->dispersion;
	}
	if (distinct.count >= MIN_PEERS)
		peers =
			(Peers){distinct.count,
					distinct.items[(uint32) (distinct.count * PEER_QUANTILE)],
					estimates[ids[0]].size_class};
	VECTOR_FREE(distinct);
	return peers;
}

/*
 * Each series' peers.  If its own class has too few, as those of the heaviest
 * functions do, they are from the next smaller class that has enough.
 */
static Peers *
find_peers(const Estimate *estimates, uint32 count)
{
	uint32 *order = sorted_ids(count, compare_estimates, estimates);
	Peers *peers = new_array(Peers, count);
	Peers nearest = {0};

	for (uint32 first = 0, end = 0; first < count; first = end)
	{
		Peers own;

		CHECK_FOR_INTERRUPTS();
		while (end < count && estimates[order[end]].size_class ==
								  estimates[order[first]].size_class)
			end++;
		own = peers_in_class(estimates, order + first, end - first);
		if (own.count > 0)
			nearest = own;
		for (uint32 i = first; i < end; i++)
			peers[order[i]] = nearest;
	}
	pfree(order);
	return peers;
}

/* The peers' dispersion if they are of the series' own class, or else 0. */
static double
of_own_class(const Peers *peers, const Estimate *estimate)
{
	return peers->size_class == estimate->size_class ? peers->dispersion : 0;
}

static void
average(Estimate *estimate, double expected, double borrowed)
{
	estimate->freedom += borrowed;
	estimate->dispersion +=
		(expected - estimate->dispersion) * borrowed / estimate->freedom;
}

/*
 * A dispersion below the expected one is probably luck, and is raised towards
 * it.  One above is kept, since some functions do run in bursts, and it borrows
 * less freedom the further above it is.
 */
static void
moderate(Estimate *estimate, double of_peers)
{
	double expected = Max(of_peers, estimate->expected);

	if (estimate->dispersion > expected)
		estimate->freedom =
			Max(estimate->freedom +
					BORROWED_FREEDOM * expected / estimate->dispersion,
				1);
	else
		average(estimate, expected, BORROWED_FREEDOM);
}

void
moderate_rows(Estimate *rows, uint32 count)
{
	Peers *peers = find_peers(rows, count);

	for (uint32 i = 0; i < count; i++)
		moderate(&rows[i], of_own_class(&peers[i], &rows[i]));
	pfree(peers);
}

/*
 * The multiple of its true value that an estimate of a variance exceeds as
 * often as a normal variable exceeds z, by Wilson and Hilferty's approximation.
 */
static double
multiple_by_chance(double freedom, double z)
{
	double variance = 2 / (9 * Max(freedom, 1));

	return pow(1 - variance + z * sqrt(variance), 3);
}

/* The degrees of freedom of the peers' dispersion, if each is like this one. */
static double
freedom_of_peers(const Peers *peers, const Estimate *estimate)
{
	return PEER_EFFICIENCY * peers->count * Max(estimate->freedom, 1);
}

/* Pairing costs freedom, so it must clearly lower the peers' dispersion. */
void
choose_paired(Estimate *producers, const Estimate *paired, uint32 count)
{
	Peers *apart = find_peers(producers, count);
	Peers *together = find_peers(paired, count);

	for (uint32 i = 0; i < count; i++)
	{
		double margin = multiple_by_chance(
			freedom_of_peers(&together[i], &paired[i]), ONE_IN_A_THOUSAND);

		if (together[i].dispersion * margin <= apart[i].dispersion)
			producers[i] = paired[i];
	}
	pfree(together);
	pfree(apart);
}

/*
 * The peers of the same series, with each dispersion among producers as a
 * multiple of that among rows.
 */
static Peers *
find_multiples(const Estimate *producers, const Estimate *rows, uint32 count)
{
	Estimate *relative = new_array(Estimate, count);
	Peers *peers;

	for (uint32 i = 0; i < count; i++)
	{
		relative[i].size_class = rows[i].size_class;
		if (rows[i].dispersion == 0)
			continue;
		relative[i].dispersion = producers[i].dispersion / rows[i].dispersion;
		relative[i].mean = rows[i].mean / rows[i].dispersion;
	}
	peers = find_peers(relative, count);
	pfree(relative);
	return peers;
}

/*
 * Averages an estimate with an expected dispersion.  It returns false, and
 * changes nothing, if the estimate is higher than chance explains.
 */
static bool
average_if_usual(Estimate *estimate, double expected, double borrowed)
{
	if (estimate->dispersion >
		expected * multiple_by_chance(estimate->freedom, ONE_IN_TWENTY))
		return false;
	average(estimate, expected, borrowed);
	return true;
}

/*
 * Where producers are alike, most of their dispersion is known from their many
 * rows, and only the rest is a guess.  By Satterthwaite's formula the whole
 * then has more degrees of freedom, up to those of the peers and of the rows.
 */
static bool
borrow_from_rows(Estimate *estimate, const Estimate *rows,
				 const Peers *multiples)
{
	double multiple = Max(multiples->dispersion, 1);
	double guessed = 1 - 1 / multiple;
	double borrowed = 1 / (guessed * guessed / BORROWED_FREEDOM +
						   1 / freedom_of_peers(multiples, estimate));

	if (!average_if_usual(estimate, multiple * rows->dispersion, borrowed))
		return false;
	estimate->freedom = Min(estimate->freedom, rows->freedom);
	return true;
}

static bool
borrow_from_peers(Estimate *estimate, const Peers *peers)
{
	return average_if_usual(
		estimate, Max(peers->dispersion, estimate->expected),
		Min(BORROWED_FREEDOM, freedom_of_peers(peers, estimate)));
}

void
moderate_producers(Estimate *producers, const Estimate *rows, uint32 count,
				   double included)
{
	Peers *peers = find_peers(producers, count);
	Peers *multiples = find_multiples(producers, rows, count);
	double alike = ALIKE / (1 + (ALIKE - 1) * included);

	for (uint32 i = 0; i < count; i++)
	{
		Estimate *estimate = &producers[i];
		double multiple = of_own_class(&multiples[i], estimate);
		double expected = of_own_class(&peers[i], estimate);

		if (multiple > 0 && multiple <= alike &&
			borrow_from_rows(estimate, &rows[i], &multiples[i]))
			continue;
		if (expected == 0 || !borrow_from_peers(estimate, &peers[i]))
			moderate(estimate, expected);
	}
	pfree(multiples);
	pfree(peers);
}
