/*
 * encode.c
 *		Writes the native kind of profile_debug_file.
 */
#include "pgprofile/debug/elf/encode.h"

#include <zstd.h>

#include "base/limits.h"
#include "pgprofile/common/printable.h"
#include "pgprofile/debug/elf/names.h"

/* A lookup decodes a whole block, so blocks are small. */
#define BLOCK_RANGES 512

#define COMPRESSION_LEVEL 1

/* The reader takes this much from each zstd frame. */
#define FRAME_BYTES ((size_t) (4 * MEGABYTE))

/* A list of places, each of which is written relative to the one before. */
typedef struct PlaceList
{
	StringInfoData bytes;
	const char *path;
	uint32 file;
	uint32 line;
} PlaceList;

/* A scope's number in the block.  It is valid while the era is the same. */
typedef struct WrittenScope
{
	uint32 era;
	uint32 number;
} WrittenScope;

struct Encoder
{
	Scopes scopes;
	WrittenScope *written; /* by scope; that of NO_SCOPE is a bare symbol */
	uint32 era;			   /* advances with each block and each symbol */
	Names names;

	/* The latest range. */
	AddressRange range;
	const char *symbol;
	Place place;

	/* The block that is being written. */
	PlaceList block_scopes;
	PlaceList block_ranges;
	uint32 scope_count;
	uint32 scope_name;
	uint64 block_start;

	uint64 range_count;
	StringInfoData index;
	StringInfoData unpacked;
	DebugBlocks blocks;
	ZSTD_CCtx *compressor;
};

Encoder *
encoder_create(const Layout *layout, Scopes scopes)
{
	Encoder *e = pg_malloc0(sizeof(Encoder));

	e->scopes = scopes;
	e->written = pg_malloc0((scopes.count + 1) * sizeof(WrittenScope));
	e->era = 1;
	e->names = names_create();
	initStringInfo(&e->block_scopes.bytes);
	initStringInfo(&e->block_ranges.bytes);
	initStringInfo(&e->index);
	initStringInfo(&e->unpacked);
	initStringInfo(&e->blocks.sizes);
	initStringInfo(&e->blocks.bytes);
	if ((e->compressor = ZSTD_createCCtx()) == NULL)
		give_up("out of memory");

	wire_put_varint(&e->index, layout->image_base);
	wire_put_varint(&e->index, layout->segments.count);
	for (uint32 i = 0; i < layout->segments.count; i++)
	{
		wire_put_varint(&e->index, layout->segments.items[i].offset);
		wire_put_varint(&e->index, layout->segments.items[i].address);
		wire_put_varint(&e->index, layout->segments.items[i].size);
	}
	return e;
}

static void
check_size(size_t size)
{
	if (size > MAX_STORED_BYTES)
		give_up("what the file says exceeds the limit of %d MB",
				(int) (MAX_STORED_BYTES / MEGABYTE));
}

/* Moves the unpacked bytes to a new block, compressed if that is worth it. */
static void
add_block(Encoder *e)
{
	StringInfo out = &e->blocks.bytes;
	size_t unpacked = e->unpacked.len;
	int start = out->len;

	for (size_t done = 0; done < unpacked; done += FRAME_BYTES)
	{
		size_t size = Min(unpacked - done, FRAME_BYTES);
		size_t room = ZSTD_compressBound(size);

		enlargeStringInfo(out, (int) room);
		size =
			ZSTD_compressCCtx(e->compressor, out->data + out->len, room,
							  e->unpacked.data + done, size, COMPRESSION_LEVEL);
		if (ZSTD_isError(size))
			give_up("could not compress: %s", ZSTD_getErrorName(size));
		out->len += (int) size;
	}
	if ((size_t) (out->len - start) >= unpacked)
	{
		out->len = start;
		appendBinaryStringInfo(out, e->unpacked.data, (int) unpacked);
	}
	check_size(out->len);
	debug_blocks_list(&e->blocks, out->len - start, unpacked);
	resetStringInfo(&e->unpacked);
}

static void
move_list(StringInfo to, PlaceList *list)
{
	appendBinaryStringInfo(to, list->bytes.data, list->bytes.len);
	resetStringInfo(&list->bytes);
	*list = (PlaceList){list->bytes};
}

static void
end_range_block(Encoder *e)
{
	wire_put_varint(&e->unpacked, e->scope_count);
	move_list(&e->unpacked, &e->block_scopes);
	move_list(&e->unpacked, &e->block_ranges);
	add_block(e);
	e->scope_count = e->scope_name = 0;
	e->era++;
}

