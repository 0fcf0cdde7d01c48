/*
 * scene.c
 *		What a picture says of each box.
 */
#include "svg/scene.h"

#include <math.h>

#include "json/writer.h"

#define DOT " \xC2\xB7 "
#define MINUS "\xE2\x88\x92"

/* Both are 0 if unknown. */
typedef struct Lines
{
	int32 first;
	int32 last;
} Lines;

static const char *
printable(const Scene *scene, StringId id)
{
	return svg_printable(string_at(scene->graph->tree->profile, id)).data;
}

/* A weight and its share of that side: "12 ms (3.4%)". */
static char *
figure(const Scene *scene, Weights weights, int side)
{
	int64 weight = weights.side[side];
	int64 whole = scene->graph->boxes.items[0].total.side[side];

	if (weight == 0)
		return pstrdup("0");
	return psprintf("%s (%s)", svg_amount(&scene->unit, weight),
					svg_percent((double) weight / (double) whole));
}

static char *
describe_side(const Scene *scene, const Box *box, int side)
{
	return psprintf("total %s, self %s", figure(scene, box->total, side),
					figure(scene, box->self, side));
}

static const char *
describe_change(const Scene *scene, Weights total)
{
	const Diff *diff = scene->diff;
	DiffStatus status = diff_status(diff, total);
	const char *sign = status == STATUS_GROWN ? "+" : MINUS;
	double delta;
	double before;
	const char *amount;

	if (status == STATUS_UNKNOWN)
		return "unknown, for want of a scale";
	if (status == STATUS_SAME)
		return "none";
	if (status == STATUS_ADDED || status == STATUS_REMOVED)
		return diff_status_name(status);

	delta = diff_delta(diff, total);
	before = (double) total.side[SIDE_B] - delta;
	amount = svg_amount(&scene->unit, (int64) round(Min(fabs(delta), 9e18)));
	if (before <= 0)
		return psprintf("%s%s", sign, amount);
	return psprintf("%s%s (%s%s)%s", sign, amount, sign,
					svg_percent(fabs(delta) / before),
					diff->scale_by == SCALE_BY_NONE ? "" : " after scaling");
}

/*
 * The lines at which each box's frames were sampled, anywhere in the profile.
 * The box itself has a line only where that is part of its key.
 */
static Lines *
find_lines(const FlameGraph *graph)
{
	const CallTree *t = graph->tree;
	Lines *by_key = new_array(Lines, graph->boxes.count);
	Lines *by_box = new_array(Lines, graph->boxes.count);
	uint32 *key_of = new_array(uint32, graph->boxes.count);
	Dict keys = {0};

	for (uint32 i = 0; i < graph->boxes.count; i++)
		key_of[i] =
			dict_add(&keys, &t->groups.items[graph->boxes.items[i].group].key,
					 sizeof(Frame));
	for (uint32 i = 0; i < t->profile->frames.keys.count; i++)
	{
		const Frame *frame = frame_at(t->profile, i);
		Frame key = group_key(t->profile, frame, t->group_by);
		uint32 found = dict_find(&keys, &key, sizeof(Frame));

		CHECK_FOR_INTERRUPTS();
		if (found == NOT_FOUND || frame->line == 0)
			continue;
		if (by_key[found].first == 0 || frame->line < by_key[found].first)
			by_key[found].first = frame->line;
		by_key[found].last = Max(by_key[found].last, frame->line);
	}
	for (uint32 i = 0; i < graph->boxes.count; i++)
		by_box[i] = by_key[key_of[i]];
	return by_box;
}

/* "shop/cart.py:12-30", or the module where there is no file. */
static const char *
describe_place(const Scene *scene, const Frame *frame, Lines lines)
{
	const char *file = printable(scene, frame->file);

	if (frame->file == NO_STRING)
		return printable(scene, frame->module);
	if (lines.first == 0)
		return file;
	if (lines.first == lines.last)
		return psprintf("%s:%d", file, lines.first);
	return psprintf("%s:%d-%d", file, lines.first, lines.last);
}

