/*
 * v8/chrome_events.c
 *		The pass over a Chrome trace that finds the events of interest.
 *
 * An event's name may come last, so its few scalars are noted as text, and only
 * an event that turns out to matter has them converted and checked.
 */
#include "formats/v8/chrome_events.h"

#include "base/decimal.h"
#include "formats/v8/recording.h"

/* One event's fields, each NO_STR where it is absent. */
typedef struct Event
{
	uint32 index;
	Str name;
	Str phase;
	Str pid;
	Str tid;
	Str id;
	Str time;
	Str duration;
	Str given_name; /* args.name */
	Str trace_id;
	Str frame_id; /* sf */
	Str weight;
	Str data;
	bool has_cpu_profile;
} Event;

/* An event of phase B or E.  A pair of them is one event with a duration. */
typedef struct Edge
{
	EventSite site;
	uint32 marked; /* its number as a MarkedEvent, or NOT_FOUND */
	bool begins;
} Edge;

typedef struct Finder
{
	Profile *p;
	JsonCursor *c;
	ChromeEvents found;
	IdMap thread_numbers;
	VECTOR(Edge) edges;
} Finder;

/* A string or number as text that lasts; any other value is passed over. */
static Str
read_scalar(JsonCursor *c)
{
	if (json_peek(c) != TOKEN_STRING && json_peek(c) != TOKEN_NUMBER)
	{
		json_skip(c);
		return NO_STR;
	}
	return json_read_lasting_text(c);
}

/* Enters an object; any other value, such as "__stripped__", is passed over. */
static bool
accept_object(JsonCursor *c)
{
	bool is_object = json_peek(c) == TOKEN_OBJECT_START;

	if (is_object)
		json_enter_object(c);
	else
		json_skip(c);
	return is_object;
}

/* Searches args.data or args.beginData, and returns it as it is written. */
static Str
read_data(JsonCursor *c, Event *event)
{
	const char *start = json_position(c);

	if (!accept_object(c))
		return NO_STR;
	while (json_next_key(c))
	{
		event->has_cpu_profile |= json_key_is(c, "cpuProfile");
		if (json_key_is(c, "sampleTraceId"))
			event->trace_id = read_scalar(c);
		else
			json_skip(c);
	}
	return json_written_since(c, start);
}

static void
read_args(JsonCursor *c, Event *event)
{
	if (!accept_object(c))
		return;
	while (json_next_key(c))
	{
		if (json_key_is(c, "data"))
			event->data = read_data(c, event);
		else if (json_key_is(c, "beginData"))
			read_data(c, event);
		else if (json_key_is(c, "sampleTraceId"))
			event->trace_id = read_scalar(c);
		else if (json_key_is(c, "name"))
			event->given_name = read_scalar(c);
		else
			json_skip(c);
	}
}

static void
read_event(JsonCursor *c, Event *event)
{
	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "args"))
			read_args(c, event);
		else if (json_key_is(c, "name"))
			event->name = read_scalar(c);
		else if (json_key_is(c, "ph"))
			event->phase = read_scalar(c);
		else if (json_key_is(c, "pid"))
			event->pid = read_scalar(c);
		else if (json_key_is(c, "tid"))
			event->tid = read_scalar(c);
		else if (json_key_is(c, "id"))
			event->id = read_scalar(c);
		else if (json_key_is(c, "ts"))
			event->time = read_scalar(c);
		else if (json_key_is(c, "dur"))
			event->duration = read_scalar(c);
		else if (json_key_is(c, "sf"))
			event->frame_id = read_scalar(c);
		else if (json_key_is(c, "weight"))
			event->weight = read_scalar(c);
		else
			json_skip(c);
	}
}

static int64
time_of(const Finder *f, Str text, const char *key)
{
	int64 time;

	if (text.data == NULL)
		return NO_TIME;
	if (!decimal_to_int64(text, MICROSECOND_SCALE, &time, NULL) ||
		!time_in_range(time))
		json_fail(f->c, "its \"%s\" is not a time, or is out of range: %s", key,
				  str_for_message(text));
	return time;
}

