/*
 * uses.c
 *		Does to a stored value what the SQL functions do.
 *
 * Any of them may refuse it, as layouts do negative weights.  What they return
 * must add up, and a profile among that must be fit to store in its turn.
 */
#include "checks.h"

#include "common/hashfn.h"

#include "analysis/merge/merge.h"
#include "analysis/changes/causes.h"
#include "analysis/graph/top.h"
#include "analysis/graph/traces.h"
#include "analysis/transform/transform.h"
#include "formats/reader.h"
#include "formats/writer.h"
#include "model/concat.h"
#include "server.h"
#include "shared.h"
#include "svg/svg.h"

typedef struct Use
{
	const Stored *value;
	bool is_damaged;
	uint64 choices; /* the state of a generator of options */
	uint32 metric;
	const Value *form;	   /* the same, plain or thin */
	const Stored *changed; /* the last result of a transform, or the value */
} Use;

static uint32
pick(Use *use, uint32 options)
{
	use->choices = use->choices * 6364136223846793005 + 1;
	return (use->choices >> 33) % options;
}

static int64
total_of(const Use *use)
{
	return use->value->summary.metrics[use->metric].total;
}

/* A damaged header may have any totals. */
static void
expect_total(const Use *use, int64 total)
{
	expect(use->is_damaged || total == total_of(use));
}

static void
keep(Use *use, const Profile *result)
{
	Stored *stored;

	if (use->is_damaged)
		store(result);
	else if ((stored = check_storing(result)) != NULL)
		use->changed = stored;
}

static void
use_merge(Use *use)
{
	Merge *merge = merge_create(CurrentMemoryContext, NO_STR);
	Pool *pool = pool_create(false);
	Value *sum;

	merge_add_value(merge, pool, value_of_stored(use->value));
	merge_add_value(merge, pool, use->form);
	sum = merge_result(merge, pool);
	expect_total(use, sum->summary.metrics[use->metric].total / 2);
	keep(use, value_profile(sum));
}

static void
use_concat(Use *use)
{
	Concat *concat = concat_begin();

	if (use->value->summary.detail == DETAIL_STACKS)
		return;
	concat_add(concat, stored_decode(use->value), STR("first"));
	if (use->changed->summary.detail != DETAIL_STACKS)
		concat_add(concat, stored_decode(use->changed), STR("second"));
	keep(use, concat_finish(concat));
}

static void
use_subsample(Use *use)
{
	static const double grains[] = {1, 1.5, 3.14, 1000, 1e18, 1e300};
	Profile *p = stored_decode(use->value);
	double grain = grains[pick(use, lengthof(grains))];
	uint32 metric = pick(use, 2) ? use->metric : NOT_FOUND;

	subsample(p, grain, metric, pick(use, 2));
	keep(use, p);
}

static bool
has_odd_length(Str text, void *arg)
{
	return text.len % 2 == 1;
}

static Str
shorten(Str name, void *arg)
{
	return name.len % 2 == 1 ? STR("") : STR("f");
}

static StackMap *
pick_map(Use *use, Pool *pool)
{
	StringTest odd = {has_odd_length};
	StackRule rules[] = {
		{0},
		filter_rule((FrameFilter){.focus = odd}),
		filter_rule((FrameFilter){.ignore = odd}),
		filter_rule((FrameFilter){.hide = odd, .hide_in_app = IN_APP_NO}),
		calls_rule(FOCUS_CALLERS +
					   pick(use, 2) * (FOCUS_CALLEES - FOCUS_CALLERS),
				   STR("f"), NO_STR),
		rename_rule(pick(use, FIELD_MODULE + 1), shorten, NULL),
		mark_app_rule(pick(use, 2) ? odd : (StringTest){0}),
	};

	return stack_map_create(pool->symbols, pool->symbols, true,
							rules[pick(use, lengthof(rules))]);
}

