/*
 * scene.h
 *		What a picture says of each box: its label, tooltip and colour.
 *
 * The server draws the scene once, for viewers that run no script, and hands
 * it to the script, which draws it again at each zoom.  The script gets weights
 * as numbers, a fraction of the size of their wording, and a test checks that
 * it words them as we do.
 */
#ifndef PROFILE_SVG_SCENE_H
#define PROFILE_SVG_SCENE_H

#include "svg/color.h"

/* Printable texts that a box shares with others. */
typedef enum Caption
{
	CAPTION_NAME,
	CAPTION_SHORT_NAME,
	CAPTION_PLACE, /* empty if unknown */
	CAPTION_COLOR,
	CAPTION_COUNT
} Caption;

typedef struct Scene
{
	const FlameGraph *graph;
	const Diff *diff; /* or NULL */
	Unit unit;
	Str summary;		  /* of the whole picture, in a line */
	const Swatch *legend; /* or NULL */

	Dict texts;
	uint32 (*caption_ids)[CAPTION_COUNT]; /* by box */
} Scene;

extern Scene *scene_create(const FlameGraph *graph, const Diff *diff);

static inline Str
scene_caption(const Scene *scene, uint32 box, Caption caption)
{
	return scene->texts.keys.items[scene->caption_ids[box][caption]];
}

/* The lines of a box's tooltip. */
extern Str scene_tooltip(const Scene *scene, uint32 number);

/* Appends the scene as JSON, as svg.js reads it. */
extern void scene_append_json(StringInfo out, const Scene *scene);

#endif
