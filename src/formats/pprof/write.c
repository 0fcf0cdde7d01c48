/*
 * pprof/write.c
 *		Writes pprof's profile.proto, gzipped.
 *
 * Each frame is a line of a location, and each module a mapping; builds.h has
 * the exception.  pprof has no threads or times, so samples that differ in
 * nothing else are summed.
 */
#include "base/decimal.h"
#include "base/gzip.h"
#include "formats/export.h"
#include "formats/pprof/kinds.h"
#include "formats/pprof/locations.h"
#include "formats/pprof/schema.h"
#include "formats/writer.h"
#include "json/object.h"
#include "wire/fields.h"

/* What tells pprof's samples apart.  Hashed as bytes. */
typedef struct SampleKey
{
	uint32 stack;
	StringId trace_id;
	StringId labels;
} SampleKey;

typedef struct PprofWriter
{
	const Profile *p;
	StringInfoData file;
	StringInfoData message; /* a field of the file */
	StringInfoData inner;	/* a field of that message */

	uint32 metric_order[MAX_METRICS];
	PprofBuilds builds;
	PprofLocations locations;

	Dict strings;
	uint32 *string_indexes; /* by StringId; 0 until it is used */
	IdMap label_units;		/* string indexes, of the key and the unit */

	/* Each distinct JSON object, as the label fields of a sample. */
	IdMap label_numbers;
	VECTOR(Str) label_fields;
} PprofWriter;

static void
put_nonzero(StringInfo out, int number, uint64 value)
{
	if (value != 0)
		wire_put_integer(out, number, value);
}

static void
put_bytes(StringInfo out, int number, Str content)
{
	CHECK_FOR_INTERRUPTS();
	check_export_bytes(out->len + content.len);
	wire_put_bytes(out, number, content);
}

/* Moves a finished message into the one that holds it. */
static void
put_message(StringInfo out, int number, StringInfo message)
{
	put_bytes(out, number, str_of_buffer(message));
	resetStringInfo(message);
}

static uint32
text_index(PprofWriter *w, Str text)
{
	return dict_add(&w->strings, text.data, text.len);
}

static uint32
string_index(PprofWriter *w, StringId id)
{
	if (id != NO_STRING && w->string_indexes[id] == 0)
		w->string_indexes[id] = text_index(w, string_at(w->p, id));
	return w->string_indexes[id];
}

static void
put_value_type(PprofWriter *w, int number, uint32 name, uint32 unit)
{
	put_nonzero(&w->message, VALUE_TYPE_NAME, name);
	put_nonzero(&w->message, VALUE_TYPE_UNIT, unit);
	put_message(&w->file, number, &w->message);
}

/* Moves past any JSON value.  One that is not a string gives its JSON. */
static uint32
json_text_index(PprofWriter *w, JsonCursor *c)
{
	return text_index(w, json_peek(c) == TOKEN_STRING ? json_read_string(c)
													  : json_skip(c));
}

static bool
json_to_int64(Str json, int64 *value)
{
	bool exact;

	return decimal_to_int64(json, 0, value, &exact) && exact;
}

static void
put_label(PprofWriter *w, StringInfo out, uint32 key, JsonCursor *c)
{
	put_nonzero(&w->inner, LABEL_KEY, key);
	if (json_peek(c) == TOKEN_NUMBER)
	{
		Str json = json_skip(c);
		uint32 unit = idmap_find(&w->label_units, key);
		int64 number;

		if (json_to_int64(json, &number))
		{
			/*
			 * Go drops a 0 that has no unit.  It shows the key where a unit is
			 * missing, so giving that as the unit changes nothing else.
			 */
			if (number == 0 && unit == NOT_FOUND)
				unit = key;
			wire_put_integer(&w->inner, LABEL_NUMBER, number);
			put_nonzero(&w->inner, LABEL_UNIT, unit == NOT_FOUND ? 0 : unit);
		}
		else
			wire_put_integer(&w->inner, LABEL_STRING, text_index(w, json));
	}
	else
		put_nonzero(&w->inner, LABEL_STRING, json_text_index(w, c));
	put_message(out, SAMPLE_LABEL, &w->inner);
}