/* Applies two filters in a row, and may store the value between them. */
static Profile *
filter_twice(Use *use, const Value *value, bool stores)
{
	Profile *p = stored_decode(use->value);
	Sample first = p->samples.count > 0 ? p->samples.items[0] : (Sample){0};
	SampleFilter filters[] = {
		{.thread = string_at(p, p->threads.items[first.thread].id)},
		{.during = {true, 0, MAX_TIME + 1}},
		{.offsets = {true, -MAX_TIME, 1000000}},
		{.offsets = {true, 1000000, MAX_TIME + 1}},
		{.trace_id =
			 string_at(p, p->links.count > 0 ? p->links.items[0].trace_id
											 : first.trace_id)},
		{.labels = {has_odd_length}},
	};
	Pool *pool = pool_create(true);

	for (int step = 0; step < 2; step++)
	{
		SampleFilter filter = pick(use, 2)
								  ? filters[pick(use, lengthof(filters))]
								  : (SampleFilter){0};

		value = filter_value(value, pool, &filter, pick_map(use, pool));
		if (stores)
			value = value_of_stored(store(value_profile(value)));
	}
	return value_decode(value);
}

static void
use_filter(Use *use)
{
	Use same = *use;
	Profile *lazy = filter_twice(use, use->form, false);

	keep(use, lazy);
	expect(use->is_damaged ||
		   stored_compare(store(lazy),
						  store(filter_twice(&same, value_of_stored(use->value),
											 true))) == 0);
}

static void
use_subtract(Use *use)
{
	Profile *nothing =
		subtract(use->form, value_of_stored(use->value), NULL, 0);

	expect(use->is_damaged || nothing->metrics.items[use->metric].total == 0);
	keep(use, nothing);
}

static void
use_tag_root(Use *use)
{
	static const char *const keys[] = {"thread", "trace_id", "k"};
	Profile *p = stored_decode(use->value);

	tag_root(p, str_of(keys[pick(use, lengthof(keys))]));
	expect_total(use, p->metrics.items[use->metric].total);
	keep(use, p);
}

static CallTree *
group(Use *use)
{
	return calltree_groups(stored_decode(use->value), use->metric, NOT_FOUND,
						   pick(use, GROUP_BY_STABLE + 1));
}

/* Lays a tree out, checks that its boxes add up, and draws them. */
static void
draw(Use *use, CallTree *tree, const Diff *diff, Layout layout)
{
	LayoutOptions options = {layout,
							 layout != LAYOUT_CALL_ORDER && pick(use, 2)};
	const FlameGraph *graph;
	int64 *children;
	StringInfoData svg;

	options.by_clock = pick(use, 2);
	options.min_share = pick(use, 2) * 0.1;
	options.max_rows = pick(use, 2) * (2 + pick(use, 8));
	graph = layout_flamegraph(tree, options);
	expect(options.max_rows == 0 || graph->boxes.count <= options.max_rows);
	expect_total(use, graph->boxes.items[0].total.side[SIDE_A]);

	children = new_array(int64, graph->boxes.count);
	for (uint32 i = graph->boxes.count; i-- > 0;)
	{
		const Box *box = &graph->boxes.items[i];

		expect(box_width(box) == weights_sum(box->self) + children[i]);
		if (i > 0)
			children[box->parent] += box_width(box);
	}
	initStringInfo(&svg);
	write_svg(&svg, graph, diff, (SvgOptions){NO_STR, 1200});
	expect(str_valid_length(str_of_buffer(&svg)) == svg.len);
}

static void
use_flamegraph(Use *use)
{
	Layout layout = pick(use, LAYOUT_CALL_ORDER + 1);

	if (layout != LAYOUT_CALL_ORDER ||
		use->value->summary.detail == DETAIL_TIMELINE)
		draw(use, group(use), NULL, layout);
}

static void
use_diff(Use *use)
{
	GroupBy group_by = pick(use, GROUP_BY_STABLE + 1);
	Diff *diff = diff_build(use->form, value_of_stored(use->changed),
							use->value->summary.metrics[use->metric].name,
							group_by, pick(use, SCALE_BY_PROFILES + 1));

	top_changes(diff);
	draw(use, diff->tree, diff, LAYOUT_LEFT_HEAVY);
}

