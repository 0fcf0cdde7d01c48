/*
 * gunzip.c
 *		Decompresses gzip, a step at a time.
 */
#include "wire/gunzip.h"

bool
gunzip_begin(Gunzip *gunzip, int window_bits)
{
	gunzip->window_bits = window_bits;
	return inflateInit2(&gunzip->z, window_bits) == Z_OK;
}

/* The step's input may end within the signature. */
static bool
may_begin_member(const Gunzip *gunzip, const char *in, size_t len)
{
	return gunzip->window_bits != GZIP_WINDOW_BITS ||
		   memcmp(in, GZIP_MAGIC, Min(len, strlen(GZIP_MAGIC))) == 0;
}

const char *
gunzip_step(Gunzip *gunzip, Transfer *transfer)
{
	z_stream *z = &gunzip->z;
	const char *in = transfer->in;
	int status;

	if (transfer->is_complete)
	{
		for (; transfer->in_left > 0 && *in == '\0'; in++)
			transfer->in_left--;
		if (transfer->in_left == 0)
			return NULL;
		if (!may_begin_member(gunzip, in, transfer->in_left))
			return "other data follows the compressed file";
		inflateReset(z);
	}
	z->next_in = (const Bytef *) in;
	z->avail_in = transfer->in_left;
	z->next_out = (Bytef *) transfer->out;
	z->avail_out = transfer->out_left;
	status = inflate(z, Z_NO_FLUSH);
	transfer->in_left = z->avail_in;
	transfer->out_left = z->avail_out;
	transfer->is_complete = status == Z_STREAM_END;

	if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
		return NULL;
	return z->msg ? z->msg : zError(status);
}

void
gunzip_end(Gunzip *gunzip)
{
	inflateEnd(&gunzip->z);
}
