/*
 * gzip.c
 *		Compresses with gzip, in steps that can be cancelled.
 */
#include "base/gzip.h"

#define DEFAULT_MEMORY_LEVEL 8

/* How much to compress between checks for a cancel. */
#define GZIP_STEP (256 * 1024)

void
append_gzipped(StringInfo out, Str data)
{
	z_stream z = {.zalloc = zlib_alloc, .zfree = zlib_free};
	int status =
		deflateInit2(&z, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
					 DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	z.next_in = (const Bytef *) data.data;
	while (status == Z_OK)
	{
		size_t left = data.len - z.total_in;

		CHECK_FOR_INTERRUPTS();
		enlargeStringInfo(out, GZIP_STEP);
		z.avail_in = Min(left, GZIP_STEP);
		z.next_out = (Bytef *) out->data + out->len;
		z.avail_out = GZIP_STEP;
		status = deflate(&z, left <= GZIP_STEP ? Z_FINISH : Z_NO_FLUSH);
		out->len += GZIP_STEP - (int) z.avail_out;
	}
	if (status != Z_STREAM_END)
		ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR),
				errmsg("could not compress data: %s", zError(status)));
	deflateEnd(&z);
	out->data[out->len] = '\0';
}
