/*
 * scene.h
 *		What a picture shows: its boxes, and what it says of them.
 *
 * The server draws the scene once, for viewers that run no script.  It also
 * passes the scene to the script, which redraws it at each zoom.  The script
 * gets weights as numbers, which are much smaller than formatted text, and a
 * test checks that it formats them as this code does.  All text here has been
 * through svg_printable().
 */
#ifndef PROFILE_SVG_SCENE_H
#define PROFILE_SVG_SCENE_H

#include "svg/color.h"

/* What all the boxes of a group share.  Unknown texts are empty. */
typedef struct Face
{
	Str name;
	Str short_name; /* the end of the name */
	Str file;
	Str module;
	Str lines; /* at which it was sampled, as in ":12-30" */
	const char *color;
} Face;

/* A function that changed, as the heading lists it. */
typedef struct Highlight
{
	uint32 box; /* that changed most */
	const char *color;
	Str change;
} Highlight;

typedef struct Scene
{
	const FlameGraph *graph; /* trimmed */
	const Diff *diff;		 /* or NULL */
	SvgUnit unit;
	SvgUnit axis_unit;	  /* of the boxes' starts */
	Str summary;		  /* of the whole picture, in a line */
	Str note;			  /* on what was trimmed, or empty */
	const Swatch *legend; /* or NULL */
	Face *faces;		  /* by group, for those that have a box */
	Highlight highlights[MAX_HIGHLIGHTS];
	int highlight_count;
} Scene;

extern Scene *scene_create(const FlameGraph *whole, const Diff *diff);

static inline const Face *
scene_face(const Scene *scene, uint32 box)
{
	return &scene->faces[scene->graph->boxes.items[box].group];
}

/* Its face's colour, or in a diff that of its change. */
extern const char *scene_color(const Scene *scene, uint32 number);

/* The lines of a box's tooltip. */
extern Str scene_tooltip(const Scene *scene, uint32 number);

/* Appends the scene as JSON, as js/scene.js reads it. */
extern void scene_append_json(StringInfo out, const Scene *scene);

#endif
