/*
 * queries.h
 *		Completes the explorer's queries, which are the files in queries/.
 *
 * A query names what it needs in braces:
 *
 *		{ext} {store}	the extension's schema, and the store
 *		{service}		an argument of the request, or NULL if it is absent
 *		{rows}			a file in queries/parts/, chosen by the arguments
 *		{before.rows}	the same, with "before.from" in place of "from"
 *
 * So a request chooses among our texts, and adds only parameters to them.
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
} Query;

/* The request must outlive the query.  Its arguments must be UTF-8. */
extern Query query_complete(const char *template, const Request *request,
							const Database *db);
extern void query_free(Query *query);

#endif
