/*
 * pipeline.h
 *		Prepared statements that share one transaction and one round trip.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_PIPELINE_H
#define PGPROFILE_SERVE_DELIVERY_PIPELINE_H

#include "pgprofile/common/database.h"

/* Sees each statement's result, in order, up to the first that is an error. */
typedef void ResultHandler(const PGresult *result, void *argument);

typedef struct Pipeline
{
	Database *db;
	ResultHandler *handle;
	void *argument;
	Patience patience; /* for the whole of it */
	double began;
	bool has_failed;
} Pipeline;

extern Pipeline pipeline_begin(Database *db, double seconds,
							   ResultHandler *handle, void *argument);
extern void pipeline_add(Pipeline *pipeline, const char *name,
						 const Parameters *parameters);

/* Whether all is committed.  If not, the cause is in db->failure. */
extern bool pipeline_finish(Pipeline *pipeline);

#endif
