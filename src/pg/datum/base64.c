/*
 * base64.c
 *		Base64 of any size, which can be cancelled.
 *
 * PostgreSQL's own functions cannot be cancelled and overflow past 512 MB, so
 * they are called on one piece at a time.
 */
#include "pg/datum/base64.h"

#include "common/base64.h"

#define PIECE_BYTES ((size_t) (3 * MEGABYTE))

void
append_base64(StringInfo out, Str bytes)
{
	for (size_t done = 0; done < bytes.len; done += PIECE_BYTES)
	{
		int size = (int) Min(bytes.len - done, PIECE_BYTES);

		CHECK_FOR_INTERRUPTS();
		enlargeStringInfo(out, pg_b64_enc_len(size));
		out->len += pg_b64_encode((const void *) (bytes.data + done), size,
								  out->data + out->len, pg_b64_enc_len(size));
	}
	out->data[out->len] = '\0';
}

Str
decode_base64(Str text)
{
	const size_t piece = PIECE_BYTES / 3 * 4;
	StringInfo out = makeStringInfo();

	for (size_t done = 0; done < text.len; done += piece)
	{
		int size = (int) Min(text.len - done, piece);

		CHECK_FOR_INTERRUPTS();
		enlargeStringInfo(out, pg_b64_dec_len(size));
		size = pg_b64_decode(text.data + done, size,
							 (void *) (out->data + out->len),
							 pg_b64_dec_len(size));
		if (size < 0)
			return NO_STR;
		out->len += size;
	}
	return str_of_buffer(out);
}
