/*
 * routes.h
 *		Which path does what, and for whom.
 */
#ifndef PGPROFILE_SERVE_ROUTES_H
#define PGPROFILE_SERVE_ROUTES_H

#include "pgprofile/serve/http/auth.h"

/* It has either a handler, for GET, or a protocol, for POST. */
typedef struct Route
{
	const char *pattern; /* for fnmatch() */
	Access access;

	/* Without this, a read token that is bound to services is refused. */
	bool obeys_services;

	/* It has nothing from the store, so it needs no key. */
	bool is_static;

	void (*handle)(Request *request);
	const struct Protocol *protocol;
} Route;

/* Never NULL, since the last route matches any path. */
extern const Route *route_find(const Request *request);

/* Checks the method and the token, before the body is read. */
extern bool route_admits(const Route *route, Request *request,
						 Refusal *refusal);

/*
 * For a request that awaits_token, once its body has ended or has TOKEN_BYTES.
 * No more than that is held or decompressed for a sender who may be unknown.
 */
#define TOKEN_BYTES (16 * 1024)
extern bool route_admits_body(const Route *route, Request *request,
							  Refusal *refusal);

/* Replies: with the refusal, if its status is set. */
extern void route_answer(const Route *route, Request *request,
						 Refusal *refusal);

#endif
