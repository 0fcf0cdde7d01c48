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
} Series;

extern void series_init(Series *series);
extern void series_free(Series *series);
extern bool series_add_label(Series *series, Bytes name, Bytes value,
							 Refusal *refusal);

/* The kind that one of Pyroscope's names of profiles stands for, or NULL. */
extern const char *kind_named(const char *name);

#endif
