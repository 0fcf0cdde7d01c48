/*
 * source.c
 *		A stored value that is a header and blocks, and is read in parts.
 */
#include "storage/source.h"

#include "storage/sections.h"

/* The first fetch is one TOAST chunk, which holds most headers. */
#define HEADER_GUESS_BYTES 1900

static Str
copy_part(const void *bytes, size_t offset, size_t size)
{
	return (Str){memcpy(palloc(size), (const char *) bytes + offset, size),
				 size};
}

ValueSource
source_in_memory(Str bytes)
{
	return (ValueSource){bytes.len, copy_part, bytes.data};
}

Str
source_front(ValueSource source, uint64 version, size_t skipped, bool whole,
			 Str *header)
{
	Str front = source.fetch(source.arg, 0,
							 whole ? source.size
								   : Min(source.size, HEADER_GUESS_BYTES));
	ByteReader in = byte_reader(front);
	uint64 found = get_uint(&in);
	size_t start;

	if (found != version)
		from_newer_version("format version", found);
	corrupt_unless(skipped <= bytes_left(&in), "size");
	in.at += skipped;
	header->len = get_below(&in, source.size, "size");
	start = front.len - bytes_left(&in);
	corrupt_unless(start + header->len <= source.size, "size");
	if (start + header->len > front.len)
	{
		str_free(front);
		front = source.fetch(source.arg, 0, start + header->len);
	}
	header->data = front.data + start;
	return front;
}

Str
source_unpack(ValueSource source, Str front, Section place)
{
	bool is_fetched = place.offset + place.size <= front.len;
	Str packed = is_fetched
					 ? (Str){front.data + place.offset, place.size}
					 : source.fetch(source.arg, place.offset, place.size);
	Str block = unpack_bytes(packed, place.unpacked_size, NO_STR);

	if (!is_fetched)
		str_free(packed);
	return block;
}
