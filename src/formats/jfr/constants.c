/*
 * jfr/constants.c
 *		Makes the stack, thread and labels of a sample out of a JFR event.
 */
#include "formats/jfr/constants.h"

#include "base/java_class.h"
#include "formats/fields.h"
#include "json/object.h"

/*
 * The fields with which Grafana's and Datadog's builds of async-profiler tie an
 * event to a span, or to labels that are sent beside the file.  0 is none.
 */
static const char *const id_fields[] = {"contextId", "spanId", "spanName",
										"localRootSpanId"};

#define SPAN_ID 1 /* its place among those */

/* In a mask of id_fields, the bit for both halves of a trace id. */
#define HAS_TRACE_ID (1 << lengthof(id_fields))

/* Hashed as bytes, so it has no padding. */
typedef struct EventLabels
{
	int64 ids[lengthof(id_fields)];
	uint64 others; /* a StringId */
} EventLabels;

/*
 * Converts a value to a stack, frame, thread or labels, and returns its number.
 */
typedef uint32 (*Converter)(JfrConstants *c, JfrValue value);

/* What a Converter has made of each constant, by its offset in the file. */
typedef struct Conversions
{
	Converter convert;
	IdMap results;
} Conversions;

struct JfrConstants
{
	Profile *p;
	JsonObject labels;
	StringInfoData name;
	VECTOR(uint32) frames; /* of the stack being read */

	/* The rest is in the chunk's memory context. */
	MemoryContext context;
	JfrChunk *chunk;
	Conversions stacks;
	Conversions methods;
	Conversions threads;
	Conversions label_values;

	uint8 *id_masks; /* by type, a bit for each of id_fields that it has */
	Dict label_sets;
	IdMap label_objects; /* by the number in label_sets */
};

static uint32
convert_once(JfrConstants *c, Conversions *known, JfrValue value)
{
	uint32 offset = value.type ? span_offset(value.in) : 0;
	uint32 result = idmap_find(&known->results, offset);

	if (result == NOT_FOUND)
	{
		MemoryContext outer;

		result = known->convert(c, value);
		outer = MemoryContextSwitchTo(c->context);
		*idmap_slot(&known->results, offset) = result;
		MemoryContextSwitchTo(outer);
	}
	return result;
}

/* Gives a frame without a line. */
static uint32
convert_method(JfrConstants *c, JfrValue method)
{
	JfrValue class = jfr_member(c->chunk, method, STR("type"));
	Frame frame = {0};

	/*
	 * async-profiler writes native code as a method of its library, with a
	 * return type that no Java method has.
	 */
	if (str_ends_with(jfr_text_member(c->chunk, method, STR("descriptor")),
					  STR(")L;")))
	{
		frame.module =
			profile_name(c->p, jfr_text_member(c->chunk, class, STR("name")));
		frame.name =
			profile_name(c->p, jfr_text_member(c->chunk, method, STR("name")));
		return profile_frame(c->p, frame);
	}
	set_java_class_name(&c->name,
						jfr_text_member(c->chunk, class, STR("name")));
	frame.module = profile_name(c->p, java_package_of(c->name.data));
	if (c->name.len > 0)
		appendStringInfoChar(&c->name, '.');
	append_str(&c->name, jfr_text_member(c->chunk, method, STR("name")));
	frame.name = profile_name(c->p, str_of_buffer(&c->name));
	return profile_frame(c->p, frame);
}

static uint32
convert_stack(JfrConstants *c, JfrValue trace)
{
	JfrArray array = jfr_array(c->chunk, trace, STR("frames"));
	uint32 stack = ROOT;
	JfrValue element;

	check_limit(array.left, MAX_STACK_DEPTH, "stack depth");
	while (jfr_next_element(c->chunk, &array, &element))
	{
		uint32 method = convert_once(
			c, &c->methods, jfr_member(c->chunk, element, STR("method")));
		Frame frame = *frame_at(c->p, method);
		int64 line = jfr_integer_member(c->chunk, element, STR("lineNumber"));

		frame.line = position_or_unknown(line);
		VECTOR_PUSH(c->frames) = profile_frame(c->p, frame);
	}
	while (c->frames.count > 0)
		stack = profile_call(c->p, stack, c->frames.items[--c->frames.count]);
	return stack;
}

static uint32
convert_thread(JfrConstants *c, JfrValue value)
{
	int64 os_id = jfr_integer_member(c->chunk, value, STR("osThreadId"));
	Thread *thread;
	uint32 number;

	if (value.type == NULL)
		return NO_THREAD;

	/* A virtual thread has only Java's id, which Java too writes after "#". */
	resetStringInfo(&c->name);
	if (os_id > 0)
		appendStringInfo(&c->name, "%lld", (long long) os_id);
	else
		appendStringInfo(&c->name, "#%lld",
						 (long long) jfr_integer_member(c->chunk, value,
														STR("javaThreadId")));
	number = profile_thread(c->p, profile_name(c->p, str_of_buffer(&c->name)),
							NO_STRING);

	thread = &c->p->threads.items[number];
	if (thread->name == NO_STRING)
		thread->name = profile_name(
			c->p, jfr_text_member(c->chunk, value, STR("javaName")));
	if (thread->name == NO_STRING)
		thread->name =
			profile_name(c->p, jfr_text_member(c->chunk, value, STR("osName")));
	return number;
}