/* An array is a label repeated. */
static Str
encode_labels(PprofWriter *w, StringId labels)
{
	JsonCursor *c = json_open_object(string_at(w->p, labels));
	StringInfoData out;

	initStringInfo(&out);
	while (json_next_key(c))
	{
		uint32 key = text_index(w, json_key(c));

		if (json_peek(c) == TOKEN_ARRAY_START)
		{
			json_enter_array(c);
			while (json_next_element(c))
				put_label(w, &out, key, c);
		}
		else
			put_label(w, &out, key, c);
	}
	json_close(c);

	/* There may be as many of these as samples, so keep no slack. */
	Str fields = {memcpy(palloc(out.len), out.data, out.len), out.len};

	pfree(out.data);
	return fields;
}

static Str
label_fields(PprofWriter *w, StringId labels)
{
	uint32 *number = idmap_slot(&w->label_numbers, labels);

	if (*number == NOT_FOUND)
	{
		*number = w->label_fields.count;
		VECTOR_PUSH(w->label_fields) = encode_labels(w, labels);
	}
	return w->label_fields.items[*number];
}

static void
put_sample(PprofWriter *w, const SampleKey *key, const int64 *weights)
{
	for (uint32 n = key->stack; n != ROOT; n = w->locations.callers[n])
		wire_put_varint(&w->inner, pprof_location_id(&w->locations, n));
	put_message(&w->message, SAMPLE_LOCATION, &w->inner);
	for (uint32 m = 0; m < w->p->metrics.count; m++)
		wire_put_varint(&w->inner, weights[w->metric_order[m]]);
	put_message(&w->message, SAMPLE_VALUE, &w->inner);

	if (key->trace_id != NO_STRING)
	{
		wire_put_integer(&w->inner, LABEL_KEY, text_index(w, TRACE_ID_LABEL));
		wire_put_integer(&w->inner, LABEL_STRING,
						 string_index(w, key->trace_id));
		put_message(&w->message, SAMPLE_LABEL, &w->inner);
	}
	if (key->labels != NO_STRING)
		append_str(&w->message, label_fields(w, key->labels));
	put_message(&w->file, PPROF_SAMPLE, &w->message);
}

static bool
stack_has_weight(const Profile *p, uint32 stack)
{
	for (uint32 m = 0; m < p->metrics.count; m++)
	{
		if (p->metrics.items[m].stack_weights[stack] != 0)
			return true;
	}
	return false;
}

static void
put_stacks(PprofWriter *w)
{
	const Profile *p = w->p;
	int64 weights[MAX_METRICS] = {0};
	uint64 frames = 0;

	for (uint32 n = 0; n < p->stacks.nodes.count; n++)
	{
		CHECK_FOR_INTERRUPTS();
		if (stack_has_weight(p, n))
			frames += p->stacks.nodes.items[n].depth;
	}
	check_export_frames(frames);
	for (uint32 n = 0; n < p->stacks.nodes.count; n++)
	{
		if (!stack_has_weight(p, n))
			continue;
		for (uint32 m = 0; m < p->metrics.count; m++)
			weights[m] = p->metrics.items[m].stack_weights[n];
		put_sample(w, &(SampleKey){.stack = n}, weights);
	}
}

static void
put_samples(PprofWriter *w)
{
	const Profile *p = w->p;
	size_t metrics = p->metrics.count;
	int64 *sums = new_array(int64, p->samples.count * metrics); /* by key */
	Dict keys = {0};
	uint64 frames = 0;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		const Sample *sample = &p->samples.items[i];
		SampleKey key = {sample->stack, sample->trace_id, sample->labels};
		uint32 known = keys.keys.count;
		uint32 number = dict_add(&keys, &key, sizeof(key));

		CHECK_FOR_INTERRUPTS();
		if (number == known)
			frames += p->stacks.nodes.items[key.stack].depth;
		for (size_t m = 0; m < metrics; m++)
			sums[number * metrics + m] += p->metrics.items[m].sample_weights[i];
	}
	check_export_frames(frames);
	for (uint32 i = 0; i < keys.keys.count; i++)
		put_sample(w, (const SampleKey *) keys.keys.items[i].data,
				   &sums[i * metrics]);
}