/* Writes the zigzag code of the difference, and keeps the new value. */
static inline void
put_change(StringInfo out, uint32 *previous, uint32 value)
{
	wire_put_varint(out, value >= *previous
							 ? 2 * (uint64) (value - *previous)
							 : 2 * (uint64) (*previous - value) - 1);
	*previous = value;
}

static inline void
put_place(Encoder *e, PlaceList *list, uint32 scope_number, Place place)
{
	wire_put_varint(&list->bytes, scope_number);
	if (scope_number == 0)
		return;
	put_change(&list->bytes, &list->file,
			   place.file == list->path ? list->file
										: path_number(&e->names, place.file));
	list->path = place.file;
	put_change(&list->bytes, &list->line,
			   place.line <= PG_INT32_MAX ? place.line : 0);
}

/*
 * The scope's number in the block, where it is written first if necessary.  It
 * is 0 if the function has no name.  The depth is within NATIVE_MAX_FRAMES.
 */
/* NOLINTBEGIN(misc-no-recursion) */
static uint32
scope_number(Encoder *e, uint32 id)
{
	WrittenScope *written = &e->written[id];
	Scope scope = {0};
	uint32 caller = 0;

	if (written->era == e->era)
		return written->number;
	if (id != NO_SCOPE)
		scope = e->scopes.items[id - 1];
	if (scope.call.scope != NO_SCOPE)
		caller = scope_number(e, scope.call.scope);
	else if (e->symbol != NULL)
		scope.name = e->symbol;
	*written = (WrittenScope){e->era};
	if (scope.name == NULL || (scope.call.scope != NO_SCOPE && caller == 0))
		return 0;
	put_change(&e->block_scopes.bytes, &e->scope_name,
			   function_number(&e->names, scope.name));
	put_place(e, &e->block_scopes, caller, scope.call);
	return written->number = ++e->scope_count;
}
/* NOLINTEND(misc-no-recursion) */

static void
put_range(Encoder *e, AddressRange range, const char *symbol, Place place)
{
	if (e->range_count % BLOCK_RANGES != 0)
		wire_put_varint(&e->block_ranges.bytes, range.start - e->range.start);
	else
	{
		if (e->range_count > 0)
			end_range_block(e);
		wire_put_varint(&e->index, range.start - e->block_start);
		e->block_start = range.start;
	}
	e->era += symbol != e->symbol;
	e->range = range;
	e->symbol = symbol;
	e->place = place;
	put_place(e, &e->block_ranges, scope_number(e, place.scope), place);
	e->range_count++;
}

/* The format has no ends, so a range that names nothing follows the latest. */
static void
put_gap(Encoder *e)
{
	if (e->range_count > 0)
		put_range(e, (AddressRange){e->range.end}, NULL, (Place){NO_SCOPE});
}

void
encode_range(Encoder *encoder, AddressRange range, const char *symbol,
			 Place place)
{
	if (symbol == NULL && place.scope == NO_SCOPE)
		return;
	if (range.start > encoder->range.end)
		put_gap(encoder);
	else if (symbol == encoder->symbol && same_place(place, encoder->place))
	{
		encoder->range.end = range.end;
		return;
	}
	put_range(encoder, range, symbol, place);
}

static void
put_names(Encoder *e)
{
	for (uint32 i = 0; i < e->names.texts.count; i++)
	{
		wire_put_str(&e->unpacked, e->names.texts.items[i]);
		if ((i + 1) % NATIVE_BLOCK_STRINGS == 0 ||
			i + 1 == e->names.texts.count)
			add_block(e);
	}
}

void
encoder_finish(Encoder *encoder, const FoundFile *found, StringInfo out)
{
	DebugHeader header = {DEBUG_NATIVE, found->detail,
						  str_of(as_utf8(found->path)), found->id_count};

	if (encoder->names.texts.count == 0)
		give_up("the file names no function");
	put_gap(encoder);
	end_range_block(encoder);
	put_names(encoder);
	for (int i = 0; i < found->id_count; i++)
		header.ids[i] = str_of(found->ids[i]);
	header.names = encoder->names.texts.count;
	header.locations = encoder->range_count;
	header.index = (Str){encoder->index.data, encoder->index.len};
	debug_file_put(out, &header, &encoder->blocks);
	check_size(out->len);
}
