/*
 * pipeline.c
 *		Prepared statements that share one transaction and one round trip.
 */
#include "pgprofile/serve/delivery/pipeline.h"

#include "pgprofile/common/flush.h"

#define LARGE_BYTES (1 << 20)

Pipeline
pipeline_begin(Database *db, double seconds, ResultHandler *handle,
			   void *argument)
{
	return (Pipeline){db, handle, argument, {seconds}, steady_time()};
}

/* Only the first failure is reported, since it causes the others. */
static void
fail(Pipeline *pipeline, Report failure)
{
	if (!pipeline->has_failed)
		database_fail(pipeline->db, failure);
	pipeline->has_failed = true;
}

/* Closing rolls back, so that nothing is committed with a statement missing. */
static void
break_off(Pipeline *pipeline)
{
	database_close(pipeline->db);
	fail(pipeline, (Report){"the connection to the database has ended"});
}

static bool
has_large_value(const Parameters *p)
{
	for (int i = 0; i < p->count; i++)
	{
		if (p->lengths[i] >= LARGE_BYTES)
			return true;
	}
	return false;
}

/* A large statement is flushed, or each later one would write a piece of it. */
void
pipeline_add(Pipeline *pipeline, const char *name, const Parameters *p)
{
	PGconn *conn = pipeline->db->conn;

	if (pipeline->has_failed)
		return;
	if (!PQenterPipelineMode(conn) ||
		!PQsendQueryPrepared(conn, name, p->count, p->values, p->lengths,
							 p->formats, false) ||
		(has_large_value(p) && flush_steadily(conn) < 0))
		break_off(pipeline);
}

/* Returns whether there may be more to read before the end of the pipeline. */
static bool
read_result(Pipeline *pipeline)
{
	Database *db = pipeline->db;
	PGresult *result;
	bool is_end;

	if (PQstatus(db->conn) != CONNECTION_OK)
	{
		break_off(pipeline);
		return false;
	}
	if (!database_await(db, &pipeline->patience, pipeline->began))
	{
		pipeline->has_failed = true;
		return false;
	}

	/* A NULL follows each statement's result. */
	result = PQgetResult(db->conn);
	is_end = PQresultStatus(result) == PGRES_PIPELINE_SYNC;
	if (result && !is_end && !pipeline->has_failed)
	{
		pipeline->handle(result, pipeline->argument);
		if (has_failed(result))
			fail(pipeline, report_of(result));
	}
	PQclear(result);
	return !is_end;
}

bool
pipeline_finish(Pipeline *pipeline)
{
	Database *db = pipeline->db;

	if (!PQpipelineSync(db->conn))
		break_off(pipeline);
	while (read_result(pipeline))
		;
	if (db->conn && !PQexitPipelineMode(db->conn))
		database_close(db);
	return !pipeline->has_failed;
}
