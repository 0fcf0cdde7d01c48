/*
 * dispersion.h
 *		Improves each series' estimate of its dispersion with the others'.
 *
 * An estimate from three rows or three hosts says little.  But a profile has
 * many series, and those of about the same size, called peers, vary alike.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_DISPERSION_H
#define PROFILE_ANALYSIS_CHANGES_DISPERSION_H

#include "base/base.h"

typedef struct Estimate
{
	double dispersion;
	double freedom;
	double expected; /* the dispersion, by other evidence */
	double mean;	 /* over both sides' rows */
	int size_class;	 /* the logarithm of that, rounded */
} Estimate;

/* Moderates the estimates among rows, of which there is one for each series. */
extern void moderate_rows(Estimate *rows, uint32 count);

/*
 * Replaces estimates among producers by the paired ones, where the peers show
 * that producers differ in the same way on both sides.
 */
extern void choose_paired(Estimate *producers, const Estimate *paired,
						  uint32 count);

/*
 * Moderates the estimates among producers, given the moderated ones among rows.
 * The dispersion among rows includes some of the producers' differences: this
 * fraction of what that among producers includes.
 */
extern void moderate_producers(Estimate *producers, const Estimate *rows,
							   uint32 count, double included);

#endif
