/*
 * series.h
 *		What Pyroscope's labels mean, in both of its protocols.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_SERIES_H
#define PGPROFILE_SERVE_PROTOCOLS_SERIES_H

#include "pgprofile/serve/delivery/batch.h"

/* Start it with series_init(). */
typedef struct Series
{
	json_t *tags;
	char *service; /* the label service_name, or NULL */
	char *name;	   /* the label __name__, or NULL */

	/* The label __delta__ is "false", which asks for no differences. */
	bool is_difference;
} Series;

extern void series_init(Series *series);
extern void series_free(Series *series);
extern bool series_add_label(Series *series, Str name, Str value,
							 Refusal *refusal);

/* Whether newer agents' label otel.scope.name names this component. */
extern bool series_has_scope(const Series *series, const char *scope);

/* Whether the labels show that the sender has subtracted its counters. */
extern bool series_has_differences(const Series *series);

#endif