Str
scene_tooltip(const Scene *scene, uint32 number)
{
	const Box *box = &scene->graph->boxes.items[number];
	Str name = scene_caption(scene, number, CAPTION_NAME);
	Str place = scene_caption(scene, number, CAPTION_PLACE);
	char *heading =
		psprintf("%.*s%s%.*s", (int) name.len, name.data,
				 place.len > 0 ? "\n" : "", (int) place.len, place.data);

	if (scene->diff)
		return str_of(psprintf("%s\nbefore  %s\nafter   %s\nchange  %s",
							   heading, describe_side(scene, box, SIDE_A),
							   describe_side(scene, box, SIDE_B),
							   describe_change(scene, box->total)));
	return str_of(psprintf("%s\ntotal  %s\nself   %s", heading,
						   figure(scene, box->total, SIDE_A),
						   figure(scene, box->self, SIDE_A)));
}

static void
add_captions(Scene *scene, uint32 number, Lines lines, const char *color)
{
	const Box *box = &scene->graph->boxes.items[number];
	const Frame *frame = box_frame(scene->graph, box);
	Str name = str_of(printable(scene, frame->name));
	Str captions[CAPTION_COUNT] = {
		[CAPTION_NAME] = name,
		[CAPTION_SHORT_NAME] =
			box->kind == BOX_FRAME ? svg_short_name(name) : name,
		[CAPTION_PLACE] = str_of(describe_place(scene, frame, lines)),
		[CAPTION_COLOR] = str_of(color)};

	for (int c = 0; c < CAPTION_COUNT; c++)
		scene->caption_ids[number][c] =
			dict_add(&scene->texts, captions[c].data, captions[c].len);
}

static const char *
describe_scale(const Diff *diff)
{
	static const char *const names[] = {[SCALE_BY_TOTAL] = "total",
										[SCALE_BY_DURATION] = "duration",
										[SCALE_BY_PROFILES] = "profiles"};

	if (diff->scale_by == SCALE_BY_NONE)
		return "";
	return psprintf(diff_has_scale(diff) ? DOT "scaled by %s"
										 : DOT "cannot be scaled by %s",
					names[diff->scale_by]);
}

static Str
summarize(const Scene *scene, const Metric *metric)
{
	const FlameGraph *graph = scene->graph;
	const int64 *totals = graph->boxes.items[0].total.side;
	const char *name = printable(scene, metric->name);
	int64 profiles = graph->tree->profile->extent.profiles;
	StringInfoData out;

	initStringInfo(&out);
	if (strcmp(name, scene->unit.prefixes[0].symbol) != 0)
		appendStringInfo(&out, "%s: ", name);
	appendStringInfoString(&out, svg_amount(&scene->unit, totals[SIDE_A]));
	if (scene->diff)
		appendStringInfo(&out, " before, %s after%s" DOT "widths sum both",
						 svg_amount(&scene->unit, totals[SIDE_B]),
						 describe_scale(scene->diff));
	else if (profiles > 1)
		appendStringInfo(&out, " in %s profiles", svg_integer(profiles));
	if (graph->options.inverted)
		appendStringInfoString(&out, DOT "inverted: callers are below");
	if (graph->options.layout == LAYOUT_CALL_ORDER)
		appendStringInfoString(&out, DOT "in call order, thread by thread");
	return str_of_buffer(&out);
}

Scene *
scene_create(const FlameGraph *graph, const Diff *diff)
{
	const Profile *p = graph->tree->profile;
	const Metric *metric = &p->metrics.items[graph->tree->metric];
	Scene *scene = new_array(Scene, 1);
	const Lines *lines = find_lines(graph);
	bool app_is_marked = svg_marks_application(p);

	scene->graph = graph;
	scene->diff = diff;
	scene->unit =
		svg_unit(string_at(p, metric->name), string_at(p, metric->unit));
	scene->summary = summarize(scene, metric);
	scene->legend = diff ? svg_change_legend : NULL;
	scene->caption_ids =
		palloc(sizeof(*scene->caption_ids) * graph->boxes.count);

	for (uint32 i = 0; i < graph->boxes.count; i++)
	{
		const Box *box = &graph->boxes.items[i];
		bool library = box->kind == BOX_FRAME &&
					   svg_is_library(p, box_frame(graph, box), app_is_marked);

		CHECK_FOR_INTERRUPTS();
		add_captions(scene, i, lines[i],
					 diff ? svg_change_color(graph, diff, &scene->unit, box)
						  : svg_origin_color(graph, box, library));

		/* One family of colours needs no legend. */
		if (library && !diff)
			scene->legend = svg_origin_legend;
	}
	return scene;
}

