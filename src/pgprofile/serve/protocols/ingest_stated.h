/*
 * ingest_stated.h
 *		What a request to /ingest states about the numbers in its file.
 *
 * Each function adds to "stated", a JSON object that becomes the argument of
 * profile_by_kind().  Only that function knows what the words mean.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_INGEST_STATED_H
#define PGPROFILE_SERVE_PROTOCOLS_INGEST_STATED_H

#include "pgprofile/serve/delivery/batch.h"

/* The arguments sampleRate, units and aggregationType. */
extern bool state_arguments(json_t *stated, const Request *request,
							Refusal *refusal);

/* The form's part sample_type_config.  What is malformed in it is ignored. */
extern void state_sample_types(json_t *stated, Str config);

/* Cuts the type of the profile off a name such as "shop.alloc_space". */
extern void state_suffix(json_t *stated, char *name);

/* The arguments "from" and "until", in nanoseconds; 0 if absent. */
extern void state_window(json_t *stated, int64 from, int64 until);

#endif
