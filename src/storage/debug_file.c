/*
 * debug_file.c
 *		Reads the envelope of profile_debug_file.
 */
#include "storage/debug_file.h"

#include "storage/hash.h"
#include "storage/sections.h"

#define DIGEST_END (DEBUG_DIGEST_OFFSET + DEBUG_DIGEST_BYTES)

Str
debug_file_digest(ValueSource source)
{
	corrupt_unless(source.size >= DIGEST_END, "size");
	return source.fetch(source.arg, DEBUG_DIGEST_OFFSET, DEBUG_DIGEST_BYTES);
}

Str
get_debug_text(ByteReader *in)
{
	Str text = get_str(in);

	corrupt_unless(text.len <= MAX_NAME_BYTES &&
					   str_valid_length(text) == text.len,
				   "name in a debug file");
	return text;
}

static void
get_header(ByteReader *in, DebugHeader *header)
{
	uint64 kind = get_uint(in);

	if (kind >= DEBUG_KIND_COUNT)
		from_newer_version("kind of debug file", kind);
	header->kind = kind;
	header->detail = get_below(in, DEBUG_DETAIL_COUNT, "detail");
	header->name = get_debug_text(in);
	header->id_count = get_below(in, MAX_DEBUG_IDS + 1, "count of ids");
	for (uint32 i = 0; i < header->id_count; i++)
	{
		header->ids[i] = get_debug_text(in);
		corrupt_unless(header->ids[i].len > 0, "id");
	}
	header->names = get_below(in, PG_UINT32_MAX, "count of names");
	header->locations = get_below(in, PG_UINT32_MAX, "count of locations");
	header->index = get_str(in);
	corrupt_unless(header->index.len > 0, "index");
}

DebugFile *
debug_file_open(ValueSource source)
{
	DebugFile *file = new_array(DebugFile, 1);
	ByteReader in;
	Str header;
	size_t offset;

	file->source = source;
	file->front = source_front(source, DEBUG_FILE_VERSION, DEBUG_DIGEST_BYTES,
							   false, &header);
	corrupt_unless(file->front.data[0] == DEBUG_FILE_VERSION, "version");
	file->digest =
		(Str){file->front.data + DEBUG_DIGEST_OFFSET, DEBUG_DIGEST_BYTES};
	in = byte_reader(header);
	get_header(&in, &file->header);

	offset = header.data + header.len - file->front.data;
	while (bytes_left(&in) > 0)
	{
		Section place = get_section_sizes(&in, offset, source.size);

		CHECK_FOR_INTERRUPTS();
		corrupt_unless(place.size > 0, "size");
		offset += place.size;
		VECTOR_PUSH(file->blocks) = place;
	}
	corrupt_unless(offset == source.size, "size");
	return file;
}

Str
debug_file_block(const DebugFile *file, uint32 block)
{
	CHECK_FOR_INTERRUPTS();
	corrupt_unless(block < file->blocks.count, "block");
	return source_unpack(file->source, file->front, file->blocks.items[block]);
}

void
debug_blocks_add(DebugBlocks *blocks, Str block)
{
	Section packed = pack_section(&blocks->bytes, block, NO_STR);

	debug_blocks_list(blocks, packed.size, packed.unpacked_size);
}

void
debug_file_seal(StringInfo out, int start)
{
	static const char unset[DEBUG_DIGEST_BYTES];
	char *stated = out->data + start + DEBUG_DIGEST_OFFSET;
	char digest[DEBUG_DIGEST_BYTES];
	pg_cryptohash_ctx *hash = hash_begin();

	hash_part(hash, (Str){out->data + start + DIGEST_END,
						  out->len - start - DIGEST_END});
	hash_end(hash, digest, sizeof(digest));
	corrupt_unless(memcmp(stated, unset, sizeof(unset)) == 0 ||
					   memcmp(stated, digest, sizeof(digest)) == 0,
				   "digest");
	memcpy(stated, digest, sizeof(digest));
}
