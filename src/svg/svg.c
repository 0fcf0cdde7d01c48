/*
 * svg.c
 *		A flame graph as one self-contained, interactive SVG.
 *
 * The file holds the graph twice.  The still picture is for viewers that run
 * no script, such as a README, and has only the boxes that can be seen.  The
 * scene, as compact data, has those that a zoom reveals too, and the script in
 * js/ draws from it.  Neither ever has more elements than the screen can show.
 *
 * The root is at the top, so that the picture opens on its title and widest
 * boxes however deep it is, and a zoom moves no row.
 */
#include "svg/svg.h"

#include <math.h>

#include "svg/scene.h"
#include "svg/trim.h"

/* The still picture leaves out narrow boxes until it has no more than these. */
#define MAX_BOXES 1200

/* Rows drawn at a time, since a browser is slow to show thousands. */
#define MAX_ROWS 500

/* In pixels.  The script has the same. */
#define MARGIN 10
#define ROW 18
#define BASELINE 12
#define PADDING 3
#define MIN_BOX 1
#define MIN_COLUMNS 3
#define TICK_SPACING 90
#define MIN_WIDTH 720 /* a narrower picture is this one, scaled down */

#define DEFAULT_WIDTH 1200
#define MAX_WIDTH 100000
#define COLUMN 6.65		 /* of a monospaced font, at the size in svg.css */
#define TITLE_COLUMN 10. /* generous, since that font is proportional */
#define SWATCH 14

#define HIGHLIGHTS_HEADING                                                     \
	"Largest changes (untested: profile_changes tells which are significant)"

static const char style[] = {
#include "svg/svg.css.inc"
	0};

static const char script[] = {
#include "svg/svg.js.inc"
	0};

typedef struct Canvas
{
	StringInfoData out;
	const Scene *scene;
	int width;
	double zoom; /* pixels for a weight, or a nanosecond, of 1 */
	int min_box; /* in pixels */
	uint32 lane; /* the rows that earlier threads push this one down by */
	uint32 rows; /* drawn so far */
} Canvas;

LayoutOptions
svg_layout_options(Layout layout, bool inverted)
{
	return (LayoutOptions){layout, inverted, .room = svg_room(),
						   .by_clock = true};
}

/* Appends an attribute in pixels, to a tenth. */
static void
append_length(StringInfo out, const char *name, double pixels)
{
	int64 tenths = (int64) round(pixels * 10);

	appendStringInfo(out, " %s=\"" INT64_FORMAT, name, tenths / 10);
	if (tenths % 10 != 0)
		appendStringInfo(out, ".%d", (int) (tenths % 10));
	appendStringInfoChar(out, '"');
}

static void
draw_text(StringInfo out, const char *class, double x, double y, Str text)
{
	appendStringInfoString(out, "<text");
	if (class)
		appendStringInfo(out, " class=\"%s\"", class);
	append_length(out, "x", x);
	append_length(out, "y", y);
	appendStringInfoChar(out, '>');
	svg_append_xml(out, text);
	appendStringInfoString(out, "</text>");
}

static void
draw_title(StringInfo out, Str text)
{
	appendStringInfoString(out, "<title>");
	svg_append_xml(out, text);
	appendStringInfoString(out, "</title>");
}

static void
draw_rect(StringInfo out, double x, double y, double width, int height)
{
	appendStringInfoString(out, "<rect");
	append_length(out, "x", x);
	append_length(out, "y", y);
	append_length(out, "width", width);
	appendStringInfo(out, " height=\"%d\"/>", height);
}

static double
x_of(const Canvas *canvas, int64 position)
{
	return MARGIN + (double) position * canvas->zoom;
}

static double
pixels_of(const Canvas *canvas, const Box *box)
{
	return (double) (box->end - box->start) * canvas->zoom;
}

static bool
is_drawn(const Canvas *canvas, const Box *box)
{
	return pixels_of(canvas, box) >= canvas->min_box &&
		   canvas->lane + box->depth < MAX_ROWS;
}

