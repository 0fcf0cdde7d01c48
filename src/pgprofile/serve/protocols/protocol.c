/*
 * protocol.c
 *		What is the same for all agents' requests.
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "pgprofile/serve/config.h"

int64
protocol_max_bytes(const Protocol *protocol)
{
	return protocol && protocol->max_bytes ? *protocol->max_bytes
										   : config.max_bytes;
}

bool
protocol_read(const Protocol *protocol, const Request *request,
			  const char *encoding, Bytes body, Batch *batch, Refusal *refusal)
{
	int64 limit = protocol_max_bytes(protocol);
	int64 room = limit;
	StringInfoData plain;
	bool is_read;

	batch->room = batch->limit = limit;
	initStringInfo(&plain);
	if (is_identity(encoding))
		is_read = protocol->read(request, body, batch, refusal);
	else
		is_read = unpack_body(body, encoding, &plain, &room, refusal) &&
				  protocol->read(request, bytes_in(&plain), batch, refusal);
	pfree(plain.data);
	if (!is_read && (room < 0 || batch->room < 0))
		refuse_size(refusal, limit);
	return is_read;
}

int
plain_status(const Refusal *refusal)
{
	return refusal->status == MHD_HTTP_UNPROCESSABLE_CONTENT
			   ? MHD_HTTP_BAD_REQUEST
			   : refusal->status;
}
