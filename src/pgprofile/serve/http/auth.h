/*
 * auth.h
 *		Who may write, and who may read.
 *
 * With --tokens both need a token, and with --no-auth neither does.  By default
 * the server is on loopback.  Then reading needs a key, which is a read token
 * that we make up, and anything may write but the web pages of other hosts.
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

extern void auth_create_key(void);

/* NULL with --tokens or --no-auth. */
extern const char *auth_key(void);

/* The key that a Sentry SDK has sent, valid or not.  It may be empty. */
extern Str auth_sentry_key(const Request *request);

/* Whether the request has anything that could be a token. */
extern bool auth_has_offer(const Request *request);

/* Whether the request has a token with this access.  Sets its services. */
extern bool auth_check_token(Request *request, Access access, Refusal *refusal);

/*
 * For a server on loopback.  A web page can reach one under the page's own
 * name, by pointing that name at 127.0.0.1, and could then read the replies.
 */
extern bool auth_check_host(const Request *request, Refusal *refusal);

/* Refuses a request from a web page that is not this machine's. */
extern bool auth_check_origin(const Request *request, Refusal *refusal);

#endif
