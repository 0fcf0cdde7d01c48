/*
 * otlp/dictionary.c
 *		Finds and looks up the entries of an OTLP file's dictionary.
 */
#include "formats/otlp/dictionary.h"

#include "base/utf8.h"

static const char *const entry_names[] = {
	[OTLP_MAPPINGS] = "mapping",   [OTLP_LOCATIONS] = "location",
	[OTLP_FUNCTIONS] = "function", [OTLP_LINKS] = "link",
	[OTLP_STRINGS] = "string",	   [OTLP_ATTRIBUTES] = "attribute",
	[OTLP_STACKS] = "stack",
};

void
otlp_older_layout(Span place, const char *sign)
{
	ereport(
		ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		errmsg("invalid otlp input at byte %u: %s", span_offset(place), sign),
		errdetail("The file is damaged, or has a layout older than that of "
				  "OTLP 1.10."),
		errhint("Update the profiler or collector that wrote it."));
}

static void
find_entries(OtlpDictionary *d, Span message)
{
	ProtobufField field;

	while (protobuf_next(&message, &field))
	{
		Span entry;

		if (field.number >= lengthof(d->tables))
			continue;
		entry = protobuf_bytes(&field);
		check_limit(d->tables[field.number].count + 1, MAX_ITEMS,
					"number of entries in a table of the dictionary");
		VECTOR_PUSH(d->tables[field.number]) =
			(OtlpEntry){span_offset(entry), span_left(entry)};
	}
}

void
otlp_open_dictionary(OtlpDictionary *d, const BinaryFile *file)
{
	Span message = span_of(file);
	bool has_dictionary = false;
	ProtobufField field;

	*d = (OtlpDictionary){file};
	initStringInfo(&d->text);
	while (protobuf_next(&message, &field))
	{
		if (field.number == OTLP_STRINGS_OF_1_6)
			otlp_older_layout(field.place, "strings lie outside a dictionary");
	}
	message = span_of(file);
	while (protobuf_next(&message, &field))
	{
		if (field.number != OTLP_DICTIONARY)
			continue;

		/* The indexes of a second file would lead into the first one's. */
		if (has_dictionary)
			span_fail(field.place,
					  "there is a second dictionary, as when files "
					  "are joined with cat; read each by itself");
		has_dictionary = true;
		find_entries(d, protobuf_bytes(&field));
	}
}

void
otlp_count_use(OtlpDictionary *d, size_t bytes)
{
	d->bytes_used += bytes;
	check_limit(d->bytes_used, MAX_UNPACKED_BYTES,
				"size in bytes of all that the profiles refer to");
}

Span
otlp_entry(OtlpDictionary *d, OtlpTable table, uint64 index, Span place)
{
	Span entry = span_of(d->file);

	CHECK_FOR_INTERRUPTS();
	if (index < d->tables[table].count)
	{
		entry.at += d->tables[table].items[index].offset;
		entry.end = entry.at + d->tables[table].items[index].len;
		otlp_count_use(d, span_left(entry));
	}
	else if (index == 0)
		entry.end = entry.at; /* means none, even if the table is left out */
	else
	{
		char *cause = psprintf("%s %lld is not among the %u of the dictionary",
							   entry_names[table], (long long) index,
							   d->tables[table].count);

		/* Until 1.9, a sample had its values and attributes in their places. */
		if (table == OTLP_ATTRIBUTES || table == OTLP_LINKS)
			otlp_older_layout(place, cause);
		span_fail(place, "%s", cause);
	}
	return entry;
}

Str
otlp_text(OtlpDictionary *d, Span bytes)
{
	resetStringInfo(&d->text);
	if (append_repaired_utf8(&d->text, span_as_str(bytes)))
		d->repaired_strings++;
	return str_of_buffer(&d->text);
}

Str
otlp_hex(OtlpDictionary *d, Span bytes)
{
	resetStringInfo(&d->text);
	for (; bytes.at < bytes.end; bytes.at++)
	{
		CHECK_FOR_INTERRUPTS();
		appendStringInfo(&d->text, "%02x", *bytes.at);
	}
	return str_of_buffer(&d->text);
}

Str
otlp_string(OtlpDictionary *d, uint64 index, Span place)
{
	return otlp_text(d, otlp_entry(d, OTLP_STRINGS, index, place));
}
