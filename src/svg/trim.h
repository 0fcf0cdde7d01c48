/*
 * trim.h
 *		Cuts a flame graph down to what a picture of a fair size can hold.
 *
 * Unlike the pruning that max_rows asks for, it moves no box and changes no
 * self: each run of siblings that go becomes an (other) in their place.
 */
#ifndef PROFILE_SVG_TRIM_H
#define PROFILE_SVG_TRIM_H

#include "analysis/graph/boxes.h"

/* The boxes that fit.  In call order, the busiest threads come first. */
extern FlameGraph *svg_trim(const FlameGraph *graph);

/* Whether a box has all its parent's weight and place, and so is short to
 * write. */
extern bool svg_continues_parent(const Box *boxes, uint32 number);

#endif
