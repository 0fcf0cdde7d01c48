/*
 * outgoing.h
 *		Posts to an address that the operator has named.
 *
 * A post goes to that address and no other: a redirect is not followed, and the
 * only proxy is the one given, whatever the environment says.  It ends within
 * --timeout, or as soon as the server stops.  The address and the headers may
 * hold secrets, and the reply may quote them, so an outcome has none of them.
 */
#ifndef PGPROFILE_SERVE_HTTP_OUTGOING_H
#define PGPROFILE_SERVE_HTTP_OUTGOING_H

#include "pgprofile/serve/http/http.h"

#include <curl/curl.h>

#include "fe_utils/simple_list.h"

/* Whether a URL begins with http:// or https://, and is all ASCII. */
extern bool is_web_address(const char *url);

/* For requests of other kinds.  It uses this proxy, or none if that is NULL. */
extern CURL *outgoing_handle(const char *proxy);

/* It keeps its connection open between posts.  One thread may use it. */
typedef struct Outgoing Outgoing;

/* Call it before any thread starts.  The proxy may be NULL. */
extern Outgoing *outgoing_create(const char *url, const char *proxy);
extern void outgoing_destroy(Outgoing *outgoing);

typedef struct PostOutcome
{
	int status;		 /* 0 if no reply came */
	int retry_after; /* the seconds that Retry-After asks for, or 0 */
	char text[128];	 /* for the log: the status, or why there is none */
} PostOutcome;

/* Each header is "Name: value".  One with a control character is left out. */
extern PostOutcome outgoing_post(Outgoing *outgoing,
								 const SimpleStringList *headers, Str body);

/* The last reply's header that is the index-th of this name, or NULL. */
extern const char *outgoing_reply_header(Outgoing *outgoing, const char *name,
										 int index);

/* Whether the receiver is down or busy, so that the post may succeed later. */
extern bool outcome_is_temporary(const PostOutcome *outcome);

#endif
