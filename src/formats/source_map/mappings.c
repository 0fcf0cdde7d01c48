/*
 * source_map/mappings.c
 *		Decodes the "mappings" of a source map.
 *
 * Semicolons separate the bundle's lines, and commas the segments of a line.  A
 * segment is a few numbers in base64 VLQ, each the difference from the same
 * field of the previous segment.
 */
#include "formats/source_map/mappings.h"

#define VLQ_DIGIT_BITS 5
#define VLQ_CONTINUES (1 << VLQ_DIGIT_BITS)

typedef enum SegmentField
{
	GENERATED_COLUMN,
	SOURCE_INDEX,
	ORIGINAL_LINE,
	ORIGINAL_COLUMN,
	NAME_INDEX,
	SEGMENT_FIELDS
} SegmentField;

static const char *const field_names[SEGMENT_FIELDS] = {
	"generated column", "source index", "original line", "original column",
	"name index"};

typedef struct Decoder
{
	Str text;
	const char *path;
	size_t at;
	size_t segment; /* where the current one begins */
	int64 fields[SEGMENT_FIELDS];
	int64 bounds[SEGMENT_FIELDS];
} Decoder;

static void __attribute__((noreturn, cold))
refuse_segment(const Decoder *d, const char *cause)
{
	input_error(ERRCODE_INVALID_TEXT_REPRESENTATION, SOURCE_MAP_FORMAT,
				psprintf("%s, character %zu", d->path, d->segment + 1), "%s",
				cause);
}

static inline bool
segment_ends(const Decoder *d)
{
	return d->at == d->text.len || d->text.data[d->at] == ',' ||
		   d->text.data[d->at] == ';';
}

static inline int
read_digit(Decoder *d)
{
	char c;

	if (segment_ends(d))
		refuse_segment(d, "the segment ends within a number");
	c = d->text.data[d->at++];
	if (c >= 'A' && c <= 'Z')
		return c - 'A';
	if (c >= 'a' && c <= 'z')
		return c - 'a' + 26;
	if (c >= '0' && c <= '9')
		return c - '0' + 52;
	if (c != '+' && c != '/')
		refuse_segment(d, psprintf("\"%s\" is not a base64 digit",
								   str_for_message((Str){&c, 1})));
	return c == '+' ? 62 : 63;
}

/* The lowest digit comes first, and its lowest bit is the sign. */
static int64
read_vlq(Decoder *d)
{
	uint64 code = 0;
	int digit = VLQ_CONTINUES;

	for (int shift = 0; digit & VLQ_CONTINUES;
		 shift = Min(shift + VLQ_DIGIT_BITS, 32))
	{
		digit = read_digit(d);
		code |= (uint64) (digit & ~VLQ_CONTINUES) << shift;
		if (code > PG_UINT32_MAX)
			refuse_segment(d, "a number has more than 32 bits");
	}
	if (code == 1)
		return PG_INT32_MIN;
	return code & 1 ? -(int64) (code >> 1) : (int64) (code >> 1);
}

static Mapping
read_segment(Decoder *d, int32 line)
{
	int64 *fields = d->fields;
	SegmentField count = 0;
	Mapping m = {0};

	d->segment = d->at;
	for (; count < SEGMENT_FIELDS && !segment_ends(d); count++)
	{
		fields[count] += read_vlq(d);
		if (fields[count] < 0 || fields[count] >= d->bounds[count])
			refuse_segment(d, psprintf("%s %lld is out of range",
									   field_names[count],
									   (long long) fields[count]));
	}
	if (!segment_ends(d) || (count != 1 && count < NAME_INDEX))
		refuse_segment(d, "a segment must have 1, 4 or 5 fields");

	m.generated = (Position){line, (int32) fields[GENERATED_COLUMN]};
	if (count == 1)
		return m;
	m.provenance = FROM_SOURCE;
	m.source = fields[SOURCE_INDEX] + 1;
	m.original = (Position){(int32) fields[ORIGINAL_LINE],
							(int32) fields[ORIGINAL_COLUMN]};
	if (count > NAME_INDEX)
		m.name = fields[NAME_INDEX] + 1;
	return m;
}

void
decode_mappings(SourceMap *map, Str text, const char *path, uint32 sources,
				uint32 names)
{
	Decoder d = {text, path,
				 .bounds = {MAX_POSITION + 1, sources, MAX_POSITION + 1,
							MAX_POSITION + 1, names}};
	int32 line = 0;

	while (d.at < text.len)
	{
		CHECK_FOR_INTERRUPTS();
		if (!segment_ends(&d))
			add_mapping(map, read_segment(&d, line));
		else if (text.data[d.at++] == ';')
		{
			line++;
			d.fields[GENERATED_COLUMN] = 0;
		}
	}
}

void
add_mapping(SourceMap *map, Mapping mapping)
{
	check_limit(map->mappings.count + 1, MAX_MAPPINGS, "number of mappings");
	VECTOR_PUSH(map->mappings) = mapping;
}

uint32
add_map_string(SourceMap *map, Str text)
{
	if (text.len == 0)
		return NO_STRING;
	check_limit(text.len, MAX_NAME_BYTES, "length in bytes of a name");
	check_limit(map->strings.key_bytes + text.len, MAX_INPUT_BYTES,
				"size in bytes of a source map's names");
	return dict_add(&map->strings, text.data, text.len) + 1;
}
