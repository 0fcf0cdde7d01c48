/*
 * debug_file.c
 *		Writes the envelope of profile_debug_file.
 */
#include "wire/debug_file.h"

/* The header's size is known last, so its varint is padded to this length. */
#define SIZE_BYTES 5

void
debug_file_put(StringInfo out, const DebugHeader *header,
			   const DebugBlocks *blocks)
{
	static const char zeros[DEBUG_DIGEST_BYTES + SIZE_BYTES];
	int start;
	uint64 size;

	appendStringInfoChar(out, DEBUG_FILE_VERSION);
	appendBinaryStringInfo(out, zeros, sizeof(zeros));

	start = out->len;
	wire_put_varint(out, header->kind);
	wire_put_varint(out, header->detail);
	wire_put_str(out, header->name);
	wire_put_varint(out, header->id_count);
	for (uint32 i = 0; i < header->id_count; i++)
		wire_put_str(out, header->ids[i]);
	wire_put_varint(out, header->names);
	wire_put_varint(out, header->locations);
	wire_put_str(out, header->index);
	appendBinaryStringInfo(out, blocks->sizes.data, blocks->sizes.len);

	size = out->len - start;
	for (int left = SIZE_BYTES; left > 0; left--, size >>= 7)
		out->data[start - left] = (char) (left > 1 ? size | 0x80 : size);
	appendBinaryStringInfo(out, blocks->bytes.data, blocks->bytes.len);
}
