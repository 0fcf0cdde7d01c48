/*
 * unwrap.c
 *		gzip and byte-order marks.
 *
 * Both conversions go a step at a time, so that they can be cancelled and stop
 * at the limit however much the input would expand.
 */
#include "base/unwrap.h"

#include "base/gzip.h"

#include <iconv.h>

#define UTF16LE_MARK STR("\xff\xfe")
#define UTF16BE_MARK STR("\xfe\xff")

#define STEP_BYTES (64 * 1024)

/* A pprof file is gzip already, and may be gzipped again along with others. */
#define MAX_GZIP_LAYERS 3

static void __attribute__((noreturn, cold))
refuse(int sqlstate, const char *format, size_t byte, const char *cause)
{
	input_error(sqlstate, format, psprintf("byte %zu", byte), "%s", cause);
}

void
check_unwrapped_size(size_t bytes, int64 limit)
{
	check_small_file(bytes, limit, "size in bytes after decompression", NULL);
}

static void
check_size(size_t bytes)
{
	check_unwrapped_size(bytes, SMALL_FILE_LINES_BYTES);
	check_limit(bytes, MAX_INPUT_BYTES, "size in bytes of the input");
}

/* The buffer's text.  Its spare room would count as memory used for reading. */
static Str
without_spare_room(StringInfo buffer)
{
	return (Str){repalloc(buffer->data, buffer->len + 1), buffer->len};
}

/* Frees what an earlier step has made of the file. */
static Str
replace(Str data, Str file, Str converted)
{
	if (data.data != file.data)
		str_free(data);
	return converted;
}

static Str
from_gzip(Str data)
{
	Gunzip gunzip = {.z = {.zalloc = zlib_alloc, .zfree = zlib_free}};
	Transfer transfer = {0};
	StringInfoData out;
	size_t done = 0;

	if (!gunzip_begin(&gunzip, GZIP_WINDOW_BITS))
		ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR),
				errmsg("could not initialize zlib"));
	initStringInfo(&out);
	while (done < data.len || !transfer.is_complete)
	{
		size_t offered = Min(data.len - done, STEP_BYTES);
		const char *fault;

		CHECK_FOR_INTERRUPTS();
		enlargeStringInfo(&out, STEP_BYTES);
		transfer.in = (char *) data.data + done;
		transfer.in_left = offered;
		transfer.out = out.data + out.len;
		transfer.out_left = STEP_BYTES;
		fault = gunzip_step(&gunzip, &transfer);
		done += offered - transfer.in_left;
		out.len += STEP_BYTES - (int) transfer.out_left;
		check_size(out.len);
		if (!fault && offered == 0 && transfer.out_left == STEP_BYTES &&
			!transfer.is_complete)
			fault = "the file is cut short";
		if (fault)
			refuse(ERRCODE_INVALID_BINARY_REPRESENTATION, "gzip", done, fault);
	}
	gunzip_end(&gunzip);
	return without_spare_room(&out);
}

/* Each step opens and closes its own converter, so that an error leaks none. */
static Str
from_utf16(Str data, const char *encoding, const char *format)
{
	char *in = (char *) data.data;
	size_t left = data.len;
	StringInfoData out;

	initStringInfo(&out);
	while (left > 0)
	{
		size_t room = STEP_BYTES;
		iconv_t converter;
		char *end;
		bool valid;

		CHECK_FOR_INTERRUPTS();
		enlargeStringInfo(&out, STEP_BYTES);
		end = out.data + out.len;
		converter = iconv_open("UTF-8", encoding);
		if ((intptr_t) converter == -1)
			ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
					errmsg("could not convert from %s: %m", encoding));
		valid = iconv(converter, &in, &left, &end, &room) != (size_t) -1 ||
				errno == E2BIG;
		iconv_close(converter);
		if (!valid)
			refuse(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE, format, data.len - left,
				   "the text is marked as UTF-16, but is not");
		out.len = (int) (end - out.data);
		check_size(out.len);
	}
	return without_spare_room(&out);
}

Str
unwrap_input(Str file, const char *format)
{
	Str data = file;

	check_size(data.len);
	for (int layers = 1; str_starts_with(data, STR(GZIP_MAGIC)); layers++)
	{
		check_limit(layers, MAX_GZIP_LAYERS, "number of layers of gzip");
		data = replace(data, file, from_gzip(data));
	}
	if (str_starts_with(data, UTF16LE_MARK))
		data = replace(data, file, from_utf16(data, "UTF-16LE", format));
	else if (str_starts_with(data, UTF16BE_MARK))
		data = replace(data, file, from_utf16(data, "UTF-16BE", format));
	return str_without_bom(data);
}

void
require_utf8(Str text, size_t offset, const char *format)
{
	size_t valid = str_valid_length(text);

	if (valid < text.len)
		refuse(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE, format, offset + valid,
			   psprintf("0x%02x is not valid in UTF-8 text",
						(unsigned char) text.data[valid]));
}