/* A box refers to a face, which is its kind and the captions of its frame. */
static void
append_boxes(StringInfo out, const Scene *scene)
{
	const Box *boxes = scene->graph->boxes.items;
	int64 *filled = new_array(int64, scene->graph->boxes.count);
	Dict faces = {0};

	json_write_key(out, STR("boxes"));
	json_begin_array(out);
	for (uint32 i = 0; i < scene->graph->boxes.count; i++)
	{
		const Box *box = &boxes[i];
		const uint32 *ids = scene->caption_ids[i];
		uint32 face[] = {box->kind, ids[CAPTION_NAME], ids[CAPTION_SHORT_NAME],
						 ids[CAPTION_PLACE]};

		json_begin_array(out);
		json_write_integer(out, box->depth);
		json_write_integer(out, dict_add(&faces, face, sizeof(face)));
		json_write_integer(out, ids[CAPTION_COLOR]);

		/* The gap since the previous sibling is mostly 0, and so is short. */
		json_write_integer(out, box->start - filled[box->parent]);
		filled[box->parent] = box->start + box_width(box);
		filled[i] = box->start;
		for (int side = SIDE_A; side <= (scene->diff ? SIDE_B : SIDE_A); side++)
		{
			json_write_integer(out, box->total.side[side]);
			json_write_integer(out, box->self.side[side]);
		}
		json_end_array(out);
	}
	json_end_array(out);

	json_write_key(out, STR("faces"));
	json_begin_array(out);
	for (uint32 i = 0; i < faces.keys.count; i++)
	{
		const uint32 *face = (const uint32 *) faces.keys.items[i].data;

		json_begin_array(out);
		for (size_t f = 0; f < faces.keys.items[i].len / sizeof(uint32); f++)
			json_write_integer(out, face[f]);
		json_end_array(out);
	}
	json_end_array(out);
}

void
scene_append_json(StringInfo out, const Scene *scene)
{
	const FlameGraph *graph = scene->graph;
	const Diff *diff = scene->diff;

	json_begin_object(out);
	json_write_key(out, STR("prefixes"));
	json_begin_array(out);
	for (int i = 0; i < scene->unit.count; i++)
	{
		json_begin_array(out);
		json_write_integer(out, scene->unit.prefixes[i].size);
		json_write_string(out, str_of(scene->unit.prefixes[i].symbol));
		json_end_array(out);
	}
	json_end_array(out);

	json_write_key(out, STR("texts"));
	json_begin_array(out);
	for (uint32 i = 0; i < scene->texts.keys.count; i++)
		json_write_string(out, scene->texts.keys.items[i]);
	json_end_array(out);
	append_boxes(out, scene);
	if (diff)
	{
		json_write_key(out, STR("diff"));
		json_begin_object(out);
		json_write_integer_member(out, STR("scaled"),
								  diff->scale_by != SCALE_BY_NONE);
		json_write_integer_member(out, STR("a"), diff->scale.side[SIDE_A]);
		json_write_integer_member(out, STR("b"), diff->scale.side[SIDE_B]);
		json_end_object(out);
	}

	/* Call order has no (other) to show that boxes were pruned. */
	json_write_integer_member(out, STR("pruned"),
							  graph->options.layout == LAYOUT_CALL_ORDER &&
								  graph->boxes.count ==
									  graph->options.max_rows);
	json_end_object(out);
}
