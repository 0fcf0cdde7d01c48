/*
 * routes.c
 *		Which path does what, and for whom.
 */
#include "pgprofile/serve/routes.h"

#include <fnmatch.h>

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/delivery.h"
#include "pgprofile/serve/delivery/forward.h"
#include "pgprofile/serve/delivery/maintenance.h"
#include "pgprofile/serve/delivery/workers.h"
#include "pgprofile/serve/explorer/explorer.h"
#include "pgprofile/serve/protocols/protocol.h"
#include "pgprofile/serve/protocols/scrape.h"

static void
handle_health(Request *request)
{
	bool is_full = delivery_spool_usage().is_full;

	if (database_is_down() && is_full)
		reply_text(request, MHD_HTTP_SERVICE_UNAVAILABLE,
				   "the database is away, and nothing can be spooled");
	else if (database_is_down())
		reply_text(request, MHD_HTTP_OK, "ok, but the database is away");
	else if (config.spool && is_full)
		reply_text(request, MHD_HTTP_OK, "ok, but nothing can be spooled");
	else
		reply_text(request, MHD_HTTP_OK, "ok");
}

static void
handle_metrics(Request *request)
{
	SpoolUsage spool = delivery_spool_usage();
	StringInfoData text;

	initStringInfo(&text);
	write_counters(&text);
	write_gauge(&text, "spool_requests", "Requests in the spool.", spool.files);
	write_gauge(&text, "spool_bytes", "Their size on disk.", spool.bytes);
	write_gauge(&text, "spool_rejected", "Requests in rejected/.",
				spool.rejected);
	write_gauge(&text, "spool_full", "1 while the spool can take no request.",
				config.spool && spool.is_full);
	write_gauge(&text, "scrape_targets", "Targets that are being scraped.",
				scrape_target_count());
	write_gauge(&text, "forward_envelopes", "Envelopes that wait for Sentry.",
				forward_backlog());
	write_gauge(&text, "maintenance_blocker_pid",
				"A backend whose transaction keeps rows from expiring, or 0.",
				maintenance_blocker());
	write_gauge(&text, "database_up", "0 while the database is away.",
				!database_is_down());
	write_finding_gauges(&text);
	reply(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
		  text.data, text.len);
	pfree(text.data);
}

