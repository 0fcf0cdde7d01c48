/*
 * unpack.c
 *		Decompresses requests and the files in them, up to a limit.
 *
 * The extension reads gzip too, but its limit is for each file, and a request
 * may hold thousands.  So it gets none that is still compressed.
 */
#include "pgprofile/serve/http/unpack.h"

#include <brotli/decode.h>
#include <libdeflate.h>

#include "pgprofile/common/codec.h"
#include "pgprofile/serve/config.h"
#include "pgprofile/serve/http/snappy.h"

/* The output buffer is sized for this ratio, to take mostly one step. */
#define LIKELY_RATIO 16
#define LEAST_STEP_BYTES 8192

#define MAX_LAYERS 3

static void *
brotli_begin(void)
{
	BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);

	if (state == NULL)
		pg_fatal("out of memory");
	return state;
}

static const char *
brotli_step(void *state, Transfer *transfer)
{
	BrotliDecoderResult result = BrotliDecoderDecompressStream(
		state, &transfer->in_left, (const uint8_t **) &transfer->in,
		&transfer->out_left, (uint8_t **) &transfer->out, NULL);

	transfer->is_complete = result == BROTLI_DECODER_RESULT_SUCCESS;
	return result == BROTLI_DECODER_RESULT_ERROR ? "the data is corrupt" : NULL;
}

static void
brotli_end(void *state)
{
	BrotliDecoderDestroyInstance(state);
}

static const Codec brotli_codec = {"brotli", brotli_begin, brotli_step,
								   brotli_end};

static const Codec *
find_encoding(const char *name)
{
	if (pg_strcasecmp(name, "gzip") == 0 || pg_strcasecmp(name, "x-gzip") == 0)
		return &gzip_codec;
	if (pg_strcasecmp(name, "deflate") == 0 || pg_strcasecmp(name, "zlib") == 0)
		return &deflate_codec;
	if (pg_strcasecmp(name, "br") == 0)
		return &brotli_codec;
	if (pg_strcasecmp(name, "zstd") == 0)
		return &zstd_codec;
	return NULL;
}

bool
refuse_size(Refusal *refusal, int64 limit)
{
	return refuse(refusal, MHD_HTTP_CONTENT_TOO_LARGE,
				  "the decompressed request exceeds the limit of %lld bytes",
				  (long long) limit);
}

bool
take_room(int64 *room, size_t bytes, Refusal *refusal)
{
	*room -= bytes;
	return *room >= 0 || refuse_size(refusal, config.max_bytes);
}

/*
 * Nearly all bodies are gzipped, and libdeflate takes a third of zlib's time.
 * It cannot pause, so a member that does not fit is begun again in more space.
 */
static bool
decode_gzip(Str in, StringInfo out, int64 *room, Refusal *refusal)
{
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	size_t space = in.len * LIKELY_RATIO + LEAST_STEP_BYTES;
	enum libdeflate_result result;

	if (state == NULL)
		pg_fatal("out of memory");
	do
	{
		size_t consumed;
		size_t written;

		space = Min(space, *room);
		enlargeStringInfo(out, space);
		result = libdeflate_gzip_decompress_ex(state, in.data, in.len,
											   out->data + out->len, space,
											   &consumed, &written);
		if (result == LIBDEFLATE_INSUFFICIENT_SPACE && space < *room)
		{
			space *= 4;
			continue;
		}
		if (result != LIBDEFLATE_SUCCESS)
			break;
		out->len += written;
		*room -= written;
		space = Max(space - written, LEAST_STEP_BYTES);

		/* A member may be padded with zeros, to fill a block. */
		while (consumed < in.len && in.data[consumed] == '\0')
			consumed++;
		in = (Str){in.data + consumed, in.len - consumed};
	} while (in.len > 0);
	out->data[out->len] = '\0';
	libdeflate_free_decompressor(state);

	if (result == LIBDEFLATE_INSUFFICIENT_SPACE)
		return take_room(room, *room + 1, refusal);
	return result == LIBDEFLATE_SUCCESS ||
		   refuse(refusal, MHD_HTTP_UNPROCESSABLE_CONTENT,
				  "invalid gzip input: it is corrupt or cut short, or other "
				  "data follows it");
}

