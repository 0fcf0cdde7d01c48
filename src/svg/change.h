/*
 * change.h
 *		Which of a diff's changes stand out from the noise of sampling.
 */
#ifndef PROFILE_SVG_CHANGE_H
#define PROFILE_SVG_CHANGE_H

#include "analysis/graph/boxes.h"
#include "analysis/graph/diff.h"
#include "svg/text.h"

#define MAX_HIGHLIGHTS 5

/* A function that changed. */
typedef struct ChangedFunction
{
	uint32 group;
	Weights own; /* its self weight, plus that of its library calls */
} ChangedFunction;

/* Side A's weight at side B's scale, or as it is if there is no scale. */
extern double svg_scaled_before(const Diff *diff, Weights weights);

/* The size of a change, in standard deviations of its count of samples. */
extern double svg_deviations(const Diff *diff, const SvgUnit *unit,
							 Weights weights);

/* Fills in up to MAX_HIGHLIGHTS, the clearest first, and returns how many. */
extern int svg_find_changes(const FlameGraph *graph, const Diff *diff,
							const SvgUnit *unit, ChangedFunction *changes);

#endif
