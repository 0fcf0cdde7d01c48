/*
 * stream.c
 *		A chain of decoders that reads from a file.
 *
 * Gzipped UTF-16 is three streams: the file, gzip reading from that, and UTF-16
 * reading from gzip.  A stream reads from its source only when it has no output
 * left, since on a pipe a read may block for long.
 */
#include "pgprofile/common/stream.h"

#include <unistd.h>

#include "base/limits.h"
#include "pgprofile/common/codec.h"

/* Without a limit, a gzip file that contains itself would never end. */
#define MAX_DECODERS 4

struct Stream
{
	StringInfoData ready; /* its cursor is at the first byte not yet taken */
	bool at_end;		  /* nothing will be added to ready */
	char *error;

	int fd; /* of the file; the rest is for a decoder */

	Stream *source;
	const Codec *codec;
	void *state;
	Transfer transfer;
	int64 bytes_taken;		/* from the source */
	StringInfoData gzipped; /* those bytes, unless its data is NULL */
};

static bool fill(Stream *stream);

static int
bytes_ready(const Stream *stream)
{
	return stream->ready.len - stream->ready.cursor;
}

static void
read_file(Stream *stream)
{
	StringInfo ready = &stream->ready;
	ssize_t count =
		read(stream->fd, ready->data + ready->len, STREAM_READ_BYTES);

	if (count < 0)
		stream->error = psprintf("could not read: %m");
	if (count > 0)
		ready->len += count;
	else
		stream->at_end = true;
}

static void
take_from_source(Stream *stream, int count)
{
	StringInfo from = &stream->source->ready;

	stream->bytes_taken += count;
	if (stream->bytes_taken > (int64) MAX_INPUT_BYTES)
		stream_forget_gzipped(stream);
	if (stream->gzipped.data)
		appendBinaryStringInfo(&stream->gzipped, from->data + from->cursor,
							   count);
	from->cursor += count;
}

static void
end_decoding(Stream *stream, const char *fault)
{
	stream->at_end = true;

	/* A source that has failed is the cause of whatever is wrong here. */
	if (stream->source->error)
		stream->error = pg_strdup(stream->source->error);
	else if (fault)
		stream->error =
			psprintf("could not decode %s near byte " INT64_FORMAT ": %s",
					 stream->codec->name, stream->bytes_taken, fault);
}

/* Takes one step: decodes, ends, or else gets more from the source. */
static void
decode(Stream *stream) /* NOLINT(misc-no-recursion) */
{
	Stream *source = stream->source;
	Transfer *transfer = &stream->transfer;
	const char *fault;
	int taken;
	int made;

	transfer->in = source->ready.data + source->ready.cursor;
	transfer->in_left = bytes_ready(source);
	transfer->out = stream->ready.data + stream->ready.len;
	transfer->out_left = STREAM_READ_BYTES;
	transfer->is_last = source->at_end;
	fault = stream->codec->step(stream->state, transfer);
	taken = bytes_ready(source) - transfer->in_left;
	made = STREAM_READ_BYTES - transfer->out_left;
	take_from_source(stream, taken);
	stream->ready.len += made;

	if (fault)
		end_decoding(stream, fault);
	else if (taken > 0 || made > 0)
		return;
	else if (source->at_end)
		end_decoding(stream,
					 transfer->is_complete ? NULL : "the data is cut short");
	else
		fill(source);
}

/* Adds to the bytes that are ready, or returns false if there are no more. */
static bool
fill(Stream *stream) /* NOLINT(misc-no-recursion) */
{
	StringInfo ready = &stream->ready;
	int before = bytes_ready(stream);

	memmove(ready->data, ready->data + ready->cursor, before);
	ready->cursor = 0;
	ready->len = before;
	enlargeStringInfo(ready, STREAM_READ_BYTES);
	while (ready->len == before && !stream->at_end)
	{
		if (stream->codec)
			decode(stream);
		else
			read_file(stream);
	}
	ready->data[ready->len] = '\0';
	return ready->len > before;
}

static Stream *
new_stream(void)
{
	Stream *stream = pg_malloc0(sizeof(Stream));

	initStringInfo(&stream->ready);
	return stream;
}

static Stream *
add_decoder(Stream *source, const Codec *codec)
{
	Stream *stream = new_stream();

	stream->source = source;
	stream->codec = codec;
	stream->state = codec->begin();
	stream_forget_gzipped(source);
	if (codec == &gzip_codec)
		initStringInfo(&stream->gzipped);
	return stream;
}

Stream *
stream_open(int fd)
{
	Stream *stream = new_stream();

	stream->fd = fd;
	for (int i = 0; i < MAX_DECODERS; i++)
	{
		const Codec *codec;

		while (bytes_ready(stream) < CODEC_MAGIC_BYTES && fill(stream))
			;
		codec = codec_for(stream->ready.data);
		if (codec == NULL)
			break;
		stream = add_decoder(stream, codec);
	}
	return stream;
}

void
stream_close(Stream *stream)
{
	while (stream)
	{
		Stream *source = stream->source;

		if (stream->codec)
			stream->codec->end(stream->state);
		else
			close(stream->fd);
		stream_forget_gzipped(stream);
		pg_free(stream->ready.data);
		pg_free(stream->error);
		pg_free(stream);
		stream = source;
	}
}

bool
stream_read(Stream *stream, StringInfo buffer)
{
	StringInfo ready = &stream->ready;

	if (bytes_ready(stream) == 0 && !fill(stream))
		return false;
	appendBinaryStringInfo(buffer, ready->data, ready->len);
	resetStringInfo(ready);
	return true;
}

const char *
stream_error(const Stream *stream)
{
	return stream->error;
}

int64
stream_encoded_bytes(const Stream *stream)
{
	int64 bytes = 0;

	for (; stream->source; stream = stream->source)
		bytes = stream->bytes_taken;
	return bytes;
}

const StringInfoData *
stream_gzipped(const Stream *stream)
{
	return stream->gzipped.data ? &stream->gzipped : NULL;
}

void
stream_forget_gzipped(Stream *stream)
{
	pg_free(stream->gzipped.data);
	stream->gzipped.data = NULL;
}
