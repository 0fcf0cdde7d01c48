/*
 * debug_native.c
 *		Looks up addresses in a debug file of the native kind.
 *
 * The blocks of ranges come first, by address, and then the blocks of strings.
 * Strings and scopes are numbered from 1, so that 0 is none.
 */
#include "storage/debug_native.h"

#include "wire/search.h"

typedef struct Segment
{
	uint64 offset;
	uint64 address;
	uint64 size;
} Segment;

/* A line of source, and the scope whose code it is. */
typedef struct Place
{
	uint32 scope;
	uint32 file;
	int32 line;
} Place;

typedef struct Scope
{
	uint32 name;
	uint32 depth;
	Place call; /* where it was inlined, if it was */
} Scope;

/* It ends where the next one starts. */
typedef struct AddressRange
{
	uint64 start;
	Place place;
} AddressRange;

typedef struct RangeBlock
{
	uint64 start;
	VECTOR(Scope) scopes;
	VECTOR(AddressRange) ranges; /* empty until the block is decoded */
} RangeBlock;

typedef struct StringBlock
{
	Str bytes;
	Str *strings; /* NULL until the block is decoded */
} StringBlock;

typedef struct NativeIndex
{
	uint64 image_base;
	VECTOR(Segment) segments;
	VECTOR(RangeBlock) range_blocks;
	StringBlock *string_blocks;
} NativeIndex;

/* As many as an ELF file can have without an extended count. */
#define MAX_SEGMENTS 65535

/* These bound the memory that one block takes. */
#define MAX_BLOCK_RANGES 65536
#define MAX_BLOCK_SCOPES (1024 * 1024)

static uint32
count_string_blocks(const DebugFile *file)
{
	return (file->header.names + NATIVE_BLOCK_STRINGS - 1) /
		   NATIVE_BLOCK_STRINGS;
}

/* Reads the distance to the next address, which is 0 only for the first. */
static uint64
get_address(ByteReader *in, uint64 previous, bool is_first)
{
	uint64 address = previous + get_uint(in);

	corrupt_unless(is_first || address > previous, "address");
	return address;
}

static NativeIndex *
index_of(DebugFile *file)
{
	ByteReader in = byte_reader(file->header.index);
	NativeIndex *index = file->decoded;
	uint64 start = 0;

	if (likely(index != NULL))
		return index;
	index = new_array(NativeIndex, 1);
	index->image_base = get_uint(&in);
	for (uint32 left = get_below(&in, MAX_SEGMENTS + 1, "count of segments");
		 left > 0; left--)
	{
		Segment segment = {get_uint(&in)};

		segment.address = get_uint(&in);
		segment.size = get_uint(&in);
		VECTOR_PUSH(index->segments) = segment;
	}
	while (bytes_left(&in) > 0)
	{
		corrupt_unless(index->range_blocks.count < file->blocks.count, "block");
		start = get_address(&in, start, index->range_blocks.count == 0);
		VECTOR_PUSH(index->range_blocks) = (RangeBlock){start};
	}
	corrupt_unless(index->range_blocks.count + count_string_blocks(file) ==
					   file->blocks.count,
				   "count of blocks");
	index->string_blocks = new_array(StringBlock, count_string_blocks(file));
	file->decoded = index;
	return index;
}

/* Reads the difference from a number, whose result must not exceed the most. */
static inline uint32
get_changed(ByteReader *in, uint32 previous, uint64 most, const char *part)
{
	uint64 value = previous + (uint64) get_int(in);

	corrupt_unless(value <= most, part);
	return (uint32) value;
}

/* Reads a place.  Its file and line are relative to the last that had any. */
static inline Place
get_place(ByteReader *in, const DebugFile *file, uint32 scopes, Place *last)
{
	uint32 scope = get_below(in, scopes + 1, "scope");

	if (scope == 0)
		return (Place){0};
	last->scope = scope;
	last->file = get_changed(in, last->file, file->header.names, "file");
	last->line = (int32) get_changed(in, last->line, PG_INT32_MAX, "line");
	return *last;
}

static void
get_scopes(ByteReader *in, const DebugFile *file, RangeBlock *block)
{
	uint32 count = get_below(in, MAX_BLOCK_SCOPES + 1, "count of scopes");
	Scope scope = {0};
	Place last = {0};

	for (uint32 i = 0; i < count; i++)
	{
		scope.name = get_changed(in, scope.name, file->header.names, "name");
		scope.call = get_place(in, file, i, &last);
		scope.depth = scope.call.scope == 0
						  ? 1
						  : block->scopes.items[scope.call.scope - 1].depth + 1;
		corrupt_unless(scope.name != 0 && scope.depth <= NATIVE_MAX_FRAMES,
					   "scope");
		VECTOR_PUSH(block->scopes) = scope;
	}
}

