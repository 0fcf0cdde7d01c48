/*
 * debug_source_map.c
 *		Writes and reads the source map kind of profile_debug_file.
 *
 * The blocks of mappings come first, and then those of strings.  All but the
 * last of each are full, so a number tells the block.  The format is specified
 * in docs/internals/storage.md.
 */
#include "storage/debug_source_map.h"

#define BLOCK_MAPPINGS 2048
#define BLOCK_STRINGS 256

/* A mapping's flags are its provenance, its role, and two bits. */
#define ROLE_SHIFT 2
#define FIELD_MASK 0x3
#define NEW_LINE 0x10
#define NEW_SOURCE 0x20
#define FLAGS_END 0x40

static uint32
blocks_for(uint64 count, uint32 per_block)
{
	return (uint32) ((count + per_block - 1) / per_block);
}

/* The number of items in this block, given the count in all blocks. */
static uint32
block_length(uint64 count, uint32 per_block, uint32 block)
{
	return (uint32) Min(count - (uint64) block * per_block, per_block);
}

/* Writing */

/*
 * The strings in the order of their first use, so that neighbours share blocks.
 */
typedef struct UsedStrings
{
	uint32 *numbers; /* by the number in the map; NO_STRING until it is used */
	VECTOR(uint32) keys;
} UsedStrings;

static uint32
use_string(UsedStrings *used, uint32 string)
{
	if (string != NO_STRING && used->numbers[string] == NO_STRING)
	{
		VECTOR_PUSH(used->keys) = string - 1;
		used->numbers[string] = used->keys.count;
	}
	return used->numbers[string];
}

/* Writes how a mapping differs from the last, and brings that up to date. */
static void
put_mapping(StringInfo out, const Mapping *m, Mapping *last, UsedStrings *used)
{
	bool is_mapped = m->provenance != FROM_NOWHERE;
	bool new_line = m->generated.line != last->generated.line;
	bool new_source = is_mapped && m->source != last->source;

	put_uint(out, m->provenance | m->role << ROLE_SHIFT |
					  (new_line ? NEW_LINE : 0) |
					  (new_source ? NEW_SOURCE : 0));
	if (new_line)
		put_uint(out, m->generated.line - last->generated.line);
	put_uint(out,
			 m->generated.column - (new_line ? 0 : last->generated.column));
	last->generated = m->generated;
	if (new_source)
		put_uint(out, use_string(used, m->source));
	if (is_mapped)
	{
		put_int(out, m->original.line - last->original.line);
		if (m->original.line != last->original.line)
			last->original.column = 0;
		put_int(out, m->original.column - last->original.column);
		last->original = m->original;
		last->source = m->source;
	}
	if (m->role != ROLE_NONE)
		put_uint(out, use_string(used, m->name));
}

static void
put_mapping_blocks(DebugBlocks *blocks, StringInfo index, const SourceMap *map,
				   UsedStrings *used)
{
	uint32 count = map->mappings.count;
	StringInfo block = makeStringInfo();

	for (uint32 b = 0; b < blocks_for(count, BLOCK_MAPPINGS); b++)
	{
		const Mapping *first =
			map->mappings.items + (size_t) b * BLOCK_MAPPINGS;
		Mapping last = {first->generated};

		put_uint(index, first->generated.line);
		put_uint(index, first->generated.column);
		resetStringInfo(block);
		for (uint32 i = 0; i < block_length(count, BLOCK_MAPPINGS, b); i++)
			put_mapping(block, &first[i], &last, used);
		debug_blocks_add(blocks, str_of_buffer(block));
	}
}

static void
put_string_blocks(DebugBlocks *blocks, const Dict *strings,
				  const UsedStrings *used)
{
	StringInfo block = makeStringInfo();

	for (uint32 i = 0; i < used->keys.count; i++)
	{
		put_str(block, strings->keys.items[used->keys.items[i]]);
		if ((i + 1) % BLOCK_STRINGS == 0 || i + 1 == used->keys.count)
		{
			debug_blocks_add(blocks, str_of_buffer(block));
			resetStringInfo(block);
		}
	}
}