static void
choose_min_box(Canvas *canvas)
{
	const FlameGraph *graph = canvas->scene->graph;

	for (canvas->min_box = MIN_BOX;; canvas->min_box += 1 + canvas->min_box / 8)
	{
		uint32 count = 0;

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < graph->boxes.count; i++)
			count += is_drawn(canvas, &graph->boxes.items[i]);
		if (count <= MAX_BOXES || canvas->min_box > canvas->width / 2)
			return;
	}
}

/* A box's shape, less the gap that sets it apart from its neighbours. */
static void
draw_bar(Canvas *canvas, const Box *box, double width)
{
	uint32 row = canvas->lane + box->depth;

	draw_rect(&canvas->out, x_of(canvas, box->start), row * ROW,
			  width - Min(1, width / 4), ROW - 1);
	canvas->rows = Max(canvas->rows, row + 1);
}

static void
draw_box(Canvas *canvas, uint32 number)
{
	const Scene *scene = canvas->scene;
	const Box *box = &scene->graph->boxes.items[number];
	const Face *face = scene_face(scene, number);
	double width = pixels_of(canvas, box);
	int columns = (int) ((width - 2 * PADDING) / COLUMN);
	Str label =
		svg_columns(face->name) > columns ? face->short_name : face->name;

	appendStringInfo(&canvas->out, "<g class=\"%s\">",
					 scene_color(scene, number));
	draw_title(&canvas->out, scene_tooltip(scene, number));
	draw_bar(canvas, box, width);
	if (columns >= MIN_COLUMNS)
		draw_text(&canvas->out, NULL, x_of(canvas, box->start) + PADDING,
				  (canvas->lane + box->depth) * ROW + BASELINE,
				  svg_fit(label, columns));
	appendStringInfoString(&canvas->out, "</g>\n");
}

/*
 * Draws a box that is too narrow or too deep to draw, together with adjacent
 * siblings like it, as one grey bar.  Leaving them out would make their weight
 * look like the parent's self weight.  Returns the box after them and their
 * descendants.
 */
static uint32
draw_slivers(Canvas *canvas, uint32 number)
{
	const FlameGraph *graph = canvas->scene->graph;
	const Box *first = &graph->boxes.items[number];
	int64 end = first->start;
	double width;

	for (; number < graph->boxes.count; number++)
	{
		const Box *box = &graph->boxes.items[number];

		if (box->depth > first->depth)
			continue;
		if (box->depth < first->depth || is_drawn(canvas, box) ||
			(double) (box->start - end) * canvas->zoom >= PADDING)
			break;
		end = box->end;
	}
	width = (double) (end - first->start) * canvas->zoom;

	/* On a time axis, a gap would suggest that the thread was asleep. */
	if (width >= MIN_BOX || graph->is_timed)
	{
		appendStringInfoString(&canvas->out, "<g class=\"slivers\">");
		draw_bar(canvas, first, Max(width, MIN_BOX));
		appendStringInfoString(&canvas->out, "</g>\n");
	}
	return number;
}

static void
draw_boxes(Canvas *canvas)
{
	const FlameGraph *graph = canvas->scene->graph;

	choose_min_box(canvas);
	appendStringInfoString(&canvas->out, "<g class=\"boxes\">\n");
	for (uint32 i = 0; i < graph->boxes.count;)
	{
		const Box *box = &graph->boxes.items[i];

		CHECK_FOR_INTERRUPTS();
		if (graph->options.layout == LAYOUT_CALL_ORDER && box->depth == 1)
			canvas->lane = canvas->rows - 1;
		if (is_drawn(canvas, box))
			draw_box(canvas, i++);
		else
			i = draw_slivers(canvas, i);
	}
	appendStringInfoString(&canvas->out, "</g>\n");
}

