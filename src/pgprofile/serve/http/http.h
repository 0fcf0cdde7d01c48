/*
 * http.h
 *		A request, and its reply.
 *
 * Each connection has a thread, so a handler may block.  It is called once the
 * request has arrived whole and has been authorized, and must reply once.
 * explorer/reading.h has an example.
 */
#ifndef PGPROFILE_SERVE_HTTP_HTTP_H
#define PGPROFILE_SERVE_HTTP_HTTP_H

#include "pgprofile/serve/log.h"
#include "wire/str.h"

#include "fe_utils/simple_list.h"

#include <jansson.h>
#include <microhttpd.h>

typedef struct Request
{
	struct MHD_Connection *connection;
	const char *method;
	const char *path; /* decoded, without the query */
	StringInfoData body;
	char *service; /* the one that its write token is bound to, or NULL */
	SimpleStringList visible; /* those of its read token; empty for all */

	/* For a request that has no token in its headers, but may in its body. */
	bool awaits_token;
	char *body_token;

	int status;
	struct MHD_Response *response;
} Request;

/*
 * These give NULL for what is absent.  Arguments are decoded and have no zero
 * bytes, but need not be UTF-8.
 */
extern const char *request_argument(const Request *request, const char *name);
extern const char *request_header(const Request *request, const char *name);

/* Whether Content-Type begins so. */
extern bool request_has_type(const Request *request, const char *type);

extern int request_socket(const Request *request);

typedef struct Peer
{
	char text[64];
} Peer;

/* The client's IP address. */
extern Peer request_peer(const Request *request);

/* Whether the client has closed the connection, or the server is stopping. */
extern bool request_is_abandoned(const Request *request);

/* A part of a form.  Its content.data stays NULL if it is absent. */
typedef struct FormPart
{
	const char *name;
	StringInfoData content;
} FormPart;

/*
 * Splits the body of a request whose type is multipart/form-data.  The caller
 * frees the parts, even on failure.
 */
extern bool request_form(const Request *request, Str body, FormPart *parts,
						 int count, Refusal *refusal);

/* Copies the body. */
extern void reply(Request *request, int status, const char *content_type,
				  const char *body, size_t length);

/* A line of plain text. */
extern void reply_text(Request *request, int status, const char *line);

/* Takes over the reference to the value. */
extern void reply_json(Request *request, int status, json_t *value);

/* Adds a header, after one of the above. */
extern void reply_header(Request *request, const char *name, const char *value);

#endif
