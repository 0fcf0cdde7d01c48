/*
 * otlp/samples.c
 *		Samples, with their threads, labels and links to traces.
 */
#include "formats/otlp/samples.h"

#define THREAD_ID STR("thread.id")
#define THREAD_NAME STR("thread.name")

void
otlp_begin_samples(OtlpSamples *s, uint32 metric)
{
	s->metric = metric;
	s->position = 0;
}

static void
read_link(OtlpSamples *s, Span message, Sample *sample)
{
	OtlpDictionary *d = s->stacks.d;
	ProtobufField field;

	while (protobuf_next(&message, &field))
	{
		if (field.number > OTLP_LINK_SPAN_ID ||
			!otlp_is_id(protobuf_bytes(&field)))
			continue;
		if (field.number == OTLP_LINK_TRACE_ID)
			sample->trace_id =
				profile_name(s->stacks.p, otlp_hex(d, field.content));
		else
			json_object_add_string(&s->labels, STR("span_id"),
								   otlp_hex(d, field.content));
	}
}

/* Takes an attribute for a name or id, if it is a string or a number. */
static bool
take_name(OtlpSamples *s, const OtlpAttribute *attribute, Str key,
		  StringId *name)
{
	Str text;

	if (!str_equal(str_of_buffer(&attribute->key), key))
		return false;
	text = json_text(str_of_buffer(&attribute->value));
	if (text.data == NULL)
		return false;
	*name = profile_name(s->stacks.p, text);
	str_free(text);
	return true;
}

static void
add_label(OtlpSamples *s, const OtlpAttribute *attribute)
{
	Str key = str_of_buffer(&attribute->key);
	uint32 known = s->keys_with_units.keys.count;

	otlp_add_attribute(attribute, &s->labels);
	if (key.len > 0 && attribute->unit.len > 0 &&
		dict_add(&s->keys_with_units, key.data, key.len) == known)
		json_object_add_string(&s->label_units, key,
							   str_of_buffer(&attribute->unit));
}

static Sample
read_context(OtlpSamples *s, Span place)
{
	OtlpDictionary *d = s->stacks.d;
	Profile *p = s->stacks.p;
	OtlpAttribute *attribute = &s->stacks.attribute;
	Sample sample = {0};
	Thread thread = {0};

	for (uint32 i = 0; i + 1 < s->context.count; i++)
	{
		otlp_read_attribute(d, s->context.items[i], place, attribute);
		if (!take_name(s, attribute, THREAD_ID, &thread.id) &&
			!take_name(s, attribute, THREAD_NAME, &thread.name) &&
			!take_name(s, attribute, STR("trace_id"), &sample.trace_id))
			add_label(s, attribute);
	}
	read_link(s, otlp_entry(d, OTLP_LINKS, VECTOR_LAST(s->context), place),
			  &sample);
	sample.labels = profile_object(p, &s->labels);

	/* As for perf, a thread that is renamed goes on as another. */
	if (thread.id == NO_STRING)
		thread.id = thread.name;
	if (thread.id == NO_STRING)
		return sample;
	sample.thread = profile_thread(p, thread.id, NO_STRING);
	if (p->threads.items[sample.thread].name != NO_STRING &&
		thread.name != NO_STRING &&
		p->threads.items[sample.thread].name != thread.name)
		sample.thread = profile_thread(p, thread.id, thread.name);
	if (thread.name != NO_STRING)
		p->threads.items[sample.thread].name = thread.name;
	return sample;
}

static Sample
sample_in_context(OtlpSamples *s, Span place)
{
	uint32 number = dict_add(&s->contexts, s->context.items,
							 s->context.count * sizeof(uint64));

	if (number == s->templates.count)
	{
		Sample sample = read_context(s, place);

		VECTOR_PUSH(s->templates) = sample;
	}
	return s->templates.items[number];
}