static void
use_lists(Use *use)
{
	CallTree *tree = group(use);

	top_functions(tree);
	top_calls(tree);
	find_traces(tree->profile);
}

static void
use_regressions(Use *use)
{
	Observations *observations =
		observations_create(pick(use, GROUP_BY_STABLE + 1), true, pick(use, 2));
	Pool *pool = pool_create(false);

	for (int i = 0; i < 4; i++)
		observations_add(observations, pool,
						 i % 2 ? value_of_stored(use->changed) : use->form, 0,
						 &(RowFacts){.side = i % 2, .divisor = 1});
	mark_causes(test_changes(observations_settle(observations)));
}

typedef struct Export
{
	Str file;
	const char *format;
	Profile *read_back;
} Export;

static void
read_back_step(void *arg)
{
	Export *export = arg;

	export->read_back = read_any_format(export->file, export->format);
}

/* Returns NULL where the file is past a limit that the value is within. */
static const Profile *
read_back(const Use *use, StringInfo file, const char *format)
{
	Export export = {exact_copy(str_of_buffer(file)), format};
	int sqlstate = server_try(read_back_step, &export);

	expect(use->is_damaged || sqlstate == 0 ||
		   sqlstate == ERRCODE_PROGRAM_LIMIT_EXCEEDED);
	return export.read_back;
}

static void
use_pprof(Use *use)
{
	StringInfo file = makeStringInfo();
	const Profile *back;

	write_pprof(file, stored_decode(use->value));
	if ((back = read_back(use, file, "pprof")) != NULL)
	{
		/* Go's kinds of profile have their metrics in Go's order. */
		uint32 metric = profile_find_metric(
			back, use->value->summary.metrics[use->metric].name);

		expect(use->is_damaged || metric != NOT_FOUND);
		if (metric != NOT_FOUND)
			expect_total(use, back->metrics.items[metric].total);
	}
}

static void
use_text_export(Use *use)
{
	StringInfo file = makeStringInfo();
	bool folded = pick(use, 2);
	const Profile *back;

	(folded ? write_folded : write_speedscope)(file, stored_decode(use->value),
											   use->metric);
	if ((back = read_back(use, file, folded ? "folded" : "speedscope")) != NULL)
		expect_total(use, back->metrics.items[back->default_metric].total);
}

static void
use_sample_format(Use *use)
{
	write_sentry(makeStringInfo(), stored_decode(use->value), MAX_INPUT_BYTES);
}

typedef void (*UseFunction)(Use *use);

static const UseFunction transforms[] = {use_merge, use_subsample, use_filter,
										 use_subtract, use_tag_root};
static const UseFunction others[] = {
	use_concat,		 use_flamegraph, use_diff,		  use_lists,
	use_regressions, use_pprof,		 use_text_export, use_sample_format};

static void
shrink_step(void *arg)
{
	Use *use = arg;
	Str symbols = symbols_of(use->value);

	use->form = expand(shrink(use->value, symbols), symbols);
	expect(stored_compare(check_storing(value_decode(use->form)), use->value) ==
		   0);
}

static void
transform_step(void *use)
{
	transforms[pick(use, lengthof(transforms))](use);
}

static void
other_step(void *use)
{
	others[pick(use, lengthof(others))](use);
}

static Use
begin_use(const Stored *value, bool is_damaged, const Value *form)
{
	Use use = {value, is_damaged, .form = form, .changed = value};

	use.choices =
		hash_bytes((const uint8 *) value->bytes.data, (int) value->bytes.len);
	use.metric = pick(&use, value->summary.metric_count);
	return use;
}

static void
try_uses(Use *use)
{
	may_refuse(transform_step, use);
	may_refuse(other_step, use);
	may_refuse(other_step, use);
}

void
check_uses(const Stored *value, bool is_damaged)
{
	Use use = begin_use(value, is_damaged, value_of_stored(value));

	if (!is_damaged && pick(&use, 2))
		may_refuse(shrink_step, &use);
	try_uses(&use);
}

void
check_thin_uses(const Value *thin, const Stored *plain)
{
	Use use = begin_use(plain, false, thin);

	try_uses(&use);
}
