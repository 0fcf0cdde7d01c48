/*
 * color.h
 *		What a box's colour says.
 *
 * A colour is the name of a class in svg.css, where each theme has its own
 * value for it.
 */
#ifndef PROFILE_SVG_COLOR_H
#define PROFILE_SVG_COLOR_H

#include "analysis/diff.h"
#include "analysis/layout.h"
#include "svg/text.h"

/* A colour in a legend, and what it means. */
typedef struct Swatch
{
	const char *color;
	const char *label;
} Swatch;

/* Each ends with a swatch without a colour. */
extern const Swatch svg_origin_legend[];
extern const Swatch svg_change_legend[];

/* Whether the profile says of any frame that it is the application's. */
extern bool svg_marks_application(const Profile *p);

/*
 * As the frame says.  If it does not, but the application is marked elsewhere,
 * it is a library's; failing that too, its place and name decide.
 */
extern bool svg_is_library(const Profile *p, const Frame *frame,
						   bool app_is_marked);

/* Warm for the application, cool for a library; the shade follows the name. */
extern const char *svg_origin_color(const FlameGraph *graph, const Box *box,
									bool library);

/* By how much the box's total changed, and grey if that means nothing. */
extern const char *svg_change_color(const FlameGraph *graph, const Diff *diff,
									const Unit *unit, const Box *box);

#endif