static void
draw_emptiness(Canvas *canvas)
{
	appendStringInfoString(&canvas->out, "<g class=\"empty\">");
	canvas->rows = 4;
	draw_rect(&canvas->out, MARGIN, 0, canvas->width - 2 * MARGIN,
			  (int) canvas->rows * ROW);
	draw_text(&canvas->out, NULL, canvas->width / 2.0, 2 * ROW + PADDING,
			  canvas->scene->diff ? STR("No samples: both profiles are empty")
								  : STR("No samples: the profile is empty"));
	appendStringInfoString(&canvas->out, "</g>\n");
}

/* The least of 1, 2, 5, 10, 20 and so on that keeps ticks apart. */
static int64
tick_step(const Canvas *canvas)
{
	int64 step = 1;

	for (int i = 0; (double) step * canvas->zoom < TICK_SPACING; i++)
		step = i % 3 == 1 ? step / 2 * 5 : step * 2;
	return step;
}

static void
draw_axis(Canvas *canvas)
{
	int64 end = canvas->scene->graph->boxes.items[0].end;
	int64 step = tick_step(canvas);
	const Prefix *prefix = svg_prefix(&canvas->scene->axis_unit, step);

	appendStringInfoString(&canvas->out, "<g class=\"axis\">\n");
	for (int64 n = 0; n <= end / step; n++)
	{
		double x = x_of(canvas, n * step);
		Str label = str_of(psprintf(
			"%s %s", svg_integer(n * (step / prefix->size)), prefix->symbol));

		if (x + svg_columns(label) * COLUMN + 2 * PADDING > x_of(canvas, end))
			break;
		draw_rect(&canvas->out, x, -ROW + PADDING, 1, ROW - PADDING);
		draw_text(&canvas->out, NULL, x + PADDING + 1, BASELINE - ROW, label);
	}
	appendStringInfoString(&canvas->out, "</g>\n");
}

/* Returns the x at which the next swatch may go. */
static double
draw_swatch(StringInfo out, const char *color, Str label, double x, int y)
{
	appendStringInfo(out, "<g class=\"%s\">", color);
	draw_rect(out, x, y + 2, SWATCH - 1, SWATCH - 1);
	appendStringInfoString(out, "</g>");
	x += SWATCH + PADDING;
	draw_text(out, NULL, x, y + BASELINE, label);
	return x + svg_columns(label) * COLUMN + SWATCH;
}

static void
draw_legend(StringInfo out, const Swatch *swatch, int y)
{
	appendStringInfoString(out, "<g class=\"legend\">");
	for (double x = MARGIN; swatch->color; swatch++)
		x = draw_swatch(out, swatch->color, str_of(swatch->label), x, y);
	appendStringInfoString(out, "</g>\n");
}

static void
draw_highlights(Canvas *canvas, int y, int columns)
{
	const Scene *scene = canvas->scene;

	appendStringInfoString(&canvas->out, "<g class=\"highlights\">");
	for (int i = 0; i < scene->highlight_count; i++, y += ROW)
	{
		const Highlight *highlight = &scene->highlights[i];
		Str name = svg_fit(scene_face(scene, highlight->box)->name,
						   Max(columns / 2, MIN_COLUMNS));
		char *line = psprintf("%s  %s", name.data, highlight->change.data);

		draw_swatch(&canvas->out, highlight->color, str_of(line), MARGIN, y);
	}
	appendStringInfoString(&canvas->out, "</g>\n");
}

/* Returns the height that it took. */
static int
draw_heading(Canvas *canvas, Str title)
{
	const Scene *scene = canvas->scene;
	int room = canvas->width - 2 * MARGIN;
	int columns = (int) (room / COLUMN);
	int y = 2 * ROW;

	draw_text(&canvas->out, "title", MARGIN, y - MARGIN,
			  svg_fit(title, (int) (room / TITLE_COLUMN)));
	draw_text(&canvas->out, "summary", MARGIN, y + BASELINE,
			  svg_fit(scene->summary, columns));
	y += ROW + PADDING;
	if (scene->note.len > 0)
	{
		draw_text(&canvas->out, "note", MARGIN, y + BASELINE,
				  svg_fit(scene->note, columns));
		y += ROW + PADDING;
	}
	if (scene->highlight_count > 0)
	{
		draw_text(&canvas->out, NULL, MARGIN, y + BASELINE,
				  STR(HIGHLIGHTS_HEADING));
		draw_highlights(canvas, y + ROW, columns);
		y += (1 + scene->highlight_count) * ROW + MARGIN;
	}
	if (scene->legend)
	{
		draw_legend(&canvas->out, scene->legend, y);
		y += ROW + PADDING;
	}
	return y + PADDING;
}