/* The first that matches counts.  An agent's address may have any path. */
static const Route routes[] = {
	{"*/api/*/envelope/", ACCESS_WRITE, .protocol = &sentry_protocol},
	{"*/api/*/envelope", ACCESS_WRITE, .protocol = &sentry_protocol},
	{"*/ingest", ACCESS_WRITE, .protocol = &ingest_protocol},
	{"*/push.v1.PusherService/Push", ACCESS_WRITE, .protocol = &push_protocol},
	{"*/v1development/profiles", ACCESS_WRITE, .protocol = &otlp_protocol},
	{"/healthz", ACCESS_ANYONE, .handle = handle_health},
	{"/metrics", ACCESS_READ, .handle = handle_metrics},
	{"/query/*", ACCESS_READ, .handle = explorer_answer,
	 .obeys_services = true},
	{"*", ACCESS_READ, .handle = explorer_send_file, .obeys_services = true,
	 .is_static = true},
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

static bool
has_method(const Request *request, const char *method)
{
	return strcmp(request->method, method) == 0;
}

static bool
is_preflight(const Route *route, const Request *request)
{
	return route->protocol && route->protocol->is_for_browsers &&
		   has_method(request, "OPTIONS");
}

static bool
check_method(const Route *route, const Request *request, Refusal *refusal)
{
	if (route->protocol == NULL)
		return has_method(request, "GET") || has_method(request, "HEAD") ||
			   refuse(refusal, MHD_HTTP_NOT_FOUND,
					  "no profiles are taken at this path");
	if (!has_method(request, "POST"))
		return refuse(refusal, MHD_HTTP_METHOD_NOT_ALLOWED, "use POST");

	/* Any page can make a browser post, with the credentials that it knows. */
	return route->protocol->is_for_browsers ||
		   request_header(request, "Origin") == NULL ||
		   refuse(refusal, MHD_HTTP_FORBIDDEN,
				  "this path takes nothing from a web page");
}

static bool
needs_token(const Route *route)
{
	if (config.no_auth || route->access == ACCESS_ANYONE)
		return false;
	return config.tokens || (route->access == ACCESS_READ && !route->is_static);
}

bool
route_admits(const Route *route, Request *request, Refusal *refusal)
{
	if (route->protocol && auth_key() && !auth_check_origin(request, refusal))
		return false;
	if (is_preflight(route, request))
		return true;
	if (!check_method(route, request, refusal))
		return false;
	if (!needs_token(route))
		return true;
	request->awaits_token = route->protocol && route->protocol->find_token &&
							!auth_has_offer(request);
	if (request->awaits_token)
		return true;
	return auth_check_token(request, route->access, refusal) &&
		   (request->visible.head == NULL || route->obeys_services ||
			refuse(
				refusal, MHD_HTTP_FORBIDDEN,
				"this covers all services, and the token may read only some"));
}

bool
route_admits_body(const Route *route, Request *request, Refusal *refusal)
{
	const char *encoding = request_header(request, "Content-Encoding");
	Str start = {request->body.data, Min(request->body.len, TOKEN_BYTES)};
	StringInfoData plain;

	initStringInfo(&plain);
	if (!is_identity(encoding))
	{
		unpack_start(start, encoding, &plain, TOKEN_BYTES);
		start = str_of_buffer(&plain);
	}
	request->body_token = route->protocol->find_token(start);
	request->awaits_token = false;
	pfree(plain.data);
	return auth_check_token(request, route->access, refusal);
}

typedef struct Posting
{
	const Protocol *protocol;
	const Request *request;
} Posting;

static bool
read_posting(void *argument, Batch *batch, Refusal *refusal)
{
	const Posting *p = argument;

	return protocol_read(p->protocol, p->request,
						 request_header(p->request, "Content-Encoding"),
						 str_of_buffer(&p->request->body), batch, refusal);
}

static void
answer_agent(const Protocol *protocol, Request *request, Refusal *refusal)
{
	if (refusal->status == 0)
	{
		Posting posting = {protocol, request};
		Batch batch;

		if (submit_batch(read_posting, &posting, &batch, refusal))
			protocol->reply_success(request, &batch);
		batch_free(&batch);
	}
	if (request->response == NULL)
	{
		protocol->reply_refusal(request, refusal);
		counter_add(COUNT_REFUSED, 1);
		log_sparingly("refused a request (%s) from %s with %d: %s",
					  protocol->name, request_peer(request).text,
					  request->status, refusal->message);
	}
}

static void
answer_preflight(Request *request)
{
	const char *asked =
		request_header(request, "Access-Control-Request-Headers");

	reply(request, MHD_HTTP_OK, "text/plain", "", 0);
	reply_header(request, "Access-Control-Allow-Methods", "POST");
	reply_header(request, "Access-Control-Allow-Headers", asked ? asked : "*");
	reply_header(request, "Access-Control-Max-Age", "3600");
}

void
route_answer(const Route *route, Request *request, Refusal *refusal)
{
	if (refusal->status == 0 && is_preflight(route, request))
		answer_preflight(request);
	else if (route->protocol)
		answer_agent(route->protocol, request, refusal);
	else if (refusal->status == 0)
		route->handle(request);
	else
		reply_text(request, refusal->status, refusal->message);

	if (route->protocol && route->protocol->is_for_browsers)
	{
		reply_header(request, "Access-Control-Allow-Origin", "*");
		reply_header(request, "Access-Control-Expose-Headers",
					 "x-sentry-error, x-sentry-rate-limits, retry-after");
		reply_header(request, "Cross-Origin-Resource-Policy", "cross-origin");
	}
	else if (request->status == MHD_HTTP_UNAUTHORIZED)
		reply_header(request, "WWW-Authenticate",
					 auth_key() ? "Bearer realm=\"pgprofile\""
								: "Basic realm=\"pgprofile\"");
	if (request->status == MHD_HTTP_METHOD_NOT_ALLOWED)
		reply_header(request, "Allow", "POST");
}
