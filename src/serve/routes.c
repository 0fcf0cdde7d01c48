/*
 * routes.c
 *		Which path does what, and for whom.
 */
#include "serve/routes.h"

#include <fnmatch.h>

#include "serve/config.h"
#include "serve/explorer.h"

static const Route routes[] = {
	{"*", ACCESS_READ, explorer_handle},
};

const Route *
route_find(const Request *request)
{
	const Route *route = routes;

	while (route < &routes[lengthof(routes) - 1] &&
		   fnmatch(route->pattern, request->path, 0) != 0)
		route++;
	return route;
}

bool
route_admits(const Route *route, Request *request, Refusal *refusal)
{
	if (strcmp(request->method, "GET") != 0 &&
		strcmp(request->method, "HEAD") != 0)
		return refuse(refusal, MHD_HTTP_NOT_FOUND,
					  "no profiles are taken here");
	return route->access == ACCESS_ANYONE || config.tokens == NULL ||
		   auth_check_token(request, route->access, refusal);
}

void
route_answer(const Route *route, Request *request, Refusal *refusal)
{
	if (refusal->status == 0)
		route->handle(request);
	else
		reply_text(request, refusal->status, refusal->message);
	if (request->status == MHD_HTTP_UNAUTHORIZED)
		reply_header(request, "WWW-Authenticate", "Basic realm=\"pgprofile\"");
}
