/*
 * explorer.c
 *		The page that shows a store, and the queries that it may ask for.
 *
 *		/				web/index.html
 *		/files/...		its styles and modules, by their path below src
 *		/query/NAME		{"rows": [...], "sql": "..."} for queries/NAME.sql
 *		/query/source	the same form, for the options of source_links.h
 */
#include "pgprofile/serve/explorer/explorer.h"

#include "common/string.h"

#include "pgprofile/serve/explorer/files.h"
#include "pgprofile/serve/explorer/queries.h"
#include "pgprofile/serve/explorer/reading.h"
#include "pgprofile/serve/explorer/source_links.h"

#define FILES "/files"
#define QUERY "/query/"
#define FORBIDDEN_SERVICE "this token may not read that service"

/* A search runs in a worker made from a blob, as it must in an SVG file. */
#define POLICY                                                                 \
	"default-src 'none'; script-src 'self'; style-src 'self'; "                \
	"img-src 'self'; connect-src 'self'; worker-src blob:; "                   \
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static const struct
{
	const char *suffix;
	const char *type;
} file_types[] = {
	{".html", "text/html; charset=utf-8"},
	{".css", "text/css; charset=utf-8"},
	{".js", "text/javascript; charset=utf-8"},
	{".svg", "image/svg+xml"},
};

static void
send_file(Request *request, const char *path)
{
	const char *text = explorer_file(path);

	for (size_t i = 0; text && i < lengthof(file_types); i++)
	{
		if (pg_str_endswith(path, file_types[i].suffix))
		{
			reply(request, MHD_HTTP_OK, file_types[i].type, text, strlen(text));
			return;
		}
	}
	reply_text(request, MHD_HTTP_NOT_FOUND, "there is no such file");
}

/*
 * The rows are JSON already.  The database has checked that the rest is UTF-8.
 */
static void
send_rows(Request *request, const char *rows, const char *sql)
{
	json_t *string = json_string(sql);
	char *quoted = json_dumps(string, JSON_ENCODE_ANY);
	char *body = psprintf("{\"rows\":%s,\"sql\":%s}", rows, quoted);

	reply(request, MHD_HTTP_OK, "application/json", body, strlen(body));
	pfree(body);
	free(quoted);
	json_decref(string);
}

static void
run_query(Request *request, const char *template)
{
	Database *db = reading_begin(request);
	Query query;
	Refusal refusal;
	PGresult *result = NULL;
	char *sql;

	if (db == NULL)
		return;
	query = query_complete(template, request, db);

	/*
	 * If the query were pulled up, the aggregate would copy its inputs, and so
	 * encode any merge among them.
	 */
	sql = psprintf("SELECT coalesce(json_agg(answer), '[]') "
				   "FROM (SELECT * FROM (%s) AS query OFFSET 0) AS answer",
				   query.sql.data);
	if (query.is_forbidden)
		refuse(&refusal, MHD_HTTP_FORBIDDEN, FORBIDDEN_SERVICE);
	else
		result = reading_run(request, db, (Statement){sql, query.parameters},
							 &refusal);
	reading_end(db);
	if (result)
		send_rows(request, PQgetvalue(result, 0, 0), query.shown.data);
	else
		reply_text(request, refusal.status, refusal.message);
	PQclear(result);
	pfree(sql);
	query_free(&query);
}

static void
send_source_links(Request *request)
{
	const char *service = request_argument(request, "service");
	char *rows;

	if (service == NULL || !may_read_service(request, service))
	{
		reply_text(request, MHD_HTTP_FORBIDDEN, FORBIDDEN_SERVICE);
		return;
	}
	rows = source_links_of(service);
	send_rows(request, rows, "");
	free(rows);
}

static void
add_headers(Request *request)
{
	reply_header(request, "Content-Security-Policy", POLICY);
	reply_header(request, "Referrer-Policy", "no-referrer");
	reply_header(request, "Cache-Control", "no-store");
}

void
explorer_answer(Request *request)
{
	const char *name = request->path + strlen(QUERY);
	char *path = psprintf("/pgprofile/serve/explorer/queries/%s.sql", name);
	const char *template = strchr(name, '/') ? NULL : explorer_file(path);
	const char *site = request_header(request, "Sec-Fetch-Site");

	pfree(path);

	/* Another site could not read the answer, but could time it, or load us. */
	if (site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0)
		reply_text(request, MHD_HTTP_FORBIDDEN,
				   "only the explorer's own page may ask for this");
	else if (strcmp(name, "source") == 0)
		send_source_links(request);
	else if (template)
		run_query(request, template);
	else
		reply_text(request, MHD_HTTP_NOT_FOUND, "there is no such query");
	add_headers(request);
}

void
explorer_send_file(Request *request)
{
	const char *path = request->path;

	if (strcmp(path, "/") == 0)
		send_file(request, "/pgprofile/serve/explorer/web/index.html");
	else if (strncmp(path, FILES, strlen(FILES)) == 0)
		send_file(request, path + strlen(FILES));
	else
		reply_text(request, MHD_HTTP_NOT_FOUND, "there is no such page");
	add_headers(request);
}