static bool
decode_in_steps(const Codec *codec, Str in, StringInfo out, int64 *room,
				Refusal *refusal)
{
	Transfer transfer = {.in_left = in.len, .is_last = true};
	void *state = codec->begin();
	const char *fault;
	bool has_moved;
	bool fits;

	do
	{
		size_t unread = transfer.in_left;
		size_t step = Min(unread * LIKELY_RATIO, *room) + LEAST_STEP_BYTES;
		size_t written;

		enlargeStringInfo(out, step);
		transfer.in = (char *) in.data + in.len - unread;
		transfer.out = out->data + out->len;
		transfer.out_left = step;
		fault = codec->step(state, &transfer);
		written = step - transfer.out_left;
		out->len += written;
		out->data[out->len] = '\0';
		has_moved = written > 0 || transfer.in_left < unread;
		fits = take_room(room, written, refusal);
	} while (fits && fault == NULL && has_moved &&
			 !(transfer.is_complete && transfer.in_left == 0));

	if (fault == NULL && !transfer.is_complete)
		fault = "it is cut short";
	if (fault == NULL && transfer.in_left > 0)
		fault = "other data follows it";
	if (fits && fault)
		refuse(refusal, MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid %s input: %s",
			   codec->name, fault);
	codec->end(state);
	return fits && fault == NULL;
}

static bool
decode(const Codec *codec, Str in, StringInfo out, int64 *room,
	   Refusal *refusal)
{
	return codec == &gzip_codec
			   ? decode_gzip(in, out, room, refusal)
			   : decode_in_steps(codec, in, out, room, refusal);
}

/* Old Sentry SDKs for Ruby and Android give "UTF-8" as the encoding. */
bool
is_identity(const char *encoding)
{
	return encoding == NULL || *encoding == '\0' ||
		   pg_strcasecmp(encoding, "identity") == 0 ||
		   pg_strcasecmp(encoding, "UTF-8") == 0;
}

static bool
unpack_snappy(Str in, StringInfo out, int64 *room, Refusal *refusal)
{
	const char *fault = decompress_snappy(in, out, room);

	if (fault)
		return refuse(refusal, MHD_HTTP_UNPROCESSABLE_CONTENT,
					  "invalid snappy input: %s", fault);
	return take_room(room, 0, refusal);
}

bool
unpack_body(Str in, const char *encoding, StringInfo out, int64 *room,
			Refusal *refusal)
{
	const Codec *codec = find_encoding(encoding);

	if (pg_strcasecmp(encoding, "snappy") == 0 ||
		pg_strcasecmp(encoding, "x-snappy-framed") == 0)
		return unpack_snappy(in, out, room, refusal);
	if (codec == NULL)
		return refuse(refusal, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
					  "Content-Encoding \"%s\" is not one of gzip, deflate, "
					  "zlib, br, zstd and snappy",
					  encoding);
	return decode(codec, in, out, room, refusal);
}

void
unpack_start(Str in, const char *encoding, StringInfo out, int64 room)
{
	const Codec *codec = find_encoding(encoding);
	Refusal ignored;

	if (codec)
		decode_in_steps(codec, in, out, &room, &ignored);
	else
		unpack_body(in, encoding, out, &room, &ignored);
}

static const Codec *
codec_of(Str file)
{
	char start[CODEC_MAGIC_BYTES + 1] = {0};

	if (file.len > 0)
		memcpy(start, file.data, Min(file.len, CODEC_MAGIC_BYTES));
	return codec_for(start);
}

bool
unpack_file(Str in, StringInfo out, int64 *room, Refusal *refusal)
{
	const Codec *codec = codec_of(in);
	int start = out->len;

	if (codec == NULL)
	{
		if (!take_room(room, in.len, refusal))
			return false;
		append_str(out, in);
		return true;
	}
	if (!decode(codec, in, out, room, refusal))
		return false;
	for (int layers = 2;; layers++)
	{
		Str inner = {out->data + start, out->len - start};
		char *copy;
		bool is_decoded;

		codec = codec_of(inner);
		if (codec == NULL)
			return true;
		if (layers > MAX_LAYERS)
			return refuse(refusal, MHD_HTTP_CONTENT_TOO_LARGE,
						  "the file is compressed more than %d times",
						  MAX_LAYERS);
		inner.data = copy = memcpy(palloc(inner.len), inner.data, inner.len);
		out->len = start;
		is_decoded = decode(codec, inner, out, room, refusal);
		pfree(copy);
		if (!is_decoded)
			return false;
	}
}