void
source_map_put(StringInfo out, const SourceMap *map)
{
	UsedStrings used = {new_array(uint32, map->strings.keys.count + 1)};
	StringInfo index = makeStringInfo();
	DebugBlocks blocks;
	int start = out->len;

	initStringInfo(&blocks.sizes);
	initStringInfo(&blocks.bytes);
	put_str(index, map->release);
	put_mapping_blocks(&blocks, index, map, &used);
	put_string_blocks(&blocks, &map->strings, &used);
	debug_file_put(out,
				   &(DebugHeader){.kind = DEBUG_SOURCE_MAP,
								  .detail = DEBUG_LINES,
								  .name = map->bundle,
								  .id_count = map->debug_id.len > 0,
								  .ids = {map->debug_id},
								  .names = used.keys.count,
								  .locations = map->mappings.count,
								  .index = str_of_buffer(index)},
				   &blocks);
	debug_file_seal(out, start);
}

/* Reading */

typedef struct Decoded
{
	uint32 mapping_blocks;
	Position *starts; /* of each of those */

	/* By block, NULL until it is needed. */
	Mapping **mappings;
	Str **strings;
} Decoded;

/* A line or column, given another and the difference. */
static int32
moved(int32 from, int64 by)
{
	corrupt_unless(by >= -(int64) from && by <= MAX_POSITION - from,
				   "position in a source map");
	return (int32) (from + by);
}

static int32
get_later(ByteReader *in, int32 from)
{
	return moved(from, get_below(in, PG_INT32_MAX, "position in a source map"));
}

static Decoded *
decoded(DebugFile *file)
{
	ByteReader in = byte_reader(file->header.index);
	uint32 string_blocks;
	Decoded *d;

	if (likely(file->decoded != NULL))
		return file->decoded;
	d = new_array(Decoded, 1);
	get_debug_text(&in); /* the release */
	d->mapping_blocks = blocks_for(file->header.locations, BLOCK_MAPPINGS);
	string_blocks = blocks_for(file->header.names, BLOCK_STRINGS);
	corrupt_unless(file->header.locations <= MAX_MAPPINGS &&
					   d->mapping_blocks + string_blocks == file->blocks.count,
				   "count of blocks");
	d->starts = new_array(Position, d->mapping_blocks);
	for (uint32 b = 0; b < d->mapping_blocks; b++)
	{
		d->starts[b].line = get_later(&in, 0);
		d->starts[b].column = get_later(&in, 0);
	}
	corrupt_unless(bytes_left(&in) == 0, "index of a source map");
	d->mappings = new_array(Mapping *, d->mapping_blocks);
	d->strings = new_array(Str *, string_blocks);
	return file->decoded = d;
}

/* The reverse of put_mapping(). */
static Mapping
get_mapping(ByteReader *in, Mapping *last, uint64 strings)
{
	uint32 flags = get_below(in, FLAGS_END, "mapping");
	Mapping m = {.provenance = flags & FIELD_MASK,
				 .role = flags >> ROLE_SHIFT & FIELD_MASK};

	corrupt_unless(m.provenance <= FROM_LIBRARY, "mapping");
	if (flags & NEW_LINE)
		last->generated = (Position){get_later(in, last->generated.line), 0};
	last->generated.column = get_later(in, last->generated.column);
	m.generated = last->generated;
	if (flags & NEW_SOURCE)
		last->source = get_below(in, strings + 1, "source");
	if (m.provenance != FROM_NOWHERE)
	{
		int64 lines = get_int(in);

		if (lines != 0)
			last->original = (Position){moved(last->original.line, lines), 0};
		last->original.column = moved(last->original.column, get_int(in));
		m.original = last->original;
		m.source = last->source;
	}
	if (m.role != ROLE_NONE)
	{
		m.name = get_below(in, strings + 1, "name");
		corrupt_unless(m.name != NO_STRING, "name");
	}
	return m;
}

