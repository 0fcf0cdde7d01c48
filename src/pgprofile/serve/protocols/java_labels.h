/*
 * java_labels.h
 *		The labels that Pyroscope's Java agent sends beside a JFR file.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_JAVA_LABELS_H
#define PGPROFILE_SERVE_PROTOCOLS_JAVA_LABELS_H

#include "pgprofile/serve/delivery/batch.h"

/* The argument of profile_relabel() that puts them on the samples, or NULL. */
extern json_t *read_java_labels(Str packed, int64 *room, Refusal *refusal);

#endif
