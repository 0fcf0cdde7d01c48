/*
 * plan.c
 *		Works out what a profile measures.
 *
 * First each metric gets its kind and its standard unit.  Then the kinds cpu
 * and wall get a metric of their own name, where the input allows it.  Last,
 * what the user calls the profile is applied.
 */
#include "analysis/kinds/plan.h"

#include "analysis/kinds/counts.h"
#include "analysis/kinds/times.h"
#include "storage/value.h"

#define MAX_KINDS 16

/* A flag beside those of table.h, for the metrics of is_ticked() profiles. */
#define IS_TICKED 0x100

/* One of perf's events without its PMU and modifiers: "cpu_core/cycles/u". */
static Str
bare_event(Str name)
{
	const char *slash = memchr(name.data, '/', name.len);
	const char *end = name.data + name.len;
	const char *start = slash ? slash + 1 : name.data;
	const char *stop = memchr(start, slash ? '/' : ':', end - start);

	/* The part after a colon may be a tracepoint's name, as in "sched:...". */
	if (stop == NULL || stop == start ||
		(!slash && !metric_meaning((Str){start, stop - start})->kind))
		return name;
	return (Str){start, stop - start};
}

static bool
has_blocking_leaf(const Planner *p, uint32 metric)
{
	const Subject *subject = p->subject;
	const Profile *stacks =
		subject->profile
			? subject->profile
			: value_one_metric(value_of_stored(subject->fetch(subject->arg)),
							   metric);
	uint32 own = profile_find_metric(stacks, p->summary->metrics[metric].name);

	for (uint32 n = 1; n < stacks->stacks.nodes.count; n++)
	{
		const Frame *leaf =
			frame_at(stacks, stacks->stacks.nodes.items[n].frame);

		CHECK_FOR_INTERRUPTS();
		if (stacks->metrics.items[own].stack_weights[n] != 0 &&
			is_blocking_leaf(string_at(stacks, leaf->name)))
			return true;
	}
	return false;
}

/* Mutex or block: by what is said of the profile, or else by its leaves. */
static Str
kind_of_contention(Planner *p, const Measure *m)
{
	Str words[] = {
		p->stated->kind, p->stated->name,
		json_text(stated_of_metric(p->stated, m->name, STR("display-name"))),
		sampling_of(p)->event};

	for (size_t i = 0; i < lengthof(words); i++)
	{
		if (!(title_meaning(words[i])->flags & MAY_BE_BLOCK) &&
			(str_equal(kind_of_title(words[i]), KIND_MUTEX) ||
			 str_equal(kind_of_title(words[i]), KIND_BLOCK)))
			return kind_of_title(words[i]);
	}
	return has_blocking_leaf(p, m->source) ? KIND_BLOCK : KIND_MUTEX;
}

/*
 * A profile from Go's pprof.NewProfile() counts what is open at one moment.
 * Its only metric has the profile's name, and so has its period.  Alloy's
 * probes count events, but it calls them process_cpu.
 */
static bool
is_go_census(Planner *p, const Measure *m)
{
	const Summary *summary = p->summary;

	return summary->format == FORMAT_PPROF && summary->metric_count == 1 &&
		   summary->extent.duration == 0 && str_equal(m->unit, COUNT) &&
		   metric_meaning(m->name)->name == NULL &&
		   !str_equal(kind_of_title(p->stated->name), CPU) &&
		   sampling_of(p)->counts_all &&
		   str_equal(sampling_of(p)->event, m->name);
}

/* Plans a metric by its name.  A plain count's kind is settled later. */
static void
add_metric(Planner *p, uint32 source)
{
	const MetricTotal *metric = &p->summary->metrics[source];
	Str event = p->summary->format == FORMAT_PERF ? bare_event(metric->name)
												  : metric->name;
	const Meaning *meaning = metric_meaning(event);
	Str titled = kind_of_title(p->stated->name);
	Measure m = {.source = source, .flags = meaning->flags};

	set_metric(&m, metric->name, metric->unit);
	if (meaning->kind)
		m.kind = str_of(meaning->kind);
	else /* Alloy calls a probe's events process_cpu. */
		m.kind = titled.len > 0 && !str_equal(titled, CPU) ? titled : event;

	/* A profile's contention metrics are all of mutexes, or all of blocking. */
	for_each_measure(earlier, &p->plan)
	{
		if (earlier->flags & m.flags & MAY_BE_BLOCK)
		{
			m.kind = earlier->kind;
			m.flags &= ~MAY_BE_BLOCK;
		}
	}
	if (m.flags & MAY_BE_BLOCK)
		m.kind = kind_of_contention(p, &m);
	if (str_equal(stated_of_metric(p->stated, metric->name, STR("aggregation")),
				  STR("\"average\"")) ||
		is_go_census(p, &m))
		make_level(&m);
	VECTOR_PUSH(p->plan.measures) = m;
}

/* The first measure of a kind, or of any for NO_STR, that is not empty. */
static const Measure *
find_weighty(const Planner *p, Str kind)
{
	for_each_measure(m, &p->plan)
	{
		if ((kind.data == NULL || str_equal(m->kind, kind)) &&
			p->summary->metrics[m->source].total != 0)
			return m;
	}
	return NULL;
}

