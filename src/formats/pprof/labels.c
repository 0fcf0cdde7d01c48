/*
 * pprof/labels.c
 *		The labels of pprof's samples.
 *
 * Most samples repeat another's labels, so each distinct list is made into
 * JSON once.
 */
#include "formats/pprof/labels.h"

#include "json/writer.h"

/* Hashed as bytes, so it has no padding. */
typedef struct Label
{
	StringId key;
	StringId string;
	int64 number;
	StringId unit;
	uint32 is_number;
} Label;

void
pprof_begin_labels(PprofLabels *labels, PprofStrings *strings)
{
	*labels = (PprofLabels){.strings = strings};
	initStringInfo(&labels->buffer);
}

void
pprof_read_label(PprofLabels *labels, const ProtobufField *field,
				 Sample *sample)
{
	FlatMessage flat = protobuf_flat_message(field, LABEL_UNIT);
	Label label = {
		.key = pprof_string_field(labels->strings, &flat, LABEL_KEY),
		.string = pprof_string_field(labels->strings, &flat, LABEL_STRING),
		.number = (int64) flat.fields[LABEL_NUMBER],
		.unit = pprof_string_field(labels->strings, &flat, LABEL_UNIT),
	};
	char digits[32];

	label.is_number =
		label.string == NO_STRING &&
		(flat.is_present[LABEL_NUMBER] || label.unit != NO_STRING);
	if (sample->trace_id != NO_STRING ||
		!str_equal(string_at(labels->strings->p, label.key), TRACE_ID_LABEL))
	{
		check_limit(labels->pending.count + 1, MAX_ITEMS, "number of labels");
		VECTOR_PUSH(labels->pending) = label;
	}
	else if (label.is_number)
	{
		snprintf(digits, sizeof(digits), "%lld", (long long) label.number);
		sample->trace_id = profile_name(labels->strings->p, str_of(digits));
	}
	else
		sample->trace_id =
			pprof_name_field(labels->strings, &flat, LABEL_STRING);
}

static int
compare_labels(uint32 a, uint32 b, const void *arg)
{
	const Label *items = arg;

	return COMPARE(id_pair(items[a].key, a), id_pair(items[b].key, b));
}

/* Like Go's pprof, this takes a key's first unit for that of all its values. */
static void
append_label_value(PprofLabels *labels, const Label *label)
{
	if (!label->is_number)
	{
		json_write_string(&labels->buffer,
						  string_at(labels->strings->p, label->string));
		return;
	}
	json_write_integer(&labels->buffer, label->number);
	if (label->unit != NO_STRING &&
		idmap_find(&labels->keys_with_units, label->key) == NOT_FOUND)
	{
		*idmap_slot(&labels->keys_with_units, label->key) = label->unit;
		json_object_add_string(&labels->units,
							   pprof_for_json(labels->strings, label->key),
							   pprof_for_json(labels->strings, label->unit));
	}
}

/* The values of a key that is repeated make an array. */
static StringId
labels_as_json(PprofLabels *labels)
{
	const Label *items = labels->pending.items;
	uint32 *order = sorted_ids(labels->pending.count, compare_labels, items);
	JsonObject object = {0};
	StringId id;

	/* Count first, so that too much is refused before any is copied. */
	for (uint32 i = 0; i < labels->pending.count; i++)
		pprof_for_json(labels->strings, items[i].string);
	for (uint32 first = 0, end = 0; first < labels->pending.count; first = end)
	{
		StringId key = items[order[first]].key;
		Str values;

		resetStringInfo(&labels->buffer);
		json_begin_array(&labels->buffer);
		for (; end < labels->pending.count && items[order[end]].key == key;
			 end++)
			append_label_value(labels, &items[order[end]]);
		json_end_array(&labels->buffer);
		values = str_of_buffer(&labels->buffer);
		if (end == first + 1)
			values = (Str){values.data + 1, values.len - 2};
		json_object_add(&object, pprof_for_json(labels->strings, key), values);
	}
	id = profile_object(labels->strings->p, &object);
	pfree(object.text.data);
	pfree(order);
	return id;
}

StringId
pprof_finish_labels(PprofLabels *labels)
{
	uint32 list;

	if (labels->pending.count == 0)
		return NO_STRING;
	list = dict_add(&labels->lists, labels->pending.items,
					labels->pending.count * sizeof(Label));
	if (list == labels->objects.count)
		VECTOR_PUSH(labels->objects) = labels_as_json(labels);
	labels->pending.count = 0;
	return labels->objects.items[list];
}
