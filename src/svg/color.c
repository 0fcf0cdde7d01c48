/*
 * color.c
 *		What a box's colour says.
 */
#include "svg/color.h"

#include "port/pg_crc32c.h"

/* Of each origin, in svg.css. */
#define SHADES 6

/*
 * The steps of the colour scale.  Each needs this ratio of the larger side to
 * the smaller, and this many standard deviations.
 */
static const struct
{
	double ratio;
	double deviations;
} steps[] = {{1.05, 2}, {1.2, 3}, {1.5, 4}, {2, 5}};

const Swatch svg_origin_legend[] = {
	{"app2", "application"}, {"lib2", "libraries and runtime"}, {NULL}};

const Swatch svg_change_legend[] = {
	{"removed", "removed"}, {"less4", "-50%"},	{"less3", "-33%"},
	{"less2", "-17%"},		{"less1", "-5%"},	{"same", "steady"},
	{"more1", "+5%"},		{"more2", "+20%"},	{"more3", "+50%"},
	{"more4", "+100%"},		{"added", "added"}, {NULL}};

const char *
svg_origin_color(const FlameGraph *graph, const Box *box, bool library)
{
	const Profile *p = graph->tree->profile;
	const Frame *frame = box_frame(graph, box);
	Str name = string_at(p, frame->name);
	pg_crc32c hash;

	if (box->kind != BOX_FRAME)
		return "plain";

	/* Unlike our other hashes, this is the same on every server. */
	INIT_CRC32C(hash);
	COMP_CRC32C(hash, name.data, name.len);
	return psprintf("%s%u", library ? "lib" : "app", hash % SHADES);
}

const char *
svg_change_color(const Diff *diff, const SvgUnit *unit, Weights weights)
{
	double a = svg_scaled_before(diff, weights);
	double b = (double) weights.side[SIDE_B];
	double deviations = svg_deviations(diff, unit, weights);
	int step = 0;

	while (step < lengthof(steps) && deviations >= steps[step].deviations &&
		   Max(a, b) >= steps[step].ratio * Min(a, b))
		step++;
	if (step == lengthof(steps) && Min(a, b) == 0)
		return b > a ? "added" : "removed";
	return step == 0 ? "same" : psprintf("%s%d", b > a ? "more" : "less", step);
}