static void
put_builds(PprofWriter *w)
{
	for (uint32 i = 0; i < w->builds.mappings.count; i++)
	{
		const PprofBuild *build = &w->builds.mappings.items[i];

		wire_put_integer(&w->message, ENTRY_ID, i + 1);
		put_nonzero(&w->message, MAPPING_LIMIT, PG_UINT64_MAX);
		put_nonzero(&w->message, MAPPING_FILE, string_index(w, build->module));
		wire_put_integer(&w->message, MAPPING_BUILD_ID,
						 text_index(w, build->id));
		put_message(&w->file, PPROF_MAPPING, &w->message);
	}
}

/* The mappings of named frames follow those of the builds. */
static uint32
mapping_id(PprofWriter *w, Dict *mappings, uint32 frame)
{
	StringId module = frame_at(w->p, frame)->module;
	uint32 known = w->builds.mappings.count + mappings->keys.count;
	uint32 id = w->builds.addresses[frame].mapping_id;

	if (id == 0)
		id = w->builds.mappings.count +
			 dict_add(mappings, &module, sizeof(module)) + 1;
	if (id > known)
	{
		wire_put_integer(&w->message, ENTRY_ID, id);
		put_nonzero(&w->message, MAPPING_FILE, string_index(w, module));

		/* Else pprof would look for the binary, to name the frames anew. */
		wire_put_integer(&w->message, MAPPING_HAS_FUNCTIONS, true);
		put_message(&w->file, PPROF_MAPPING, &w->message);
	}
	return id;
}

static int64
start_line_of(const Profile *p, const Frame *frame)
{
	Str json = frame->attributes == NO_STRING
				   ? NO_STR
				   : json_member(string_at(p, frame->attributes),
								 START_LINE_ATTRIBUTE);
	int64 line;

	return json.len > 0 && json_to_int64(json, &line) ? line : 0;
}

/* A function may begin on another line in each release of a concatenation. */
static uint32
function_id(PprofWriter *w, Dict *functions, const Frame *frame)
{
	int64 start_line = start_line_of(w->p, frame);
	uint64 key[] = {id_pair(frame->name, frame->file), start_line};
	uint32 known = functions->keys.count;
	uint32 id = dict_add(functions, key, sizeof(key)) + 1;

	if (id > known)
	{
		uint32 name = string_index(w, frame->name);

		wire_put_integer(&w->message, ENTRY_ID, id);
		wire_put_integer(&w->message, FUNCTION_NAME, name);

		/*
		 * pprof shortens a name that equals its system name as if it were C++.
		 * That shows its own files' names as before, but would reduce Python's
		 * "<module>" to nothing.
		 */
		if (w->p->format == FORMAT_PPROF)
			wire_put_integer(&w->message, FUNCTION_SYSTEM_NAME, name);
		put_nonzero(&w->message, FUNCTION_FILE, string_index(w, frame->file));
		put_nonzero(&w->message, FUNCTION_START_LINE, start_line);
		put_message(&w->file, PPROF_FUNCTION, &w->message);
	}
	return id;
}

/*
 * Writes the locations that the samples use, with their mappings and functions.
 */
static void
put_locations(PprofWriter *w)
{
	const Profile *p = w->p;
	const TreeNode *nodes = p->stacks.nodes.items;
	const PprofAddress *addresses = w->builds.addresses;
	uint32 *function_ids = new_array(uint32, p->frames.keys.count);
	Dict mappings = {0};
	Dict functions = {0};

	put_builds(w);
	for (uint32 f = 0; f < p->frames.keys.count; f++)
	{
		CHECK_FOR_INTERRUPTS();
		mapping_id(w, &mappings, f);
		if (addresses[f].mapping_id == 0)
			function_ids[f] = function_id(w, &functions, frame_at(p, f));
	}
	for (uint32 i = 0; i < w->locations.leaves.count; i++)
	{
		uint32 leaf = w->locations.leaves.items[i];
		uint32 mapping = mapping_id(w, &mappings, nodes[leaf].frame);

		wire_put_integer(&w->message, ENTRY_ID, i + 1);
		wire_put_integer(&w->message, LOCATION_MAPPING, mapping);
		put_nonzero(&w->message, LOCATION_ADDRESS,
					addresses[nodes[leaf].frame].address);
		for (uint32 n = leaf; n != w->locations.callers[leaf] &&
							  function_ids[nodes[n].frame] != 0;
			 n = nodes[n].parent)
		{
			const Frame *frame = frame_at(p, nodes[n].frame);

			wire_put_integer(&w->inner, LINE_FUNCTION,
							 function_ids[nodes[n].frame]);
			put_nonzero(&w->inner, LINE_NUMBER, frame->line);
			put_nonzero(&w->inner, LINE_COLUMN, frame->column);
			put_message(&w->message, LOCATION_LINE, &w->inner);
		}
		put_message(&w->file, PPROF_LOCATION, &w->message);
	}
}

