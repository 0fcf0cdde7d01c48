/*
 * bits.h
 *		Fields of any width, packed with the lowest bit first.
 */
#ifndef PROFILE_BITS_H
#define PROFILE_BITS_H

#include "port/pg_bswap.h"

#include "storage/bytes.h"

/* Up to this width, a load of eight bytes holds a field wherever it starts. */
#define MAX_WIDTH 56

static inline uint64
little_endian(uint64 word)
{
#ifdef WORDS_BIGENDIAN
	word = pg_bswap64(word);
#endif
	return word;
}

static inline uint64
mask_of_width(int width)
{
	return (UINT64CONST(1) << width) - 1;
}

typedef struct BitWriter
{
	char *at;
	uint64 pending; /* the bits of the byte at that place */
	int pending_bits;
} BitWriter;

/* Appends room for this many bits, to be filled before more is appended. */
static inline BitWriter
begin_bits(StringInfo out, uint64 bits)
{
	uint64 size = (bits + 7) / 8;

	check_limit(out->len + size, MAX_UNPACKED_BYTES,
				"size in bytes of a section");
	enlargeStringInfo(out, (int) (size + sizeof(uint64)));
	out->len += (int) size;
	return (BitWriter){out->data + out->len - size};
}

/* Writes the low bits of a value. */
static inline void
put_bits(BitWriter *out, uint64 value, int width)
{
	uint64 bits = out->pending | (value & mask_of_width(width))
									 << out->pending_bits;
	uint64 word = little_endian(bits);
	int count = out->pending_bits + width;

	memcpy(out->at, &word, sizeof(word));
	out->at += count / 8;
	out->pending = bits >> (count - count % 8);
	out->pending_bits = count % 8;
}

/* The field that begins at this bit, from which eight bytes can be loaded. */
static inline uint64
load_bits(const uint8 *bytes, uint64 bit, uint64 mask)
{
	uint64 word;

	memcpy(&word, bytes + bit / 8, sizeof(word));
	return little_endian(word) >> bit % 8 & mask;
}

/* Likewise, near the end of the bytes, where fewer than eight remain. */
static inline uint64
load_last_bits(const uint8 *bytes, size_t size, uint64 bit, uint64 mask)
{
	uint64 word = 0;

	memcpy(&word, bytes + bit / 8, size - bit / 8);
	return little_endian(word) >> bit % 8 & mask;
}

#endif