/* A pid or tid.  Tools that know only floats write 12 as 12.0. */
static StringId
id_of(const Finder *f, Str text)
{
	char digits[sizeof("-9223372036854775807")];
	int64 number;
	bool exact;

	if (text.len == 0)
		text = STR("0");
	else if (memchr(text.data, '.', text.len) &&
			 decimal_to_int64(text, 0, &number, &exact) && exact)
		text = (Str){digits, snprintf(digits, sizeof(digits), "%lld",
									  (long long) number)};
	return profile_name(f->p, text);
}

static uint32
thread_of(Finder *f, const Event *event)
{
	ChromeThread thread = {id_of(f, event->pid), id_of(f, event->tid)};
	uint32 *number =
		idmap_slot(&f->thread_numbers, id_pair(thread.pid, thread.tid));

	if (*number == NOT_FOUND)
	{
		*number = f->found.threads.count;
		VECTOR_PUSH(f->found.threads) = thread;
	}
	return *number;
}

static EventSite
site_of(Finder *f, const Event *event)
{
	return (EventSite){time_of(f, event->time, "ts"), thread_of(f, event),
					   event->index};
}

/*
 * If a thread has several names, the choice does not depend on the events'
 * order.
 */
static void
name_thread(Finder *f, const Event *event)
{
	uint32 number = thread_of(f, event);
	StringId *name = &f->found.threads.items[number].name;
	StringId given = profile_name(f->p, event->given_name);

	if (*name == NO_STRING || compare_strings(f->p, given, *name) > 0)
		*name = given;
}

static void
note_profile_event(Finder *f, const Event *event, ProfileEventKind kind)
{
	VECTOR_PUSH(f->found.profile_events) = (ProfileEvent){
		site_of(f, event), kind, profile_name(f->p, event->id), event->data};
}

static void
note_stack_sample(Finder *f, const Event *event)
{
	int64 weight = 1;

	if (event->weight.len > 0 &&
		!decimal_to_int64(event->weight, 0, &weight, NULL))
		json_fail(f->c,
				  "its \"weight\" is not a number, or is out of range: %s",
				  str_for_message(event->weight));
	check_limit(f->found.stack_samples.count + 1, MAX_ITEMS,
				"number of samples");
	VECTOR_PUSH(f->found.stack_samples) =
		(StackSample){site_of(f, event), event->frame_id, weight};
}

#define is_named(event, literal) str_equal((event)->name, STR(literal))
#define has_phase(event, literal) str_equal((event)->phase, STR(literal))

static void
note_event(Finder *f, const Event *event)
{
	/* A web page can create events of any name, but not with V8's phase "P". */
	bool from_v8 = has_phase(event, "P") || event->phase.data == NULL ||
				   event->has_cpu_profile;
	uint32 marked = NOT_FOUND;

	if (from_v8 && is_named(event, "Profile"))
		note_profile_event(f, event, EVENT_PROFILE);
	else if (from_v8 && is_named(event, "ProfileChunk"))
		note_profile_event(f, event, EVENT_PROFILE_CHUNK);
	else if (event->has_cpu_profile && is_named(event, "CpuProfile"))
		note_profile_event(f, event, EVENT_CPU_PROFILE);
	else if (has_phase(event, "M") && is_named(event, "thread_name"))
		name_thread(f, event);
	else if (has_phase(event, "P") && event->frame_id.len > 0)
		note_stack_sample(f, event);

	if (event->trace_id.len > 0)
	{
		marked = f->found.marked.count;
		VECTOR_PUSH(f->found.marked) =
			(MarkedEvent){site_of(f, event), time_of(f, event->duration, "dur"),
						  event->name, event->trace_id};
	}
	if ((has_phase(event, "B") || has_phase(event, "E")) && event->time.data)
		VECTOR_PUSH(f->edges) =
			(Edge){site_of(f, event), marked, has_phase(event, "B")};
}

