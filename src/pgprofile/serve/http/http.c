/*
 * http.c
 *		A request, and its reply.
 */
#include "pgprofile/serve/http/http.h"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include "pgprofile/serve/threads.h"

#define FORM_BUFFER_BYTES (32 * 1024)

const char *
request_argument(const Request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection,
									   MHD_GET_ARGUMENT_KIND, name);
}

const char *
request_header(const Request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND,
									   name);
}

bool
request_has_type(const Request *request, const char *type)
{
	const char *header = request_header(request, "Content-Type");

	return header && pg_strncasecmp(header, type, strlen(type)) == 0;
}

int
request_socket(const Request *request)
{
	return MHD_get_connection_info(request->connection,
								   MHD_CONNECTION_INFO_CONNECTION_FD)
		->connect_fd;
}

Peer
request_peer(const Request *request)
{
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);
	Peer peer = {"an unknown address"};

	if (getpeername(request_socket(request), (struct sockaddr *) &address,
					&size) == 0)
		getnameinfo((struct sockaddr *) &address, size, peer.text,
					sizeof(peer.text), NULL, 0, NI_NUMERICHOST);
	return peer;
}

bool
request_is_abandoned(const Request *request)
{
	struct pollfd client = {request_socket(request), POLLIN};
	char byte;

#ifdef POLLRDHUP
	/* This sees the end even behind unread bytes, such as a TLS alert. */
	client.events |= POLLRDHUP;
#endif
	if (is_stopping())
		return true;
	if (poll(&client, 1, 0) <= 0)
		return false;
	return client.revents != POLLIN || recv(client.fd, &byte, 1, MSG_PEEK) <= 0;
}

typedef struct Form
{
	FormPart *parts;
	int count;
	const char *repeated; /* the name of a part that came twice */
} Form;

static enum MHD_Result
gather_part(void *argument, enum MHD_ValueKind kind, const char *name,
			const char *filename, const char *type, const char *encoding,
			const char *data, uint64_t offset, size_t size)
{
	Form *form = argument;

	for (int i = 0; name && i < form->count; i++)
	{
		StringInfo content = &form->parts[i].content;

		if (strcmp(name, form->parts[i].name) != 0)
			continue;
		if (content->data == NULL)
			initStringInfo(content);
		if (offset != content->len)
			form->repeated = form->parts[i].name;
		appendBinaryStringInfo(content, data, size);
	}
	return MHD_YES;
}

/*
 * libmicrohttpd knows "boundary=" only in lower case, and takes all that
 * follows for the boundary, even "; charset=utf-8".  It cannot be given another
 * header, so this edits the one in its buffer.  No boundary has a semicolon.
 */
static void
isolate_boundary(const Request *request)
{
	char *name =
		strcasestr(request_header(request, "Content-Type"), "boundary=");
	char *end;

	if (name == NULL)
		return;
	for (char *c = name; *c != '='; c++)
		*c = pg_ascii_tolower(*c);
	end = name + strcspn(name, ";");
	while (end[-1] == ' ' || end[-1] == '\t')
		end--;
	*end = '\0';
}

bool
request_form(const Request *request, Str body, FormPart *parts, int count,
			 Refusal *refusal)
{
	Form form = {parts, count};
	struct MHD_PostProcessor *processor;
	bool is_valid;

	isolate_boundary(request);
	processor = MHD_create_post_processor(
		request->connection, FORM_BUFFER_BYTES, gather_part, &form);
	if (processor == NULL)
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "Content-Type has no usable boundary");
	is_valid = MHD_post_process(processor, body.data, body.len) == MHD_YES;
	if (MHD_destroy_post_processor(processor) != MHD_YES || !is_valid)
		return refuse(refusal, MHD_HTTP_UNPROCESSABLE_CONTENT,
					  "the multipart body is malformed or cut short");
	if (form.repeated)
		return refuse(refusal, MHD_HTTP_UNPROCESSABLE_CONTENT,
					  "the form has more than one part \"%s\"", form.repeated);
	return true;
}

void
reply(Request *request, int status, const char *content_type, const char *body,
	  size_t length)
{
	request->status = status;
	request->response = MHD_create_response_from_buffer(length, (void *) body,
														MHD_RESPMEM_MUST_COPY);
	if (request->response == NULL)
		pg_fatal("out of memory");
	reply_header(request, "Content-Type", content_type);

	/* An error may quote the request, and must not be taken for a page. */
	reply_header(request, "X-Content-Type-Options", "nosniff");
}

void
reply_text(Request *request, int status, const char *line)
{
	char *text = psprintf("%s\n", line);

	reply(request, status, "text/plain; charset=utf-8", text, strlen(text));
	pfree(text);
}

void
reply_json(Request *request, int status, json_t *value)
{
	char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);

	if (text == NULL)
		reply_text(request, MHD_HTTP_INTERNAL_SERVER_ERROR,
				   "the reply cannot be written as JSON");
	else
		reply(request, status, "application/json", text, strlen(text));
	free(text);
	json_decref(value);
}

void
reply_header(Request *request, const char *name, const char *value)
{
	MHD_add_response_header(request->response, name, value);
}
