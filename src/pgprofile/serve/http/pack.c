/*
 * pack.c
 *		Compresses what the server sends.
 */
#include "pgprofile/serve/http/pack.h"

#include "wire/gunzip.h"

#define DEFAULT_MEMORY_LEVEL 8

void
pack_gzip(StringInfo buffer)
{
	z_stream z = {.next_in = (Bytef *) buffer->data, .avail_in = buffer->len};
	StringInfoData packed;

	if (deflateInit2(&z, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
					 DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		pg_fatal("out of memory");
	initStringInfo(&packed);
	z.avail_out = deflateBound(&z, buffer->len);
	enlargeStringInfo(&packed, (int) z.avail_out);
	z.next_out = (Bytef *) packed.data;
	if (deflate(&z, Z_FINISH) != Z_STREAM_END)
		pg_fatal("could not compress");
	packed.len = (int) z.total_out;
	deflateEnd(&z);
	pfree(buffer->data);
	*buffer = packed;
}
