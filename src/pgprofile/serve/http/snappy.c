/*
 * snappy.c
 *		Decompresses Snappy, which OpenTelemetry's collector may send.
 *
 * The library reads only blocks.  A framed stream is a series of chunks, each
 * with a byte for its type and three for its length.  A chunk of data begins
 * with a checksum of what it decompresses to.  All numbers are little-endian.
 */
#include "pgprofile/serve/http/snappy.h"

#include <snappy-c.h>

#include "port/pg_crc32c.h"

#define STREAM_IDENTIFIER STR("\xff\x06\0\0sNaPpY")

#define CHUNK_COMPRESSED 0x00
#define CHUNK_PLAIN 0x01
#define FIRST_SKIPPABLE_CHUNK 0x80

#define HEADER_BYTES 4
#define CHECKSUM_BYTES 4
#define CHECKSUM_MASK 0xa282ead8

#define CORRUPT "the data is corrupt"
#define CUT_SHORT "it is cut short"

static uint32
little_endian(const char *data, int length)
{
	uint32 number = 0;

	while (length-- > 0)
		number = number << 8 | (uint8) data[length];
	return number;
}

static uint32
masked_checksum(const char *data, size_t length)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, data, length);
	FIN_CRC32C(crc);
	return (crc >> 15 | crc << 17) + CHECKSUM_MASK;
}

static const char *
read_block(Str in, StringInfo out, int64 *room)
{
	size_t length;

	if (snappy_uncompressed_length(in.data, in.len, &length) != SNAPPY_OK)
		return CORRUPT;
	*room -= (int64) length;
	if (*room < 0)
		return NULL;
	enlargeStringInfo(out, (int) length);
	if (snappy_uncompress(in.data, in.len, out->data + out->len, &length) !=
		SNAPPY_OK)
		return CORRUPT;
	out->len += (int) length;
	out->data[out->len] = '\0';
	return NULL;
}

static const char *
read_chunk(uint8 type, Str chunk, StringInfo out, int64 *room)
{
	const char *fault = NULL;
	int start = out->len;
	Str data;

	if (type >= FIRST_SKIPPABLE_CHUNK)
		return NULL;
	if (type > CHUNK_PLAIN || chunk.len < CHECKSUM_BYTES)
		return CORRUPT;
	data = (Str){chunk.data + CHECKSUM_BYTES, chunk.len - CHECKSUM_BYTES};
	if (type == CHUNK_COMPRESSED)
		fault = read_block(data, out, room);
	else
	{
		*room -= (int64) data.len;
		append_str(out, data);
	}
	if (fault == NULL && *room >= 0 &&
		masked_checksum(out->data + start, out->len - start) !=
			little_endian(chunk.data, CHECKSUM_BYTES))
		return "a checksum is wrong";
	return fault;
}

const char *
decompress_snappy(Str in, StringInfo out, int64 *room)
{
	const char *fault = NULL;

	if (!str_starts_with(in, STREAM_IDENTIFIER))
		return read_block(in, out, room);
	while (in.len > 0 && fault == NULL && *room >= 0)
	{
		Str chunk;

		if (in.len < HEADER_BYTES)
			return CUT_SHORT;
		chunk = (Str){in.data + HEADER_BYTES,
					  little_endian(in.data + 1, HEADER_BYTES - 1)};
		if (chunk.len > in.len - HEADER_BYTES)
			return CUT_SHORT;
		fault = read_chunk(in.data[0], chunk, out, room);
		in = (Str){chunk.data + chunk.len, in.len - HEADER_BYTES - chunk.len};
	}
	return fault;
}
