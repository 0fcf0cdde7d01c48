/*
 * firefox/document.c
 *		Finds the processes, libraries and threads of a Firefox profile.
 */
#include "formats/firefox/document.h"

#include "base/decimal.h"
#include "formats/fields.h"

#define NS_PER_MICROSECOND 1000

/* Far more than a machine has of either. */
#define MAX_PROCESSES_OR_THREADS (MAX_ITEMS / 100)

typedef struct DocumentReader
{
	FirefoxDocument *doc;
	JsonCursor *c;
	JsonObject meta;
	JsonObject attributes;
	uint32 processes;
	uint32 libraries;
	bool has_threads;
} DocumentReader;

static void
read_units(FirefoxDocument *doc, Str units)
{
	Str cpu = json_member_text(units, STR("threadCPUDelta"));

	/* On Windows it is in cycles. */
	if (str_equal(cpu, STR("ns")))
		doc->cpu_unit_ns = 1;
	else if (str_equal(cpu, STR("\xc2\xb5s")))
		doc->cpu_unit_ns = NS_PER_MICROSECOND;
	doc->times_are_bytes =
		str_equal(json_member_text(units, STR("time")), STR("bytes"));
}

/*
 * These are the viewer's settings, the program's arguments, which may hold
 * secrets, or keys that the text form needs.
 */
static bool
is_left_out_of_meta(const JsonCursor *c)
{
	return json_key_is(c, "markerSchema") || json_key_is(c, "categories") ||
		   json_key_is(c, "arguments") || is_reserved_key(c);
}

static void
read_meta(DocumentReader *r, FirefoxProcess *process)
{
	JsonCursor *c = r->c;

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_accept_null(c))
			continue;
		if (json_key_is(c, "startTime"))
		{
			process->start = json_read_scaled(c, MILLISECOND_SCALE);
			check_time(process->start);
		}
		else if (process != &r->doc->main || is_left_out_of_meta(c))
			json_skip(c);
		else if (json_key_is(c, "sampleUnits") &&
				 json_peek(c) == TOKEN_OBJECT_START)
			read_units(r->doc, json_skip(c));
		else
			json_object_take(&r->meta, c);
	}
}

/*
 * Kernel addresses do not fit int64 and become its maximum.  No frame of a raw
 * profile has such an address.
 */
static uint64
read_address(JsonCursor *c)
{
	int64 address = PG_INT64_MAX;

	decimal_to_int64(json_read_text(c), 0, &address, NULL);
	return (uint64) address;
}

static void
read_library(DocumentReader *r, Libraries *libraries)
{
	JsonCursor *c = r->c;
	Library library = {0};

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_accept_null(c))
			continue;
		if (json_key_is(c, "name"))
			library.module = profile_name(r->doc->p, json_read_string(c));
		else if (json_key_is(c, "codeId") && json_peek(c) == TOKEN_STRING)
			library.build = profile_name(r->doc->p, json_read_string(c));
		else if (json_key_is(c, "start"))
			library.start = read_address(c);
		else if (json_key_is(c, "end"))
			library.limit = read_address(c);
		else if (json_key_is(c, "offset"))
			library.offset = read_address(c);
		else
			json_skip(c);
	}
	check_limit(++r->libraries, MAX_ITEMS, "number of libraries");
	VECTOR_PUSH(*libraries) = library;
}

static void
read_thread(DocumentReader *r, const FirefoxProcess *process)
{
	JsonCursor *c = r->c;
	Profile *p = r->doc->p;
	FirefoxThread t = {json_path(c), process, .registered = NO_TIME};

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_accept_null(c) || firefox_take_table(&t.tables, c))
			continue;
		if (json_key_is(c, "samples"))
			t.samples = firefox_take_part(c);
		else if (json_key_is(c, "jsAllocations"))
			t.allocations[0] = firefox_take_part(c);
		else if (json_key_is(c, "nativeAllocations"))
			t.allocations[1] = firefox_take_part(c);
		else if (json_key_is(c, "registerTime") && json_peek(c) == TOKEN_NUMBER)
			t.registered = json_read_scaled(c, MILLISECOND_SCALE);
		else if (json_key_is(c, "tid"))
			t.thread.id = profile_name(p, json_read_text(c));
		else if (json_key_is(c, "name"))
			t.thread.name = profile_name(p, json_read_string(c));
		else if (json_key_is(c, "pid") || json_key_is(c, "processName"))
			json_object_take(&r->attributes, c);
		else
			json_skip(c);
	}
	t.thread.attributes = profile_object(p, &r->attributes);
	check_limit(r->doc->threads.count + 1, MAX_PROCESSES_OR_THREADS,
				"number of threads");
	VECTOR_PUSH(r->doc->threads) = t;
}

/* Reads a member that any process has, or else moves past it. */
static void
read_process_member(DocumentReader *r, FirefoxProcess *process)
{
	JsonCursor *c = r->c;

	if (json_key_is(c, "meta"))
		read_meta(r, process);
	else if (json_key_is(c, "libs") && json_peek(c) == TOKEN_ARRAY_START)
	{
		json_enter_array(c);
		while (json_next_element(c))
			read_library(r, &process->libraries);
	}
	else if (json_key_is(c, "threads"))
	{
		r->has_threads = true;
		json_enter_array(c);
		while (json_next_element(c))
			read_thread(r, process);
	}
	else
		json_skip(c);
}

static void
read_child_process(DocumentReader *r)
{
	FirefoxProcess *process = palloc(sizeof(FirefoxProcess));

	check_limit(++r->processes, MAX_PROCESSES_OR_THREADS,
				"number of processes");
	*process = (FirefoxProcess){NO_TIME};
	json_enter_object(r->c);
	while (json_next_key(r->c))
	{
		if (json_key_is(r->c, "processes") &&
			json_peek(r->c) == TOKEN_ARRAY_START)
		{
			json_enter_array(r->c);
			if (json_next_element(r->c))
				json_fail(r->c, "only the main process may have processes");
		}
		else
			read_process_member(r, process);
	}
}

static void
read_main_member(DocumentReader *r)
{
	JsonCursor *c = r->c;

	if (json_accept_null(c))
		return;
	if (json_key_is(c, "processes"))
	{
		json_enter_array(c);
		while (json_next_element(c))
			read_child_process(r);
	}
	else if (json_key_is(c, "shared"))
	{
		json_enter_object(c);
		while (json_next_key(c))
		{
			if (!firefox_take_table(&r->doc->shared, c))
				json_skip(c);
		}
	}
	else
		read_process_member(r, &r->doc->main);
}

FirefoxDocument *
read_firefox_document(Str text)
{
	FirefoxDocument *doc = palloc0(sizeof(FirefoxDocument));
	JsonCursor *c = json_open(text, format_name(FORMAT_FIREFOX), "$");
	DocumentReader r = {doc, c};

	doc->p = profile_create(FORMAT_FIREFOX, DETAIL_TIMELINE);
	doc->main.start = NO_TIME;
	json_enter_object(c);
	while (json_next_key(c))
	{
		/* The former Performance panel saved a raw profile under this key. */
		if (json_key_is(c, "profile") && json_peek(c) == TOKEN_OBJECT_START)
		{
			json_enter_object(c);
			while (json_next_key(c))
				read_main_member(&r);
		}
		else
			read_main_member(&r);
	}
	if (!r.has_threads)
		json_fail(c, "the document has no \"threads\"");
	json_close(c);
	doc->p->meta = profile_object(doc->p, &r.meta);
	return doc;
}
