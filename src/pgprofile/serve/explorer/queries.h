/*
 * queries.h
 *		Completes the explorer's queries, which are the files in queries/.
 *
 * A query names what it needs in braces:
 *
 *		{ext}			the extension's schema
 *		{store}.spans	a relation or a function of the store
 *		{service}		an argument of the request, or NULL if it is absent
 *		{rows}			a file in queries/parts/, chosen by the arguments
 *		{before.rows}	the same, with "before.from" in place of "from"
 *
 * An argument that the side before does not give is that of the side after.  If
 * it gives an empty one, it has none.
 *
 * So a request chooses among our texts, and adds only parameters to them.
 *
 * A query has no other way to name the store, so this is also where a token is
 * held to its services.  For such a token, a relation becomes a subquery with
 * only their rows.  A function's first argument must be {service}, and one of
 * them.  A relation without the column "service" is an error, and any other use
 * of {store} is forbidden, so a new query fails rather than shows too much.
 */
#ifndef PGPROFILE_SERVE_EXPLORER_QUERIES_H
#define PGPROFILE_SERVE_EXPLORER_QUERIES_H

#include "pgprofile/serve/http/http.h"
#include "pgprofile/serve/delivery/session.h"

typedef struct Query
{
	StringInfoData sql;
	Parameters parameters;
	StringInfoData shown; /* with literals for parameters: never run by us */
	char *visible;	   /* the array of the token's services, or NULL for all */
	bool is_forbidden; /* for the request's token; it must not be run */
} Query;

/* The request must outlive the query.  Its arguments must be UTF-8. */
extern Query query_complete(const char *template, const Request *request,
							const Database *db);
extern void query_free(Query *query);

/* Whether the request's token may.  A NULL service means all of them. */
extern bool may_read_service(const Request *request, const char *service);

#endif
