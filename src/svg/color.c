/*
 * color.c
 *		What a box's colour says.
 */
#include "svg/color.h"

#include <math.h>

#include "port/pg_crc32c.h"

/* Of each origin, in svg.css. */
#define SHADES 6

/* "A sample or two", with room for samples that do not all weigh the same. */
#define NOISE_SAMPLES 2.5

/* The ratio of the larger side to the smaller at which each step begins. */
static const double change_steps[] = {1.05, 1.2, 1.5, 2};

const Swatch svg_origin_legend[] = {
	{"app2", "application"}, {"lib2", "libraries and runtime"}, {NULL}};

const Swatch svg_change_legend[] = {
	{"removed", "removed"}, {"less4", "-50%"},	{"less3", "-33%"},
	{"less2", "-17%"},		{"less1", "-5%"},	{"same", "steady"},
	{"more1", "+5%"},		{"more2", "+20%"},	{"more3", "+50%"},
	{"more4", "+100%"},		{"added", "added"}, {NULL}};

/* Where package managers and systems keep code: a part of a file or module. */
static const char *const library_places[] = {
	"-packages/", "node_modules/", "/vendor/",	  "/gems/",	  "/pkg/mod/",
	"/.cargo/",	  "/rustc/",	   "/lib/python", "/usr/lib", "/usr/include/",
	"/lib64/",	  "-linux-gnu/",   "libc.so",	  "libjvm.",  "[kernel",
	"[vdso]",	  "node:",		   "<frozen ",	  "$GOROOT/"};

/* How the names of standard libraries begin. */
static const char *const library_names[] = {
	"java.", "javax.", "jdk.",	  "sun.",	  "kotlin.",  "scala.",
	"std::", "core::", "alloc::", "runtime.", "syscall.", "System."};

static bool
contains(Str text, Str part)
{
	return text.len > 0 && memmem(text.data, text.len, part.data, part.len);
}

bool
svg_marks_application(const Profile *p)
{
	for (uint32 i = 0; i < p->frames.keys.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (frame_at(p, i)->in_app == IN_APP_YES)
			return true;
	}
	return false;
}

bool
svg_is_library(const Profile *p, const Frame *frame, bool app_is_marked)
{
	if (frame->in_app != IN_APP_UNKNOWN || app_is_marked)
		return frame->in_app != IN_APP_YES;
	for (int i = 0; i < lengthof(library_places); i++)
		if (contains(string_at(p, frame->file), str_of(library_places[i])) ||
			contains(string_at(p, frame->module), str_of(library_places[i])))
			return true;
	for (int i = 0; i < lengthof(library_names); i++)
		if (str_starts_with(string_at(p, frame->name),
							str_of(library_names[i])))
			return true;
	return false;
}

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

/* What one sample weighs on a side, or 1 if the samples are no guide. */
static double
sample_weight(const FlameGraph *graph, const Diff *diff, const Unit *unit,
			  int side)
{
	double total = (double) graph->boxes.items[0].total.side[side];
	double samples = (double) diff->samples.side[side];

	/* Samples count time, and say nothing of the allocations beside them. */
	return samples > 0 && !unit->is_bytes ? total / samples : 1;
}

const char *
svg_change_color(const FlameGraph *graph, const Diff *diff, const Unit *unit,
				 const Box *box)
{
	double a = (double) box->total.side[SIDE_A];
	double b = (double) box->total.side[SIDE_B];
	double sample_a = sample_weight(graph, diff, unit, SIDE_A);
	double sample_b = sample_weight(graph, diff, unit, SIDE_B);
	double scale;
	int step = 0;

	/* Its sides are whatever was pruned, so their difference is no finding. */
	if (box->kind == BOX_OTHER)
		return "plain";
	if (a == 0)
		return b > NOISE_SAMPLES * sample_b ? "added" : "same";
	if (b == 0)
		return a > NOISE_SAMPLES * sample_a ? "removed" : "same";
	if (!diff_has_scale(diff))
		return "same";

	scale =
		(double) diff->scale.side[SIDE_B] / (double) diff->scale.side[SIDE_A];
	a *= scale;
	sample_a *= scale;
	if (fabs(b - a) <= NOISE_SAMPLES * Max(sample_a, sample_b))
		return "same";
	while (step < lengthof(change_steps) &&
		   Max(a, b) >= change_steps[step] * Min(a, b))
		step++;

	/*
	 * A count of n samples is uncertain by its square root.  Small boxes have
	 * large ratios by chance, and must not outshine real changes.
	 */
	if (fabs(b - a) < 2 * sqrt(a * sample_a + b * sample_b))
		step = Min(step, 1);
	return step == 0 ? "same" : psprintf("%s%d", b > a ? "more" : "less", step);
}