static Str
choose_main_kind(const Planner *p)
{
	Str kind = p->plan.measures.items[p->summary->default_metric].kind;
	bool is_pprof = p->summary->format == FORMAT_PPROF;

	/*
	 * pprof's default is only its last metric.  Node's agent adds CPU time to a
	 * wall profile, and .NET's adds locks to a CPU profile.
	 */
	if (is_pprof && str_equal(kind, CPU) && find_measure(&p->plan, WALL))
		kind = WALL;
	else if (is_pprof && !str_equal(kind, WALL) && find_weighty(p, CPU))
		kind = CPU;
	if (find_weighty(p, kind) || !find_weighty(p, NO_STR))
		return kind;
	return find_weighty(p, NO_STR)->kind;
}

/* Gives the main row another kind, unless some row has that one anyway. */
static void
rename_main_kind(KindPlan *plan, Str kind)
{
	for_each_measure(m, plan)
	{
		if (str_equal(m->kind, kind))
			return;
	}
	for_each_measure(m, plan)
	{
		if (str_equal(m->kind, plan->main_kind))
			m->kind = kind;
	}
	plan->main_kind = kind;
}

/*
 * Sentry's and V8's samplers tick whether or not a thread runs, so they give no
 * CPU time.  Yet these are what their users know as CPU profiles.
 */
static bool
is_ticked(const Planner *p)
{
	ProfileFormat format = p->summary->format;

	return (format == FORMAT_SENTRY || format == FORMAT_ENVELOPE ||
			format == FORMAT_CPUPROFILE || format == FORMAT_CHROME_TRACE ||
			format == FORMAT_MIXED) &&
		   has_metric(p, SAMPLES) && has_metric(p, WALL);
}

/* speedscope's files do not say which clock their times are of. */
static bool
is_cpu_time_as_wall(const Planner *p)
{
	return p->summary->format == FORMAT_SPEEDSCOPE &&
		   find_measure(&p->plan, WALL) &&
		   (str_equal(p->stated->kind, CPU) ||
			str_equal(kind_of_title(p->stated->name), CPU));
}

/* Two metrics may have come to one name, as "cpu" and "cpu_count" in counts. */
static void
keep_names_apart(KindPlan *plan)
{
	for_each_measure(m, plan)
	{
		while (find_measure(plan, m->name) != m)
			m->name =
				str_of(psprintf("%.*s_2", (int) m->name.len, m->name.data));
	}
}

/* Every row repeats the metadata, so further kinds stay in the main row. */
static void
limit_kinds(KindPlan *plan)
{
	int others = 0;

	for_each_measure(m, plan)
	{
		if (begins_kind(plan, m) && !str_equal(m->kind, plan->main_kind) &&
			++others >= MAX_KINDS)
			m->kind = plan->main_kind;
	}
}

KindPlan
plan_kinds(const Subject *subject, const Stated *stated)
{
	Planner p = {subject, subject->summary, stated};

	for (uint32 i = 0; i < p.summary->metric_count; i++)
		add_metric(&p, i);
	if (is_cpu_time_as_wall(&p))
		find_measure(&p.plan, WALL)->kind = CPU;
	if (is_ticked(&p))
	{
		for_each_measure(m, &p.plan)
		{
			m->kind = CPU;
			m->flags = IS_TICKED;
		}
	}
	settle_plain_counts(&p);
	add_times(&p);
	keep_names_apart(&p.plan);

	p.plan.main_kind = choose_main_kind(&p);
	if (stated->kind.len > 0)
		rename_main_kind(&p.plan, stated->kind);
	else if (stated->name.len > 0 && !title_meaning(stated->name)->kind)
		rename_main_kind(&p.plan, stated->name);
	limit_kinds(&p.plan);
	if (p.summary->extent.duration == 0)
		p.plan.duration = stated->duration;
	return p.plan;
}

/* Which of a row's measures to make its default: the highest. */
static int
rank_default(const KindPlan *plan, const Summary *summary, const Measure *m)
{
	bool is_computed = m - plan->measures.items >= summary->metric_count;
	Str usual_unit = unit_of_kind(m->kind);

	if (m->flags & IS_TICKED)
		return m->source == summary->default_metric;
	return 8 * (is_computed || str_equal(m->name, m->kind)) +
		   4 * (usual_unit.data && str_equal(m->unit, usual_unit)) +
		   2 * (m->source == summary->default_metric) + !(m->flags & IS_PLAIN);
}

uint32
default_measure(const KindPlan *plan, const Summary *summary, Str kind)
{
	uint32 chosen = 0;
	int best = -1;

	for_each_measure(m, plan)
	{
		if (str_equal(m->kind, kind) && rank_default(plan, summary, m) > best)
		{
			chosen = m - plan->measures.items;
			best = rank_default(plan, summary, m);
		}
	}
	return chosen;
}

bool
is_counter(const Summary *summary, uint32 metric, const Stated *stated)
{
	Str name = summary->metrics[metric].name;

	if (stated->knows_cumulative && !stated->is_cumulative)
		return false;
	if (stated->sample_types.data && !stated->knows_cumulative)
		return str_equal(stated_of_metric(stated, name, STR("cumulative")),
						 STR("true"));

	/* Go gives a duration only to a profile that is a difference. */
	return metric_meaning(name)->flags & IS_GO_COUNTER &&
		   (stated->is_cumulative ||
			(summary->format == FORMAT_PPROF && summary->extent.duration == 0));
}