static void
read_attribute_indexes(OtlpSamples *s, ProtobufField *field)
{
	uint64 index;

	while (protobuf_next_integer(field, &index))
	{
		/* Keys are unique, so these are the values of an older sample. */
		if (index != 0 && s->context.count > 0 &&
			VECTOR_LAST(s->context) == index)
			otlp_older_layout(field->place, "a sample has an attribute twice");
		check_limit(s->context.count + 1, MAX_ITEMS, "number of labels");
		VECTOR_PUSH(s->context) = index;
	}
}

static void
read_values(OtlpSamples *s, ProtobufField *field)
{
	uint32 links = s->stacks.d->tables[OTLP_LINKS].count;
	uint64 value;

	if (field->wire_type == WIRE_VARINT && field->integer < Max(links, 1))
		s->evidence->has_value_like_link = true;
	else
		s->evidence->is_current = true;
	while (protobuf_next_integer(field, &value))
	{
		check_limit(s->values.count + 1, MAX_ITEMS, "number of samples");
		VECTOR_PUSH(s->values) = (int64) value;
	}
}

static void
read_times(OtlpSamples *s, ProtobufField *field)
{
	uint64 time;

	while (protobuf_next_fixed64(field, &time))
	{
		if (time > MAX_TIME)
			span_fail(field->place, "a timestamp is after the year 2116");
		check_limit(s->times.count + 1, MAX_ITEMS, "number of samples");
		VECTOR_PUSH(s->times) = (int64) time;
	}
}

/* The Profiles made of one pprof profile have the same samples in one order. */
static void
add_sample(OtlpSamples *s, Sample sample, int64 weight)
{
	Profile *p = s->stacks.p;
	uint32 number = s->position++;

	CHECK_FOR_INTERRUPTS();
	if (number >= p->samples.count ||
		memcmp(&sample, &p->samples.items[number], sizeof(Sample)) != 0)
		number = profile_add_sample(p, sample);
	profile_weigh_sample(p, number, s->metric, weight);
}

void
otlp_read_sample(OtlpSamples *s, const ProtobufField *outer)
{
	Span message = protobuf_bytes(outer);
	uint64 stack = 0;
	uint64 link = 0;
	ProtobufField field;
	Sample sample;

	s->context.count = s->values.count = s->times.count = 0;
	while (protobuf_next(&message, &field))
	{
		if (field.number == OTLP_SAMPLE_STACK)
			stack = protobuf_integer(&field);
		else if (field.number == OTLP_SAMPLE_ATTRIBUTES)
			read_attribute_indexes(s, &field);
		else if (field.number == OTLP_SAMPLE_VALUES)
			read_values(s, &field);
		else if (field.number == OTLP_SAMPLE_TIMESTAMPS)
			read_times(s, &field);
		else if (field.number == OTLP_SAMPLE_LINK &&
				 field.wire_type == WIRE_BYTES)
			otlp_older_layout(field.place, "a sample's link is a list");
		else if (field.number == OTLP_SAMPLE_LINK)
			link = protobuf_integer(&field);
	}
	if (s->values.count == 0 && s->times.count == 0)
		otlp_older_layout(outer->place,
						  "a sample has neither values nor timestamps");
	if (s->values.count > 0 && s->times.count > 0 &&
		s->values.count != s->times.count)
		otlp_older_layout(outer->place,
						  "a sample does not have a value for each timestamp");
	s->evidence->is_current |= link != 0;

	VECTOR_PUSH(s->context) = link;
	sample = sample_in_context(s, outer->place);
	sample.stack = otlp_stack(&s->stacks, stack, outer->place);
	for (uint32 i = 0; i < Max(s->values.count, s->times.count); i++)
	{
		/* A time of zero is protobuf's way to leave one out. */
		sample.offset = s->times.count > 0 && s->times.items[i] != 0
							? s->times.items[i]
							: NO_TIME;
		add_sample(s, sample, s->values.count > 0 ? s->values.items[i] : 1);
	}
}
