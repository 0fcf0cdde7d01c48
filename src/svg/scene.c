/*
 * scene.c
 *		What a picture shows: its boxes, and what it says of them.
 */
#include "svg/scene.h"

#include <math.h>

#include "analysis/identity/origin.h"
#include "model/timeline.h"
#include "svg/trim.h"

#define DOT " \xC2\xB7 "
#define MINUS "\xE2\x88\x92"

/* Both are 0 if unknown. */
typedef struct LineRange
{
	int32 first;
	int32 last;
} LineRange;

static Str
printable(const Scene *scene, StringId id)
{
	return svg_printable(string_at(scene->graph->tree->profile, id));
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
 * By group, the lines at which its frames were sampled.  The group itself has
 * a line only where that is part of its key.
 */
static LineRange *
find_lines(const CallTree *t)
{
	LineRange *by_group = new_array(LineRange, t->groups.count);

	for (uint32 i = 0; i < t->profile->frames.keys.count; i++)
	{
		const Frame *frame = frame_at(t->profile, i);
		uint32 found = t->group_of[i];

		CHECK_FOR_INTERRUPTS();
		if (found == NOT_FOUND || frame->line == 0)
			continue;
		if (by_group[found].first == 0 || frame->line < by_group[found].first)
			by_group[found].first = frame->line;
		by_group[found].last = Max(by_group[found].last, frame->line);
	}
	return by_group;
}

static Str
describe_lines(const Frame *frame, LineRange lines)
{
	if (frame->file == NO_STRING || lines.first == 0)
		return STR("");
	if (lines.first == lines.last)
		return str_of(psprintf(":%d", lines.first));
	return str_of(psprintf(":%d-%d", lines.first, lines.last));
}

/*
 * In an inverted graph, the weight of a box in the first row is its function's
 * self weight, and the boxes below divide that among the callers.  So those
 * boxes show no self weight.
 */
static const char *
describe_side(const Scene *scene, const Box *box, int side)
{
	const char *total = figure(scene, box->total, side);
	const char *gap = scene->diff ? " " : "  ";

	if (box->kind == BOX_OTHER ||
		(scene->graph->options.inverted && box->depth > 1))
		return psprintf("total%s%s", gap, total);
	if (scene->graph->options.inverted && box->depth == 1)
		return psprintf("self%s%s", scene->diff ? " " : "   ", total);
	return psprintf("total%s%s%s%s", gap, total,
					scene->diff ? ", self " : "\nself   ",
					figure(scene, box->self, side));
}

Str
scene_tooltip(const Scene *scene, uint32 number)
{
	const Box *box = &scene->graph->boxes.items[number];
	const Face *face = scene_face(scene, number);
	Str place = face->file.len > 0 ? face->file : face->module;
	char *heading;

	if (box->kind == BOX_OTHER)
		place = STR("frames too light to be kept in this picture");
	heading = psprintf("%s%s%s%s", face->name.data, place.len > 0 ? "\n" : "",
					   place.data, face->lines.data);
	if (scene->diff)
		return str_of(psprintf("%s\nbefore  %s\nafter   %s\nchange  %s",
							   heading, describe_side(scene, box, SIDE_A),
							   describe_side(scene, box, SIDE_B),
							   describe_change(scene, box->total)));
	if (scene->graph->is_timed && box->depth > 1)
		heading =
			psprintf("%s\nstart  %s, for %s", heading,
					 svg_instant(&scene->axis_unit, box->start),
					 svg_amount(&scene->axis_unit, box->end - box->start));
	return str_of(
		psprintf("%s\n%s", heading, describe_side(scene, box, SIDE_A)));
}

const char *
scene_color(const Scene *scene, uint32 number)
{
	const Box *box = &scene->graph->boxes.items[number];

	/*
	 * An (other) box holds whatever was pruned, so comparing its sides would
	 * mean nothing.
	 */
	if (scene->diff == NULL || box->kind == BOX_OTHER)
		return scene_face(scene, number)->color;
	return svg_change_color(scene->diff, &scene->unit, box->total);
}

static void
make_faces(Scene *scene)
{
	const FlameGraph *graph = scene->graph;
	const Profile *p = graph->tree->profile;
	const LineRange *lines = find_lines(graph->tree);
	bool app_is_marked = profile_marks_application(p, graph->tree->group_of);

	scene->faces = new_array(Face, graph->tree->groups.count);
	for (uint32 i = 0; i < graph->boxes.count; i++)
	{
		const Box *box = &graph->boxes.items[i];
		const Frame *frame = box_frame(graph, box);
		Face *face = &scene->faces[box->group];
		bool is_frame = box->kind == BOX_FRAME;
		bool library;

		CHECK_FOR_INTERRUPTS();
		if (face->color)
			continue;
		library = is_frame && frame_is_library(p, frame, app_is_marked);
		face->name = printable(scene, frame->name);
		face->short_name = is_frame ? svg_short_name(face->name) : face->name;
		face->file = printable(scene, frame->file);
		face->module = printable(scene, frame->module);
		face->lines = describe_lines(frame, lines[box->group]);
		face->color = svg_origin_color(graph, box, library);

		/* One family of colours needs no legend. */
		if (library && !scene->diff)
			scene->legend = svg_origin_legend;
	}
}

/* The function's box that changed most in the same direction, or NOT_FOUND. */
static uint32
find_changed_box(const Scene *scene, const ChangedFunction *changed)
{
	const FlameGraph *graph = scene->graph;
	bool grew = (double) changed->own.side[SIDE_B] >
				svg_scaled_before(scene->diff, changed->own);
	uint32 best = NOT_FOUND;
	double most = 0;

	for (uint32 i = 0; i < graph->boxes.count; i++)
	{
		const Box *box = &graph->boxes.items[i];
		double delta = (double) box->total.side[SIDE_B] -
					   svg_scaled_before(scene->diff, box->total);

		if (box->group != changed->group ||
			(graph->options.inverted && box->depth > 1))
			continue;
		if (best == NOT_FOUND || (grew ? delta > most : delta < most))
		{
			best = i;
			most = delta;
		}
	}
	return best;
}

static Str
describe_highlight(const Scene *scene, Weights own)
{
	const char *change = describe_change(scene, own);

	if (own.side[SIDE_A] > 0 && own.side[SIDE_B] > 0)
		return str_of(change);
	return str_of(
		psprintf("%s, %s", change, svg_amount(&scene->unit, weights_sum(own))));
}

static void
add_highlights(Scene *scene, const FlameGraph *whole)
{
	ChangedFunction changes[MAX_HIGHLIGHTS];
	int count = svg_find_changes(whole, scene->diff, &scene->unit, changes);

	for (int i = 0; i < count; i++)
	{
		Weights own = changes[i].own;
		uint32 box = find_changed_box(scene, &changes[i]);

		if (box != NOT_FOUND)
			scene->highlights[scene->highlight_count++] = (Highlight){
				box, svg_change_color(scene->diff, &scene->unit, own),
				describe_highlight(scene, own)};
	}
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
	const char *name = printable(scene, metric->name).data;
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
		appendStringInfoString(
			&out, graph->is_timed ? DOT "each thread over time"
								  : DOT "each thread in call order; the axis "
										"sums weight, as samples lack times");
	return str_of_buffer(&out);
}

static Str
describe_cut(const FlameGraph *graph)
{
	int64 cut = 0;

	for (uint32 i = 0; i < graph->boxes.count; i++)
		if (graph->boxes.items[i].kind == BOX_OTHER)
			cut += box_width(&graph->boxes.items[i]);
	if (cut == 0)
		return STR("");
	return str_of(psprintf(
		"Pruned to stay small: %s of the weight ends in (other), which stands "
		"for the lightest frames. Figures are exact.",
		svg_percent(share_of(cut, box_width(&graph->boxes.items[0])))));
}

Scene *
scene_create(const FlameGraph *whole, const Diff *diff)
{
	const Profile *p = whole->tree->profile;
	const Metric *metric = &p->metrics.items[whole->tree->metric];
	Scene *scene = new_array(Scene, 1);

	scene->graph = svg_trim(whole);
	scene->diff = diff;
	scene->unit =
		svg_unit(string_at(p, metric->name), string_at(p, metric->unit));
	scene->axis_unit =
		whole->is_timed ? svg_unit(WALL, NANOSECONDS) : scene->unit;
	scene->summary = summarize(scene, metric);
	scene->note = describe_cut(scene->graph);
	scene->legend = diff ? svg_change_legend : NULL;
	make_faces(scene);
	if (diff)
		add_highlights(scene, whole);
	return scene;
}