static int
compare_edges(uint32 a, uint32 b, const void *arg)
{
	const EventSite *x = &((const Edge *) arg)[a].site;
	const EventSite *y = &((const Edge *) arg)[b].site;

	DECIDE_BY(COMPARE(x->thread, y->thread));
	DECIDE_BY(COMPARE(x->time, y->time));
	return COMPARE(a, b);
}

static void
join_edges(MarkedEvent *marked, const Edge *begin, const Edge *end)
{
	uint32 number = begin->marked != NOT_FOUND ? begin->marked : end->marked;

	if (number == NOT_FOUND)
		return;
	marked[number].site = begin->site;
	marked[number].duration = end->site.time - begin->site.time;
}

/* An E ends the latest B of its thread that is still open. */
static void
pair_edges(Finder *f)
{
	const Edge *edges = f->edges.items;
	uint32 *order = sorted_ids(f->edges.count, compare_edges, edges);
	VECTOR(uint32) open = {0};

	for (uint32 i = 0; i < f->edges.count; i++)
	{
		const Edge *edge = &edges[order[i]];

		CHECK_FOR_INTERRUPTS();
		if (i > 0 && edges[order[i - 1]].site.thread != edge->site.thread)
			open.count = 0;
		if (edge->begins)
			VECTOR_PUSH(open) = order[i];
		else if (open.count > 0)
			join_edges(f->found.marked.items, &edges[open.items[--open.count]],
					   edge);
	}
	VECTOR_FREE(open);
	pfree(order);
}

/*
 * The format lets a bare array go without its "]", even after a comma, so that
 * a program can append events until it dies.
 */
static void
read_events(Finder *f, bool bare)
{
	json_enter_array(f->c);
	for (uint32 i = 0; !(bare && json_trails_off(f->c)); i++)
	{
		Event event = {.index = i};

		if (!json_next_element(f->c))
			break;
		read_event(f->c, &event);
		note_event(f, &event);
	}
}

static void
read_stack_samples(Finder *f)
{
	json_enter_array(f->c);
	for (uint32 i = 0; json_next_element(f->c); i++)
	{
		Event event = {.index = i};

		if (json_peek(f->c) != TOKEN_OBJECT_START)
		{
			json_skip(f->c);
			continue;
		}
		read_event(f->c, &event);
		note_stack_sample(f, &event);
	}
}

/* The browser's command line may hold secrets, such as a URL with a token. */
static void
take_metadata(JsonObject *meta, JsonCursor *c)
{
	JsonObject kept = {0};
	Str text;

	json_object_add_others(&kept, json_skip(c), STR("command_line"));
	text = json_object_finish(&kept, json_format(c));
	json_object_add(meta, STR("metadata"), text.data ? text : STR("{}"));
}

static void
read_object_form(Finder *f)
{
	JsonCursor *c = f->c;
	JsonObject meta = {0};

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "traceEvents"))
			read_events(f, false);
		else if (json_key_is(c, "samples") && json_peek(c) == TOKEN_ARRAY_START)
			read_stack_samples(f);
		else if (json_key_is(c, "stackFrames"))
			f->found.stack_frames = json_skip(c);
		else if (json_key_is(c, "systemTraceEvents") ||
				 json_key_is(c, "powerTraceAsString") ||
				 json_key_is(c, "samples"))
			json_skip(c); /* more events, in other forms */
		else if (json_key_is(c, "metadata") &&
				 json_peek(c) == TOKEN_OBJECT_START)
			take_metadata(&meta, c);
		else
			v8_take_meta(&meta, c);
	}
	f->p->meta = profile_object(f->p, &meta);
}

ChromeEvents
find_chrome_events(Str text, Profile *p)
{
	Finder f = {p, json_open(text, format_name(p->format), "$")};
	bool bare = json_peek(f.c) == TOKEN_ARRAY_START;

	f.found.root = bare ? "$" : "$.traceEvents";
	if (bare)
		read_events(&f, true);
	else
		read_object_form(&f);
	if (json_depth(f.c) == 0)
		json_close(f.c);
	if (f.found.marked.count > 0)
		pair_edges(&f);
	VECTOR_FREE(f.edges);
	return f.found;
}
