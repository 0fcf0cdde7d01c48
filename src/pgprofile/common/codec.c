/*
 * codec.c
 *		zlib, liblzma, libzstd and iconv behind one interface.
 *
 * Like gzip, xz and zstd themselves, it reads files that were joined by cat.
 */
#include "pgprofile/common/codec.h"

#include <iconv.h>
#include <lzma.h>
#include <zstd.h>

#include "wire/gunzip.h"

static Gunzip *
new_gunzip(int window_bits)
{
	Gunzip *gunzip = pg_malloc0(sizeof(Gunzip));

	if (!gunzip_begin(gunzip, window_bits))
		pg_fatal("out of memory");
	return gunzip;
}

static void *
gzip_begin(void)
{
	return new_gunzip(GZIP_WINDOW_BITS);
}

static void *
deflate_begin(void)
{
	return new_gunzip(ZLIB_WINDOW_BITS);
}

static const char *
gzip_step(void *state, Transfer *transfer)
{
	return gunzip_step(state, transfer);
}

static void
gzip_end(void *state)
{
	gunzip_end(state);
	pfree(state);
}

static void *
xz_begin(void)
{
	lzma_stream *stream = pg_malloc0(sizeof(lzma_stream));

	if (lzma_stream_decoder(stream, UINT64_MAX, LZMA_CONCATENATED) != LZMA_OK)
		pg_fatal("out of memory");
	return stream;
}

static const char *
xz_step(void *state, Transfer *transfer)
{
	lzma_stream *stream = state;
	lzma_ret status;

	stream->next_in = (uint8_t *) transfer->in;
	stream->avail_in = transfer->in_left;
	stream->next_out = (uint8_t *) transfer->out;
	stream->avail_out = transfer->out_left;
	status = lzma_code(stream, transfer->is_last ? LZMA_FINISH : LZMA_RUN);
	transfer->in_left = stream->avail_in;
	transfer->out_left = stream->avail_out;
	transfer->is_complete = status == LZMA_STREAM_END;

	switch (status)
	{
		case LZMA_OK:
		case LZMA_STREAM_END:
		case LZMA_BUF_ERROR:
			return NULL;
		case LZMA_MEM_ERROR:
			return "out of memory";
		case LZMA_OPTIONS_ERROR:
			return "unsupported options";
		default:
			return "the data is corrupt";
	}
}

static void
xz_end(void *state)
{
	lzma_end(state);
	pfree(state);
}

static void *
zstd_begin(void)
{
	ZSTD_DStream *stream = ZSTD_createDStream();

	if (stream == NULL)
		pg_fatal("out of memory");
	return stream;
}

static const char *
zstd_step(void *state, Transfer *transfer)
{
	ZSTD_inBuffer in = {transfer->in, transfer->in_left, 0};
	ZSTD_outBuffer out = {transfer->out, transfer->out_left, 0};
	size_t status;

	/* Called after a frame, the library would expect another. */
	if (transfer->is_complete && transfer->in_left == 0)
		return NULL;
	status = ZSTD_decompressStream(state, &out, &in);
	transfer->in_left -= in.pos;
	transfer->out_left -= out.pos;
	transfer->is_complete = status == 0;
	return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

static void
zstd_end(void *state)
{
	ZSTD_freeDStream(state);
}

static void *
utf16_begin(void)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if (converter == (iconv_t) -1)
		pg_fatal("could not convert from UTF-16: %m");
	return converter;
}

static const char *
utf16_step(void *state, Transfer *transfer)
{
	size_t status = iconv(state, &transfer->in, &transfer->in_left,
						  &transfer->out, &transfer->out_left);

	transfer->is_complete = transfer->in_left == 0;
	if (status == (size_t) -1 && errno == EILSEQ)
		return "a surrogate lacks its other half";
	return NULL;
}

static void
utf16_end(void *state)
{
	iconv_close(state);
}

const Codec gzip_codec = {"gzip", gzip_begin, gzip_step, gzip_end};
const Codec deflate_codec = {"deflate", deflate_begin, gzip_step, gzip_end};
const Codec zstd_codec = {"zstd", zstd_begin, zstd_step, zstd_end};
static const Codec xz_codec = {"xz", xz_begin, xz_step, xz_end};
static const Codec utf16_codec = {"UTF-16", utf16_begin, utf16_step, utf16_end};

static const struct
{
	const char *magic;
	const Codec *codec;
} signatures[] = {
	{GZIP_MAGIC, &gzip_codec},
	{"\3757zXZ", &xz_codec},
	{"\x28\xb5\x2f\xfd", &zstd_codec},
	{"\x50\x2a\x4d\x18", &zstd_codec}, /* pzstd begins with a skippable frame */
	{"\xff\xfe", &utf16_codec},
	{"\xfe\xff", &utf16_codec},
};

const Codec *
codec_for(const char *start)
{
	for (size_t i = 0; i < lengthof(signatures); i++)
	{
		const char *magic = signatures[i].magic;

		if (strncmp(start, magic, strlen(magic)) == 0)
			return signatures[i].codec;
	}
	return NULL;
}