static const Mapping *
mapping_block(DebugFile *file, uint32 block)
{
	Decoded *d = decoded(file);
	uint32 count = block_length(file->header.locations, BLOCK_MAPPINGS, block);
	Mapping last = {d->starts[block]};
	Mapping *mappings;
	ByteReader in;
	Str bytes;

	if (d->mappings[block] != NULL)
		return d->mappings[block];
	bytes = debug_file_block(file, block);
	in = byte_reader(bytes);
	mappings = raw_array(Mapping, count);
	for (uint32 i = 0; i < count; i++)
		mappings[i] = get_mapping(&in, &last, file->header.names);
	corrupt_unless(
		bytes_left(&in) == 0 &&
			compare_positions(mappings[0].generated, d->starts[block]) == 0,
		"block of mappings");
	str_free(bytes);
	return d->mappings[block] = mappings;
}

static const Str *
string_block(DebugFile *file, uint32 block)
{
	Decoded *d = decoded(file);
	uint32 count = block_length(file->header.names, BLOCK_STRINGS, block);
	Str *strings;
	ByteReader in;

	if (d->strings[block] != NULL)
		return d->strings[block];
	in = byte_reader(debug_file_block(file, d->mapping_blocks + block));
	strings = raw_array(Str, count);
	for (uint32 i = 0; i < count; i++)
	{
		strings[i] = get_debug_text(&in);
		corrupt_unless(strings[i].len > 0, "name in a debug file");
	}
	corrupt_unless(bytes_left(&in) == 0, "block of names");
	return d->strings[block] = strings;
}

Str
source_map_release(const DebugFile *file)
{
	ByteReader in = byte_reader(file->header.index);

	return get_debug_text(&in);
}

/* The first of a block is in the index, which spares decoding the block. */
static Position
generated_position(DebugFile *file, uint32 number)
{
	if (number % BLOCK_MAPPINGS == 0)
		return decoded(file)->starts[number / BLOCK_MAPPINGS];
	return source_map_mapping(file, number)->generated;
}

/* A binary search, by steps that are powers of two, like a block's size. */
uint32
source_map_count_through(DebugFile *file, Position position)
{
	uint64 count = file->header.locations;
	uint32 last = 0;

	if (count == 0 ||
		compare_positions(generated_position(file, 0), position) > 0)
		return 0;
	for (uint32 step = 1U << 31; step > 0; step /= 2)
	{
		if (last + step < count &&
			compare_positions(generated_position(file, last + step),
							  position) <= 0)
			last += step;
	}
	return last + 1;
}

const Mapping *
source_map_mapping(DebugFile *file, int64 number)
{
	if (number < 0 || number >= (int64) file->header.locations)
		return NULL;
	return &mapping_block(file,
						  number / BLOCK_MAPPINGS)[number % BLOCK_MAPPINGS];
}

Str
source_map_string(DebugFile *file, uint32 number)
{
	if (number-- == NO_STRING)
		return NO_STR;
	return string_block(file, number / BLOCK_STRINGS)[number % BLOCK_STRINGS];
}

void
source_map_check(DebugFile *file)
{
	Decoded *d = decoded(file);
	Position last = {-1, 0};
	uint64 unpacked = 0;

	for (uint32 b = 0; b < file->blocks.count; b++)
		unpacked += file->blocks.items[b].unpacked_size;
	check_limit(unpacked, MAX_UNPACKED_BYTES, "size in bytes of a source map");
	for (uint32 i = 0; i < file->header.locations; i++)
	{
		Position next = source_map_mapping(file, i)->generated;

		corrupt_unless(compare_positions(last, next) < 0, "order of mappings");
		last = next;
	}
	for (uint32 b = d->mapping_blocks; b < file->blocks.count; b++)
		string_block(file, b - d->mapping_blocks);
}
