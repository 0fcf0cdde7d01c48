/*
 * svg_scene.h
 *		What a picture says of each box: its label, tooltip and colour.
 *
 * The server draws the scene once, for viewers that run no script, and hands
 * it to the script, which draws it again at each zoom.  All wording is settled
 * here, so the two cannot disagree.
 */
#ifndef PROFILE_SVG_SCENE_H
#define PROFILE_SVG_SCENE_H

#include "write/svg_color.h"

/* Printable texts, by number.  The lines of the tooltip come last. */
typedef enum Caption
{
	CAPTION_COLOR,
	CAPTION_SHORT_NAME,
	CAPTION_NAME,
	CAPTION_PLACE,	 /* empty if unknown */
	CAPTION_FIGURES, /* two lines, and in a diff three */
	MAX_CAPTIONS = CAPTION_FIGURES + 3
} Caption;

typedef struct Scene
{
	const FlameGraph *graph;
	const Diff *diff; /* or NULL */
	Unit unit;
	Str summary;		  /* of the whole picture, in a line */
	const Swatch *legend; /* or NULL */

	Dict texts;	  /* most are shared by many boxes */
	int captions; /* of each box */
	uint32 (*caption_ids)[MAX_CAPTIONS];
} Scene;

extern Scene *scene_create(const FlameGraph *graph, const Diff *diff);

static inline Str
scene_caption(const Scene *scene, uint32 box, int caption)
{
	return scene->texts.keys.items[scene->caption_ids[box][caption]];
}

/* Appends the scene as JSON, as svg.js reads it. */
extern void scene_append_json(StringInfo out, const Scene *scene);

#endif
