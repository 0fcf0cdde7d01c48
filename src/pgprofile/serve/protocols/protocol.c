/*
 * protocol.c
 *		What is the same for all agents' requests.
 */
#include "pgprofile/serve/protocols/protocol.h"

#include <unistd.h>

#include "pgprofile/serve/config.h"

int64
protocol_max_bytes(const Protocol *protocol)
{
	return protocol && protocol->max_bytes ? *protocol->max_bytes
										   : config.max_bytes;
}

bool
protocol_read(const Protocol *protocol, const Request *request,
			  const char *encoding, Str body, Batch *batch, Refusal *refusal)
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
		is_read =
			unpack_body(body, encoding, &plain, &room, refusal) &&
			protocol->read(request, str_of_buffer(&plain), batch, refusal);
	pfree(plain.data);
	if (!is_read && (room < 0 || batch->room < 0))
		refuse_size(refusal, limit);
	return is_read;
}

/* Behind proxies, the sender is the first address in X-Forwarded-For. */
static bool
mark_sender(const Request *request, Batch *batch, Refusal *refusal)
{
	const char *forwarded = request_header(request, "X-Forwarded-For");
	Peer peer = request_peer(request);
	const char *sender = forwarded ? forwarded : peer.text;

	return batch_add_mark(batch, (Str){sender, strcspn(sender, ",")}, refusal);
}

/* The spool keeps a batch's key, so even a random one is stored only once. */
bool
protocol_mark(const Request *request, bool states_id_or_time, Batch *batch,
			  Refusal *refusal)
{
	char nonce[BATCH_KEY_BYTES];

	if (states_id_or_time)
		return mark_sender(request, batch, refusal);
	if (getentropy(nonce, sizeof(nonce)) != 0)
		pg_fatal("could not generate random bytes: %m");
	return batch_add_mark(batch, (Str){nonce, sizeof(nonce)}, refusal);
}

int
plain_status(const Refusal *refusal)
{
	return refusal->status == MHD_HTTP_UNPROCESSABLE_CONTENT
			   ? MHD_HTTP_BAD_REQUEST
			   : refusal->status;
}