/*
 * Puts back what the reader made metadata of, where that still applies.
 * Returns whether that includes the period's type.
 */
static bool
put_metadata(PprofWriter *w)
{
	JsonCursor *c = json_open_object(string_at(w->p, w->p->meta));
	uint32 period_type = 0;
	uint32 period_unit = 0;
	int64 period;

	while (json_next_key(c))
	{
		if (json_key_is(c, "period_type"))
			period_type = json_text_index(w, c);
		else if (json_key_is(c, "period_unit"))
			period_unit = json_text_index(w, c);
		else if (json_key_is(c, "period"))
		{
			if (json_to_int64(json_skip(c), &period))
				put_nonzero(&w->file, PPROF_PERIOD, period);
		}
		else if (json_key_is(c, "comments") &&
				 json_peek(c) == TOKEN_ARRAY_START)
		{
			json_enter_array(c);
			while (json_next_element(c))
				wire_put_integer(&w->file, PPROF_COMMENT,
								 json_text_index(w, c));
		}
		else if (json_key_is(c, "label_units") &&
				 json_peek(c) == TOKEN_OBJECT_START)
		{
			json_enter_object(c);
			while (json_next_key(c))
			{
				uint32 key = text_index(w, json_key(c));

				*idmap_slot(&w->label_units, key) = json_text_index(w, c);
			}
		}
		else
			json_skip(c);
	}
	json_close(c);
	if (period_type == 0 && period_unit == 0)
		return false;
	put_value_type(w, PPROF_PERIOD_TYPE, period_type, period_unit);
	return true;
}

void
write_pprof(StringInfo out, const Profile *p)
{
	PprofWriter w = {.p = p, .builds = pprof_find_builds(p)};
	const Metric *metrics = p->metrics.items;
	Str period_type;
	Str period_unit;
	bool has_period_type;

	w.locations = pprof_find_locations(p, &w.builds);
	initStringInfo(&w.file);
	initStringInfo(&w.message);
	initStringInfo(&w.inner);
	w.string_indexes = new_array(uint32, p->strings.keys.count + 1);
	text_index(&w, STR(""));

	pprof_recognize_kind(p, w.metric_order, &period_type, &period_unit);
	for (uint32 i = 0; i < p->metrics.count; i++)
	{
		uint32 m = w.metric_order[i];
		uint32 name = string_index(&w, metrics[m].name);

		put_value_type(&w, PPROF_SAMPLE_TYPE, name,
					   string_index(&w, metrics[m].unit));
	}
	wire_put_integer(&w.file, PPROF_DEFAULT_SAMPLE_TYPE,
					 string_index(&w, metrics[p->default_metric].name));
	if (p->extent.start != NO_TIME)
		put_nonzero(&w.file, PPROF_TIME_NANOS, p->extent.start);
	put_nonzero(&w.file, PPROF_DURATION_NANOS, p->extent.duration);

	/* Another format's metadata may mean something else by the same keys. */
	has_period_type = p->format == FORMAT_PPROF && put_metadata(&w);

	/* A single file that had no period type must still match its original. */
	if (!has_period_type && period_type.len > 0 &&
		(p->detail == DETAIL_STACKS || p->extent.profiles > 1))
	{
		uint32 name = text_index(&w, period_type);

		put_value_type(&w, PPROF_PERIOD_TYPE, name,
					   text_index(&w, period_unit));
	}
	if (p->detail == DETAIL_STACKS)
		put_stacks(&w);
	else
		put_samples(&w);
	put_locations(&w);
	for (uint32 i = 0; i < w.strings.keys.count; i++)
		put_bytes(&w.file, PPROF_STRING, w.strings.keys.items[i]);
	append_gzipped(out, str_of_buffer(&w.file));
}