static RangeBlock *
range_block(DebugFile *file, uint32 number)
{
	RangeBlock *block = &index_of(file)->range_blocks.items[number];
	uint64 start = block->start;
	Place last = {0};
	ByteReader in;
	Str bytes;

	if (block->ranges.count > 0)
		return block;
	bytes = debug_file_block(file, number);
	in = byte_reader(bytes);
	get_scopes(&in, file, block);
	for (;;)
	{
		Place place = get_place(&in, file, block->scopes.count, &last);

		corrupt_unless(block->ranges.count < MAX_BLOCK_RANGES, "block");
		VECTOR_PUSH(block->ranges) = (AddressRange){start, place};
		if (bytes_left(&in) == 0)
			break;
		start = get_address(&in, start, false);
	}
	str_free(bytes);
	return block;
}

static StringBlock *
string_block(DebugFile *file, uint32 number)
{
	NativeIndex *index = index_of(file);
	StringBlock *block = &index->string_blocks[number];
	uint32 count =
		Min(file->header.names - (uint64) number * NATIVE_BLOCK_STRINGS,
			NATIVE_BLOCK_STRINGS);
	ByteReader in;

	if (block->strings != NULL)
		return block;
	block->bytes = debug_file_block(file, index->range_blocks.count + number);
	block->strings = raw_array(Str, count);
	in = byte_reader(block->bytes);
	for (uint32 i = 0; i < count; i++)
	{
		block->strings[i] = get_debug_text(&in);
		corrupt_unless(block->strings[i].len > 0, "name in a debug file");
	}
	corrupt_unless(bytes_left(&in) == 0, "size");
	return block;
}

Str
native_string(DebugFile *file, uint32 number)
{
	if (number == 0)
		return NO_STR;
	return string_block(file, (number - 1) / NATIVE_BLOCK_STRINGS)
		->strings[(number - 1) % NATIVE_BLOCK_STRINGS];
}

bool
native_address_in_file(DebugFile *file, uint64 offset, uint64 *address)
{
	const NativeIndex *index = index_of(file);

	for (uint32 i = 0; i < index->segments.count; i++)
	{
		const Segment *segment = &index->segments.items[i];

		if (offset >= segment->offset &&
			offset - segment->offset < segment->size)
			return !pg_add_u64_overflow(segment->address,
										offset - segment->offset, address);
	}
	return false;
}

bool
native_address_in_image(DebugFile *file, uint64 offset, uint64 *address)
{
	return !pg_add_u64_overflow(index_of(file)->image_base, offset, address);
}

void
native_frames(DebugFile *file, uint64 address, NativeFrames *frames)
{
	const NativeIndex *index = index_of(file);
	uint32 started = COUNT_STARTED(index->range_blocks, address);
	const RangeBlock *block;

	if (started == 0)
		return;
	block = range_block(file, started - 1);
	started = COUNT_STARTED(block->ranges, address);
	for (Place place = block->ranges.items[started - 1].place;
		 place.scope != 0;)
	{
		const Scope *scope = &block->scopes.items[place.scope - 1];
		NativeFrame frame = {scope->name, place.file, place.line};

		VECTOR_PUSH(*frames) = frame;
		place = scope->call;
	}
}

void
native_check(DebugFile *file)
{
	const NativeIndex *index = index_of(file);
	uint32 blocks = index->range_blocks.count;
	uint64 ranges = 0;

	for (uint32 i = 0; i < blocks; i++)
	{
		RangeBlock *block = range_block(file, i);
		AddressRange last = VECTOR_LAST(block->ranges);

		/* The file's last range has no end, so it must name nothing. */
		corrupt_unless(i + 1 < blocks ? last.start < block[1].start
									  : last.place.scope == 0,
					   "address");
		ranges += block->ranges.count;
		VECTOR_FREE(block->scopes);
		VECTOR_FREE(block->ranges);
	}
	corrupt_unless(ranges == file->header.locations, "count of locations");
	for (uint32 i = 0; i < count_string_blocks(file); i++)
	{
		StringBlock *block = string_block(file, i);

		str_free(block->bytes);
		pfree(block->strings);
		block->strings = NULL;
	}
}
