/*
 * letter.c
 *		An envelope that waits to be forwarded, as a file of an outbox.
 */
#include "pgprofile/serve/delivery/letter.h"

#include "pgprofile/common/clock.h"
#include "pgprofile/serve/delivery/upstream.h"
#include "pgprofile/serve/http/auth.h"
#include "pgprofile/serve/http/json_text.h"
#include "pgprofile/serve/http/pack.h"
#include "pgprofile/serve/http/unpack.h"

/*
 * From these Sentry learns the browser, the page's site and the user's address.
 */
static json_t *
describe_sender(const Request *request)
{
	static const char *const names[] = {"User-Agent", "Origin", "Referer"};
	const char *earlier = request_header(request, "X-Forwarded-For");
	json_t *sender = json_object();

	/* jansson sets nothing for a value that is absent, or not UTF-8. */
	for (size_t i = 0; i < lengthof(names); i++)
		json_object_set_new(sender, names[i],
							json_string(request_header(request, names[i])));
	json_object_set_new(sender, "X-Forwarded-For",
						json_sprintf("%s%s%s", earlier ? earlier : "",
									 earlier ? ", " : "",
									 request_peer(request).text));
	return sender;
}

void
letter_encode(const Request *request, const char *service,
			  const json_t *envelope_header, Str items, StringInfo file)
{
	json_t *header = json_deep_copy(envelope_header);

	upstream_blank_key(header, auth_sentry_key(request));
	append_json(file, json_pack("{ss sI so}", "service", service, "received",
								(json_int_t) wall_time(), "sender",
								describe_sender(request)));
	appendStringInfoChar(file, '\n');
	append_json(file, header);
	appendStringInfoChar(file, '\n');
	append_str(file, items);
	pack_gzip(file);
}

bool
letter_decode(Letter *letter, Str file, int64 room, Refusal *refusal)
{
	json_int_t received;
	size_t length;

	*letter = (Letter){0};
	initStringInfo(&letter->text);
	if (!unpack_body(file, "gzip", &letter->text, &room, refusal))
		return false;
	length = strcspn(letter->text.data, "\n");
	letter->label = json_loadb(letter->text.data, length, 0, NULL);
	if (json_unpack(letter->label, "{ss sI so}", "service", &letter->service,
					"received", &received, "sender", &letter->sender) != 0)
		return refuse(refusal, MHD_HTTP_UNPROCESSABLE_CONTENT,
					  "it is not an envelope that this version can read");
	letter->received = received;
	letter->envelope =
		(Str){letter->text.data + length, letter->text.len - length};
	return true;
}

void
letter_free(Letter *letter)
{
	json_decref(letter->label);
	pfree(letter->text.data);
}
