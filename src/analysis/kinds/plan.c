/*
 * plan.c
 *		Works out what a profile measures.
 *
 * First each metric gets its kind and its standard unit.  Then the kinds cpu
 * and wall get a metric of their own name, where the input allows it.  Last,
 * what the user calls the profile is applied.
 */
#include "analysis/kinds/plan.h"

#include "analysis/kinds/sampling.h"
#include "analysis/kinds/table.h"
#include "storage/value.h"

/* One second in nanoseconds, scaled as a sample rate is. */
#define SCALED_SECOND INT64CONST(1000000000000000)

/* A flag beside those of table.h, for the metrics of is_ticked() profiles. */
#define IS_TICKED 0x100

typedef struct Planner
{
	const Subject *subject;
	const Summary *summary;
	const Stated *stated;
	KindPlan plan;
	bool has_sampling;
	Sampling sampling;
} Planner;

#define for_each_measure(m, plan)                                              \
	for (Measure *m = (plan)->measures.items;                                  \
		 m < (plan)->measures.items + (plan)->measures.count; m++)

static const Sampling *
sampling_of(Planner *p)
{
	if (!p->has_sampling)
		p->sampling =
			read_sampling(stored_meta(p->subject->fetch(p->subject->arg)));
	p->has_sampling = true;
	return &p->sampling;
}

static bool
has_metric(const Planner *p, Str name)
{
	return summary_find_metric(p->summary, name) != NOT_FOUND;
}

static Measure *
find_measure(const KindPlan *plan, Str name)
{
	for_each_measure(m, plan)
	{
		if (str_equal(m->name, name))
			return m;
	}
	return NULL;
}

/* The kind that a sender's word stands for, or else the word. */
static Str
kind_of_title(Str title)
{
	const char *kind = title_meaning(title)->kind;

	return kind ? str_of(kind) : title;
}

static void
set_metric(Measure *m, Str name, Str unit)
{
	StandardMetric standard = standard_metric(name, unit);

	m->name = standard.name;
	m->unit = standard.unit;
	m->ratio = (Ratio){standard.factor, 1};
}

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
	const Profile *stacks = value_one_metric(
		value_of_stored(p->subject->fetch(p->subject->arg)), metric);

	for (uint32 n = 1; n < stacks->stacks.nodes.count; n++)
	{
		const Frame *leaf =
			frame_at(stacks, stacks->stacks.nodes.items[n].frame);

		CHECK_FOR_INTERRUPTS();
		if (stacks->metrics.items[0].stack_weights[n] != 0 &&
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

/* Only a metric's name can tell a store that it is a level. */
static void
make_level(Measure *m)
{
	if (!is_level(m->kind, m->name))
		m->name =
			str_of(psprintf("inuse_%.*s", (int) m->name.len, m->name.data));
	m->flags = IS_LEVEL;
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

	/* Those of one profile are of one kind. */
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
				  STR("\"average\"")))
		make_level(&m);
	VECTOR_PUSH(p->plan.measures) = m;
}

/* The measure whose samples the plain counts count, or NULL. */
static const Measure *
find_counted(const Planner *p)
{
	const Measure *by_default =
		&p->plan.measures.items[p->summary->default_metric];
	const Measure *found = NULL;

	/* Each of JFR's events has a count of its own. */
	if (p->summary->format == FORMAT_JFR)
		return NULL;

	/* Rows of the kind cpu that were not split have them by default. */
	if (p->summary->format == FORMAT_FIREFOX && has_metric(p, CPU))
		return find_measure(&p->plan, CPU);
	for_each_measure(m, &p->plan)
	{
		if (m->flags & IS_PLAIN)
			continue;
		if (str_equal(m->kind, WALL))
			return m;
		if (found == NULL || m == by_default)
			found = m;
	}
	return found;
}

/* Whether a word says both what is counted and in which unit. */
static bool
names_a_metric(Str word)
{
	const Meaning *meaning = metric_meaning(word);

	return meaning->unit && !(meaning->flags & (IS_CLOCK | IS_PLAIN));
}

/* The metric that plain counts are stated to be, or NO_STR. */
static Str
stated_metric(const Stated *stated)
{
	Str by_unit = metric_for_unit(stated->units, stated->is_level);

	if (names_a_metric(stated->name))
		return stated->name;
	if (by_unit.data == NULL && names_a_metric(stated->units))
		return stated->units;
	return by_unit;
}

/* What the sender or the file calls plain counts, or NO_STR. */
static Str
title_of_counts(Planner *p)
{
	Str title = p->stated->kind.len > 0 ? p->stated->kind : p->stated->name;
	Str event = sampling_of(p)->event;

	/* An agent's title is process_cpu for any event. */
	if (event.len > 0 &&
		(title.len == 0 || str_equal(kind_of_title(title), CPU)))
		return event;
	return title;
}

/* Gives plain counts a unit that names no metric, such as seconds. */
static void
count_in_unit(Measure *m, Str unit, bool has_title)
{
	bool is_time = str_equal(standard_metric(NO_STR, unit).unit, NANOSECONDS);

	set_metric(m, is_time && m->flags & IS_CLOCK ? m->kind : SAMPLES, unit);
	if (!is_time && !has_title)
		m->kind = unit;
}