/* The value is a class, or a thread's state. */
static uint32
convert_label(JfrConstants *c, JfrValue value)
{
	if (value.type == NULL)
		return NO_STRING;
	if (str_equal(value.type->name, STR("java.lang.Class")))
	{
		set_java_class_name(&c->name,
							jfr_text_member(c->chunk, value, STR("name")));
		json_object_add_string(&c->labels, STR("class"),
							   str_of_buffer(&c->name));
	}
	else
		json_object_add_string(&c->labels, STR("state"),
							   jfr_text(c->chunk, value));
	return profile_object(c->p, &c->labels);
}

uint32
jfr_stack(JfrConstants *c, JfrValue event)
{
	return convert_once(c, &c->stacks,
						jfr_member(c->chunk, event, STR("stackTrace")));
}

uint32
jfr_thread(JfrConstants *c, JfrValue event)
{
	JfrValue thread = jfr_member(c->chunk, event, STR("sampledThread"));

	if (thread.type == NULL)
		thread = jfr_member(c->chunk, event, STR("eventThread"));
	return convert_once(c, &c->threads, thread);
}

static StringId
convert_label_set(JfrConstants *c, const EventLabels *set)
{
	json_object_add_others(&c->labels, string_at(c->p, set->others), NO_STR);
	for (int i = 0; i < lengthof(id_fields); i++)
	{
		if (set->ids[i] != 0)
			json_object_add_integer(&c->labels, str_of(id_fields[i]),
									set->ids[i]);
	}
	if (set->ids[SPAN_ID] != 0)
	{
		resetStringInfo(&c->name);
		appendStringInfo(&c->name, "%016llx",
						 (unsigned long long) set->ids[SPAN_ID]);
		json_object_add_string(&c->labels, STR("span_id"),
							   str_of_buffer(&c->name));
	}
	return profile_object(c->p, &c->labels);
}

StringId
jfr_labels(JfrConstants *c, JfrValue event, const char *field)
{
	uint8 id_mask = c->id_masks[event.type - c->chunk->types.items];
	EventLabels set = {.others = NO_STRING};
	MemoryContext outer;
	StringId *labels;

	if (field)
		set.others = convert_once(c, &c->label_values,
								  jfr_member(c->chunk, event, str_of(field)));
	if (id_mask == 0)
		return set.others;
	for (int i = 0; i < lengthof(id_fields); i++)
	{
		if (id_mask & 1 << i)
			set.ids[i] =
				jfr_integer_member(c->chunk, event, str_of(id_fields[i]));
	}
	outer = MemoryContextSwitchTo(c->context);
	labels = idmap_slot(&c->label_objects,
						dict_add(&c->label_sets, &set, sizeof(set)));
	MemoryContextSwitchTo(outer);
	if (*labels == NOT_FOUND)
		*labels = convert_label_set(c, &set);
	return *labels;
}

StringId
jfr_trace_id(JfrConstants *c, JfrValue event)
{
	unsigned long long high;
	unsigned long long low;

	if (!(c->id_masks[event.type - c->chunk->types.items] & HAS_TRACE_ID))
		return NO_STRING;
	high = jfr_integer_member(c->chunk, event, STR("traceIdHi"));
	low = jfr_integer_member(c->chunk, event, STR("traceIdLo"));
	if (high == 0 && low == 0)
		return NO_STRING;
	resetStringInfo(&c->name);
	appendStringInfo(&c->name, "%016llx%016llx", high, low);
	return profile_name(c->p, str_of_buffer(&c->name));
}

static bool
has_integer(const JfrType *type, Str name)
{
	const JfrField *field = jfr_scalar_field(type, name);

	return field &&
		   (field->type->kind == JFR_LONG || field->type->kind == JFR_INT);
}

static uint8
find_id_fields(const JfrType *type)
{
	uint8 mask = 0;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < lengthof(id_fields); i++)
	{
		if (has_integer(type, str_of(id_fields[i])))
			mask |= 1 << i;
	}
	if (has_integer(type, STR("traceIdHi")) &&
		has_integer(type, STR("traceIdLo")))
		mask |= HAS_TRACE_ID;
	return mask;
}

JfrConstants *
jfr_constants(Profile *p, MemoryContext chunk_context)
{
	JfrConstants *c = palloc(sizeof(JfrConstants));

	*c = (JfrConstants){.p = p, .context = chunk_context};
	initStringInfo(&c->name);
	return c;
}

void
jfr_enter_chunk(JfrConstants *c, JfrChunk *chunk)
{
	c->chunk = chunk;
	c->stacks = (Conversions){convert_stack};
	c->methods = (Conversions){convert_method};
	c->threads = (Conversions){convert_thread};
	c->label_values = (Conversions){convert_label};
	c->label_sets = (Dict){0};
	c->label_objects = (IdMap){0};
	c->id_masks = MemoryContextAllocZero(c->context, chunk->types.count);
	for (uint32 i = 0; i < chunk->types.count; i++)
		c->id_masks[i] = find_id_fields(&chunk->types.items[i]);
}
