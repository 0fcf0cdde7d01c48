/*
 * auth.h
 *		Who may write, and who may read.
 */
#ifndef PGPROFILE_SERVE_HTTP_AUTH_H
#define PGPROFILE_SERVE_HTTP_AUTH_H

#include "pgprofile/serve/http/http.h"

/* A token that writes cannot read, and one that reads cannot write. */
typedef enum Access
{
	ACCESS_ANYONE,
	ACCESS_READ,
	ACCESS_WRITE,
} Access;

/* Reads the file of tokens.  On failure, logs why and keeps those it had. */
extern bool auth_load_tokens(void);

/* The key that a Sentry SDK has sent, valid or not.  It may be empty. */
extern Bytes auth_sentry_key(const Request *request);

/* Whether the request has anything that could be a token. */
extern bool auth_has_offer(const Request *request);

/* Whether the request has a token with this access.  Sets its service. */
extern bool auth_check_token(Request *request, Access access, Refusal *refusal);

/*
 * For a server on loopback.  A web page can reach one under the page's own
 * name, by pointing that name at 127.0.0.1, and could then read the replies.
 */
extern bool auth_check_host(const Request *request, Refusal *refusal);

#endif
