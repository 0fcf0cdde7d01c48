/*
 * cut_outline.h
 *		What an outline has below some of its nodes, or above them.
 *
 * The nodes ascend, and none is below another.  No weight is negative.
 * Both results keep the frames that they had.
 */
#ifndef PROFILE_CUT_OUTLINE_H
#define PROFILE_CUT_OUTLINE_H

#include "model/outline.h"

/* The stacks through those nodes, which become children of the root. */
extern Outline outline_below(const Outline *outline, const uint32 *nodes,
							 uint32 count);

/* The same stacks, which now end at those nodes. */
extern Outline outline_above(const Outline *outline, const uint32 *nodes,
							 uint32 count);

#endif
