/*
 * protocol.c
 *		What is the same for all agents' requests.
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "pgprofile/serve/config.h"

bool
protocol_read(const Protocol *protocol, const Request *request,
			  const char *encoding, Bytes body, Batch *batch, Refusal *refusal)
{
	int64 room = config.max_bytes;
	StringInfoData plain;
	bool is_read;

	if (is_identity(encoding))
		return protocol->read(request, body, batch, refusal);
	initStringInfo(&plain);
	is_read = unpack_body(body, encoding, &plain, &room, refusal) &&
			  protocol->read(request, bytes_in(&plain), batch, refusal);
	pfree(plain.data);
	return is_read;
}

int
plain_status(const Refusal *refusal)
{
	return refusal->status == MHD_HTTP_UNPROCESSABLE_CONTENT
			   ? MHD_HTTP_BAD_REQUEST
			   : refusal->status;
}