/* Gives counts that the file does not explain the meaning that is stated. */
static void
explain_count(Planner *p, Measure *m)
{
	const Stated *stated = p->stated;
	Str metric = stated_metric(stated);
	Str title = title_of_counts(p);

	if (title.len > 0)
		m->kind = kind_of_title(title);
	if (title.len > 0 && !(title_meaning(title)->flags & IS_CLOCK))
		m->flags &= ~IS_CLOCK;
	if (!str_equal(m->name, SAMPLES))
		return;

	if (metric.data)
	{
		const Meaning *meaning = metric_meaning(metric);

		set_metric(m, metric, str_of(meaning->unit));
		m->flags = meaning->flags;
		if (title.len == 0 || str_equal(m->kind, CPU))
			m->kind = kind_of_title(metric);
	}
	else if (stated->units.len > 0 &&
			 !str_equal(standard_metric(NO_STR, stated->units).unit, COUNT))
		count_in_unit(m, stated->units, title.len > 0);
	if (stated->is_level)
	{
		make_level(m);
		if (title.len == 0 && str_equal(m->kind, CPU))
			m->kind = m->name;
	}
}

/* JFR's plain counts are of its profiler's event, whatever the request says. */
static void
explain_execution_samples(Planner *p, Measure *m)
{
	const Sampling *sampling = sampling_of(p);
	Measure events = *m;

	if (sampling->event.len == 0 ||
		title_meaning(sampling->event)->flags & IS_CLOCK)
		return;
	m->kind = events.kind = kind_of_title(sampling->event);
	m->flags = events.flags = 0;
	if (sampling->events > 0 && !has_metric(p, sampling->event))
	{
		set_metric(&events, sampling->event, COUNT);
		events.ratio.times = sampling->events;
		VECTOR_PUSH(p->plan.measures) = events;
	}
}

static void
settle_plain_counts(Planner *p)
{
	const Measure *counted = find_counted(p);

	for (uint32 i = 0; i < p->summary->metric_count; i++)
	{
		Measure *m = &p->plan.measures.items[i];

		if (!(m->flags & IS_PLAIN))
			continue;
		if (counted)
		{
			m->kind = counted->kind;
			m->flags &= counted->flags | ~IS_CLOCK;
		}
		else if (p->summary->format == FORMAT_JFR)
			explain_execution_samples(p, m);
		else
			explain_count(p, m);
	}
}

/* The nanoseconds for each of a clock's ticks, which are 0 if unknown. */
static Ratio
period_of(Planner *p, Str kind)
{
	const Sampling *sampling = sampling_of(p);

	if (str_equal(kind, WALL) && sampling->wall_period > 0)
		return (Ratio){sampling->wall_period, 1};
	if (sampling->period > 0)
		return (Ratio){sampling->period, 1};
	if (p->stated->sample_rate > 0 && sampling->events == 0)
		return (Ratio){SCALED_SECOND, p->stated->sample_rate};
	return (Ratio){0, 1};
}

/* Which of a kind's clocks to take its time from: the highest. */
static int
rank_clock(const Planner *p, const Measure *m)
{
	return 1 + (m->source == p->summary->default_metric) +
		   2 * str_equal(m->unit, NANOSECONDS);
}

/* Adds the metric cpu or wall, and returns whether it did. */
static bool
add_time(Planner *p, Str kind)
{
	Measure time = {0};
	int best = 0;

	if (find_measure(&p->plan, kind))
		return false;
	for_each_measure(m, &p->plan)
	{
		if (m->flags & IS_CLOCK && str_equal(m->kind, kind) &&
			rank_clock(p, m) > best)
		{
			time = *m;
			best = rank_clock(p, m);
		}
	}
	if (str_equal(time.unit, COUNT))
		time.ratio = period_of(p, kind);
	else if (!str_equal(time.unit, NANOSECONDS))
		return false;

	/* Counts that would make centuries are not samples of a clock. */
	if (time.ratio.times == 0 ||
		(int128) p->summary->metrics[time.source].total * time.ratio.times /
				time.ratio.per >
			MAX_TIME)
		return false;
	time.name = kind;
	time.unit = NANOSECONDS;
	VECTOR_PUSH(p->plan.measures) = time;
	return true;
}

/*
 * Where async-profiler ran only its wall clock, the samples of threads that
 * were runnable stand in for those of a CPU clock.
 */
static void
add_runnable(Planner *p)
{
	Measure *samples = find_measure(&p->plan, SAMPLES);
	Measure time = VECTOR_LAST(p->plan.measures);
	Str event = sampling_of(p)->event;

	if (p->summary->format != FORMAT_JFR || samples == NULL ||
		p->summary->metrics[samples->source].total != 0 || has_metric(p, CPU) ||
		(event.len > 0 && !str_equal(event, WALL)))
		return;
	time.kind = time.name = CPU;
	time.only_runnable = samples->only_runnable = true;
	samples->source = time.source;
	VECTOR_PUSH(p->plan.measures) = time;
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
	if (add_time(&p, WALL))
		add_runnable(&p);
	add_time(&p, CPU);
	keep_names_apart(&p.plan);

	p.plan.main_kind = choose_main_kind(&p);
	if (stated->kind.len > 0)
		rename_main_kind(&p.plan, stated->kind);
	else if (stated->name.len > 0 && !title_meaning(stated->name)->kind)
		rename_main_kind(&p.plan, stated->name);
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
