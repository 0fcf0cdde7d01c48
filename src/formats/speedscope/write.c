/*
 * speedscope/write.c
 *		Writes speedscope's own file format.
 *
 * Each thread becomes a sampled profile, in the order of time.  A profile
 * without samples becomes a single one, with a sample for each stack.
 */
#include "formats/writer.h"

#include "formats/export.h"
#include "json/writer.h"
#include "model/timeline.h"

/* A sample or a stack, with its weight. */
typedef struct Item
{
	uint32 thread;
	uint32 stack;
	int64 weight;
} Item;

typedef struct SpeedscopeWriter
{
	StringInfo out;
	const Profile *profile;
	const Metric *metric;
	VECTOR(Item) items; /* by thread; none weighs nothing */
	Dict frames;		/* with only the fields that are written */
	uint32 *indexes;	/* of the profile's frames among those, plus 1 */
	uint32 *path;
} SpeedscopeWriter;

static void
add_item(SpeedscopeWriter *w, Item item)
{
	CHECK_FOR_INTERRUPTS();
	if (item.weight < 0)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("cannot export metric \"%s\" to speedscope",
					   str_for_message(string_at(w->profile, w->metric->name))),
				errdetail("It has negative weights, which speedscope refuses."),
				errhint("Use profile_to_pprof() or profile_to_folded()."));
	if (item.weight > 0)
		VECTOR_PUSH(w->items) = item;
}

static void
gather_items(SpeedscopeWriter *w)
{
	const Profile *p = w->profile;
	uint64 frames = 0;

	if (p->samples.count > 0)
	{
		uint32 *order = timeline_order(p, NULL);

		for (uint32 i = 0; i < p->samples.count; i++)
		{
			const Sample *sample = &p->samples.items[order[i]];

			add_item(w, (Item){sample->thread, sample->stack,
							   w->metric->sample_weights[order[i]]});
		}
		pfree(order);
	}
	else
	{
		for (uint32 n = 0; n < p->stacks.nodes.count; n++)
			add_item(w, (Item){NO_THREAD, n, w->metric->stack_weights[n]});
	}
	for (uint32 i = 0; i < w->items.count; i++)
		frames += p->stacks.nodes.items[w->items.items[i].stack].depth;
	check_export_frames(frames);
}

/* speedscope tells frames apart by index, so look-alikes share one. */
static uint32
frame_index(SpeedscopeWriter *w, uint32 number)
{
	if (w->indexes[number] == 0)
	{
		const Frame *frame = frame_at(w->profile, number);
		Frame written = {.name = frame->name,
						 .file = frame->file,
						 .module = frame->module,
						 .line = frame->line,
						 .column = frame->column};

		w->indexes[number] = dict_add(&w->frames, &written, sizeof(Frame)) + 1;
	}
	return w->indexes[number] - 1;
}

static void
write_string_member(SpeedscopeWriter *w, Str key, StringId value)
{
	json_write_string_member(w->out, key, string_at(w->profile, value));
}

static const char *
unit_of(const SpeedscopeWriter *w)
{
	static const char *const units[] = {"nanoseconds", "microseconds",
										"milliseconds", "seconds", "bytes"};

	for (size_t i = 0; i < lengthof(units); i++)
	{
		if (str_equal(string_at(w->profile, w->metric->unit), str_of(units[i])))
			return units[i];
	}
	return "none";
}

/* Writes the thread whose items begin at first, and returns where they end. */
static uint32
write_thread(SpeedscopeWriter *w, uint32 first)
{
	StringInfo out = w->out;
	const Item *items = w->items.items;
	uint32 number = first < w->items.count ? items[first].thread : NO_THREAD;
	StringId name = thread_title(w->profile, number);
	uint32 end = first;
	int64 total = 0;

	while (end < w->items.count && items[end].thread == number)
		total += items[end++].weight;

	json_begin_object(out);
	json_write_string_member(out, STR("type"), STR("sampled"));
	write_string_member(w, STR("name"),
						name != NO_STRING ? name : w->metric->name);
	json_write_string_member(out, STR("unit"), str_of(unit_of(w)));
	json_write_integer_member(out, STR("startValue"), 0);
	json_write_integer_member(out, STR("endValue"), total);
	json_begin_array_member(out, STR("samples"));
	for (uint32 i = first; i < end; i++)
	{
		uint32 depth = tree_path(&w->profile->stacks, items[i].stack, w->path);

		json_begin_array(out);
		for (uint32 d = 0; d < depth; d++)
			json_write_integer(out, frame_index(w, w->path[d]));
		json_end_array(out);
		check_export_bytes(out->len);
	}
	json_end_array(out);
	json_begin_array_member(out, STR("weights"));
	for (uint32 i = first; i < end; i++)
	{
		json_write_integer(out, items[i].weight);
		check_export_bytes(out->len);
	}
	json_end_array(out);
	json_end_object(out);
	return end;
}

/* The format has no key for a module, but allows further ones. */
static void
write_frames(SpeedscopeWriter *w)
{
	for (uint32 i = 0; i < w->frames.keys.count; i++)
	{
		const Frame *frame = (const Frame *) w->frames.keys.items[i].data;

		json_begin_object(w->out);
		write_string_member(w, STR("name"), frame->name);
		write_string_member(w, STR("file"), frame->file);
		write_string_member(w, STR("module"), frame->module);
		if (frame->line > 0)
			json_write_integer_member(w->out, STR("line"), frame->line);
		if (frame->column > 0)
			json_write_integer_member(w->out, STR("col"), frame->column);
		json_end_object(w->out);
		check_export_bytes(w->out->len);
	}
}

void
write_speedscope(StringInfo out, const Profile *p, uint32 metric)
{
	SpeedscopeWriter w = {.out = out,
						  .profile = p,
						  .metric = &p->metrics.items[metric],
						  .indexes = new_array(uint32, p->frames.keys.count),
						  .path = new_array(uint32, MAX_STACK_DEPTH)};
	uint32 next = 0;

	gather_items(&w);
	json_begin_object(out);
	json_write_string_member(
		out, STR("$schema"),
		STR("https://www.speedscope.app/file-format-schema.json"));
	write_string_member(&w, STR("name"), w.metric->name);

	/* speedscope needs a profile, even if it is empty. */
	json_begin_array_member(out, STR("profiles"));
	do
		next = write_thread(&w, next);
	while (next < w.items.count);
	json_end_array(out);

	json_begin_object_member(out, STR("shared"));
	json_begin_array_member(out, STR("frames"));
	write_frames(&w);
	json_end_array(out);
	json_end_object(out);
	json_end_object(out);
	check_export_bytes(out->len);
}
