/*
 * compress.c
 *		Compresses and decompresses sections with zstd.
 *
 * A large section is a series of zstd frames, so that a query can be cancelled
 * between them.  The two zstd contexts are kept for the life of the process:
 * creating one costs more than compressing a small section, and an error cannot
 * leak them.
 *
 * Only thin values use a dictionary.  It is UTF-8 text, so it cannot begin with
 * zstd's magic number, and zstd always treats it as raw content.
 */
#include "storage/sections.h"

#include <zstd.h>

/* On a small section, level 3 is slower and compresses hardly better. */
#define LEVEL(size) ((size) < 4096 ? 1 : 3)

#define LEVEL_BY_SIZE 0

/* Higher levels take short matches, which cost more than the bytes do. */
#define LIGHT_LEVEL 1

#define FRAME_BYTES ((size_t) (4 * MEGABYTE))

static void *
allocated(void *context)
{
	if (context == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	return context;
}

static Section
pack_at_level(StringInfo out, Str section, Str dictionary, int level)
{
	static ZSTD_CCtx *context;
	int start = out->len;

	check_limit(section.len, MAX_UNPACKED_BYTES, "size in bytes of a section");
	if (context == NULL)
		context = allocated(ZSTD_createCCtx());
	for (size_t done = 0; done < section.len; done += FRAME_BYTES)
	{
		size_t size = Min(section.len - done, FRAME_BYTES);
		size_t room = ZSTD_compressBound(size);

		CHECK_FOR_INTERRUPTS();
		enlargeStringInfo(out, (int) room);
		size = ZSTD_compress_usingDict(
			context, out->data + out->len, room, section.data + done, size,
			dictionary.data, dictionary.len,
			level == LEVEL_BY_SIZE ? LEVEL(size) : level);
		if (ZSTD_isError(size))
			ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
					errmsg("could not compress profile: %s",
						   ZSTD_getErrorName(size)));
		out->len += (int) size;
		check_limit(out->len, MAX_STORED_BYTES, "size in bytes of a profile");
	}
	if (out->len - start >= section.len)
	{
		out->len = start;
		append_str(out, section);
	}
	return (Section){start, out->len - start, section.len};
}

Section
pack_section(StringInfo out, Str section, Str dictionary)
{
	return pack_at_level(out, section, dictionary, LEVEL_BY_SIZE);
}

Section
pack_section_lightly(StringInfo out, Str section)
{
	return pack_at_level(out, section, NO_STR, LIGHT_LEVEL);
}

static void
decompress(char *to, size_t size, Str packed, Str dictionary)
{
	static ZSTD_DCtx *context;

	if (context == NULL)
		context = allocated(ZSTD_createDCtx());
	for (size_t done = 0; done < size; done += FRAME_BYTES)
	{
		size_t expected = Min(size - done, FRAME_BYTES);
		size_t frame = ZSTD_findFrameCompressedSize(packed.data, packed.len);

		CHECK_FOR_INTERRUPTS();
		corrupt_unless(!ZSTD_isError(frame) &&
						   ZSTD_decompress_usingDict(
							   context, to + done, expected, packed.data, frame,
							   dictionary.data, dictionary.len) == expected,
					   "compressed data");
		packed = (Str){packed.data + frame, packed.len - frame};
	}
	corrupt_unless(packed.len == 0, "compressed data");
}

Str
unpack_bytes(Str packed, size_t size, Str dictionary)
{
	char *unpacked = palloc(size);

	if (packed.len == size)
		memcpy(unpacked, packed.data, size);
	else
		decompress(unpacked, size, packed, dictionary);
	return (Str){unpacked, size};
}

Str
unpack_section(const Stored *stored, SectionKind kind)
{
	const Section *section = &stored->sections[kind];

	corrupt_unless(section->offset + section->size <= stored->bytes.len,
				   "size");
	return unpack_bytes(
		(Str){stored->bytes.data + section->offset, section->size},
		section->unpacked_size, stored->dictionary);
}