/* Stripes tell added and removed apart from the scale, without any colour. */
static void
define_stripes(StringInfo out, const char *name, int angle)
{
	appendStringInfo(
		out,
		"<pattern id=\"flamegraph-%s\" width=\"6\" height=\"6\" "
		"patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(%d)\">"
		"<path class=\"ground\" d=\"M0 0h6v6H0z\"/>"
		"<path class=\"stripe\" d=\"M0 0h2v6H0z\"/></pattern>\n",
		name, angle);
}

/* Users' text is only ever an element's content, and never in the script. */
static void
append_script(StringInfo out, const Scene *scene)
{
	StringInfoData json;

	initStringInfo(&json);
	scene_append_json(&json, scene);
	appendStringInfoString(out, "<metadata>");
	svg_append_xml(out, str_of_buffer(&json));
	appendStringInfo(out, "</metadata>\n<script><![CDATA[\n%s]]></script>\n",
					 script);
}

void
write_svg(StringInfo out, const FlameGraph *graph, const Diff *diff,
		  SvgOptions options)
{
	Canvas canvas = {.scene = scene_create(graph, diff)};
	int64 whole = graph->boxes.items[0].end;
	bool has_axis = whole > 0 && graph->options.layout == LAYOUT_CALL_ORDER;
	Str title = diff ? STR("Flame graph diff") : STR("Flame graph");
	int top;
	int height;

	check_limit(options.width, MAX_WIDTH, "width of the picture");
	if (options.title.data)
		title = svg_printable(options.title);
	canvas.width =
		options.width > 0 ? Max(options.width, MIN_WIDTH) : DEFAULT_WIDTH;
	canvas.zoom = (canvas.width - 2.0 * MARGIN) / (double) Max(whole, 1);

	/* The body comes first, since the height follows from it. */
	initStringInfo(&canvas.out);
	top = draw_heading(&canvas, title) + (has_axis ? ROW : 0);
	appendStringInfo(&canvas.out,
					 "<g class=\"graph\" transform=\"translate(0 %d)\">\n",
					 top);
	if (has_axis)
		draw_axis(&canvas);
	if (whole > 0)
		draw_boxes(&canvas);
	else
		draw_emptiness(&canvas);
	height = top + (int) canvas.rows * ROW + MARGIN;

	appendStringInfo(out,
					 "<svg xmlns=\"http://www.w3.org/2000/svg\" "
					 "class=\"flamegraph\" viewBox=\"0 0 %d %d\" "
					 "preserveAspectRatio=\"xMinYMin\"",
					 canvas.width, height);
	if (options.width > 0)
	{
		append_length(out, "width", options.width);
		append_length(out, "height",
					  (double) height * options.width / canvas.width);
	}
	else
		appendStringInfoString(out, " width=\"100%\"");
	appendStringInfoString(out, ">\n");
	draw_title(out, title);
	appendStringInfo(out, "\n<style><![CDATA[\n%s]]></style>\n", style);
	if (diff)
	{
		define_stripes(out, "added", 45);
		define_stripes(out, "removed", -45);
	}
	appendStringInfoString(
		out, "<rect class=\"page\" width=\"100%\" height=\"100%\"/>\n");
	append_str(out, str_of_buffer(&canvas.out));
	appendStringInfoString(out, "</g>\n");
	if (whole > 0)
		append_script(out, canvas.scene);
	appendStringInfoString(out, "</svg>\n");
}
