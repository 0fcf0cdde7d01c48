/*
 * diff.h
 *		How a weight changed from side A, before, to side B.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_DIFF_H
#define PROFILE_ANALYSIS_GRAPH_DIFF_H

#include "analysis/graph/calltree.h"
#include "storage/value.h"

typedef enum ScaleBy
{
	SCALE_BY_NONE,
	SCALE_BY_TOTAL,
	SCALE_BY_DURATION,
	SCALE_BY_PROFILES
} ScaleBy;

typedef struct Diff
{
	CallTree *tree; /* only its groups, until it is laid out */
	ScaleBy scale_by;

	/*
	 * Side A is multiplied by the ratio of these, B's to A's, if that is
	 * defined.
	 */
	Weights scale;

	/* Each side's total of the metric "samples", or 0: a gauge of noise. */
	Weights samples;
} Diff;

typedef enum DiffStatus
{
	STATUS_UNKNOWN, /* there is no scale */
	STATUS_SAME,
	STATUS_GROWN,
	STATUS_SHRUNK,
	STATUS_ADDED,
	STATUS_REMOVED
} DiffStatus;

/* Compares two profiles, of which one may be NULL and counts as empty. */
extern Diff *diff_build(const Value *a, const Value *b, Str metric_name,
						GroupBy group_by, ScaleBy scale_by);

/* Sets the numbers of samples, which only a picture needs. */
extern void diff_count_samples(Diff *diff);

static inline bool
diff_has_scale(const Diff *diff)
{
	return diff->scale.side[SIDE_A] != 0;
}

/* B less the scaled A.  The scale must exist. */
extern double diff_delta(const Diff *diff, Weights weights);

/*
 * That delta multiplied by the size of A's scale, which makes it an exact
 * integer.
 */
extern int128 diff_cross_product(const Diff *diff, Weights weights);

/*
 * The status is computed in integers, so rounding of the delta cannot affect
 * it.
 */
extern DiffStatus diff_status(const Diff *diff, Weights total);

/* The status as SQL shows it; NULL for STATUS_UNKNOWN. */
extern const char *diff_status_name(DiffStatus status);

#endif
