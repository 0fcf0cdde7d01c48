/*
 * ingest_query.h
 *		Parses the name and the times in the query of Pyroscope's /ingest.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_INGEST_QUERY_H
#define PGPROFILE_SERVE_PROTOCOLS_INGEST_QUERY_H

#include "pgprofile/serve/protocols/series.h"

/* Reads "app{key=value,key=value}".  The app becomes the series' name. */
extern bool read_series_name(const char *text, Series *series,
							 Refusal *refusal);

/* Reads an argument such as "from" to nanoseconds; 0 if it is absent. */
extern bool read_time_argument(const Request *request, const char *name,
							   int64 now, int64 *time, Refusal *refusal);

#endif
