/*
 * trim.h
 *		Cuts a flame graph down to what a picture of a fair size can hold.
 *
 * Unlike pruning by max_rows, this moves no box and changes no self weight.
 * Each run of dropped siblings becomes an (other) box in the same place.
 */
#ifndef PROFILE_SVG_TRIM_H
#define PROFILE_SVG_TRIM_H

#include "analysis/graph/boxes.h"

/*
 * The budget of a picture, and the bytes that a box takes apart from its texts.
 */
extern Room svg_room(void);

/* The boxes that fit.  In call order, the busiest threads come first. */
extern FlameGraph *svg_trim(const FlameGraph *graph);

/*
 * Whether a box has the same weight and position as its parent, and so has a
 * short form in the scene.
 */
extern bool svg_continues_parent(const Box *boxes, uint32 number);

#endif
