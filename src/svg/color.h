/*
 * color.h
 *		What a box's colour says.
 *
 * A colour is the name of a class in svg.css, where each theme has its own
 * value for it.
 */
#ifndef PROFILE_SVG_COLOR_H
#define PROFILE_SVG_COLOR_H

#include "svg/change.h"

/* A colour in a legend, and what it means. */
typedef struct Swatch
{
	const char *color;
	const char *label;
} Swatch;

/* Each ends with a swatch without a colour. */
extern const Swatch svg_origin_legend[];
extern const Swatch svg_change_legend[];

/* Warm for the application, cool for a library; the shade follows the name. */
extern const char *svg_origin_color(const FlameGraph *graph, const Box *box,
									bool library);

/*
 * The colour for how much a weight changed.  It is paler the more likely that
 * is to be chance.
 */
extern const char *svg_change_color(const Diff *diff, const SvgUnit *unit,
									Weights weights);

#endif
