/*
 * batch.h
 *		What one request asks to have stored, whatever its protocol.
 *
 * A batch is the bytes of its files, a JSON array that says what each is, and a
 * JSON array of spans.  insert.c turns it into statements, and the spool keeps
 * it as it is.  It has no credentials, and nothing that differs when an
 * agent sends a request again, so its hash tells a repeat.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_BATCH_H
#define PGPROFILE_SERVE_DELIVERY_BATCH_H

#include "pgprofile/serve/http/unpack.h"

#define MAX_BATCH_PROFILES 10000
#define MAX_SERVICE_BYTES 256
#define MAX_TAGS 128
#define MAX_TAGS_BYTES 16384 /* as JSON */

#define BATCH_KEY_BYTES 16

typedef struct Batch
{
	int64 received; /* nanoseconds; the time of a profile that has none */
	StringInfoData parts;
	StringInfoData spans;
	StringInfoData files;

	/* The rest is for while it is built. */
	int64 room; /* bytes that may still be added */
	int part_count;
	char event_id[37]; /* for Sentry's reply */
} Batch;

/* Where a file is among a batch's. */
typedef struct Place
{
	int start;
	int length;
} Place;

/* A file, and what the request says of it.  Only the file is required. */
typedef struct Part
{
	Place file;

	/* The statement of insert.c that reads it, unless that is "file". */
	const char *reading;
	const char *format;	 /* else it is detected */
	const char *service; /* else the file's, or unknown_service */
	const char *kind;	 /* else the store goes by the metrics */
	int64 at;			 /* nanoseconds; else the profile's start */
	json_t *tags;
	json_t *labels; /* for "labelled": the mapping of profile_relabel() */

	Place earlier; /* for "counters": the heap profile before this one */
} Part;

/* Times are microseconds. */
typedef struct RootSpan
{
	const char *service;
	const char *trace_id;
	const char *span_id;
	const char *name;
	int64 start;
	int64 end;

	/* These may be NULL. */
	const char *op;
	const char *profiler_id;
	const char *thread_id;
	const char *release;
	const char *environment;
} RootSpan;

extern void batch_init(Batch *batch, int64 received);
extern void batch_free(Batch *batch);
extern bool batch_is_empty(const Batch *batch);

/* Unpacks a file to the end of batch->files. */
extern bool batch_add_file(Batch *batch, Bytes content, Place *place,
						   Refusal *refusal);

/* Adds bytes that are not stored, but tell this request from a like one. */
extern bool batch_add_mark(Batch *batch, Bytes mark, Refusal *refusal);

/* These copy what they need. */
extern bool batch_add_part(Batch *batch, const Part *part, Refusal *refusal);
extern bool batch_add_span(Batch *batch, const RootSpan *span,
						   Refusal *refusal);

/* Sets a member of a JSON object, within the limits on tags. */
extern bool set_tag(json_t *tags, Bytes name, Bytes value, Refusal *refusal);

/* Whether PostgreSQL's text can hold this: UTF-8 without zero bytes. */
extern bool is_text(Bytes bytes);

extern void batch_key(const Batch *batch, char key[BATCH_KEY_BYTES]);

/* To and from a file of the spool.  Decoding adds to an empty batch. */
extern void batch_encode(const Batch *batch, StringInfo out);
extern bool batch_decode(Batch *batch, Bytes encoded, Refusal *refusal);

#endif
