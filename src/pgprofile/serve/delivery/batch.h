/*
 * batch.h
 *		What one request asks to have stored, whatever its protocol.
 *
 * A batch is the bytes of its files, the parts, which say what each file is,
 * and spans.  insert.c turns it into statements, and spool_file.c into a file.
 * Its key is a hash of all but its time of arrival, and identifies a repeat;
 * see protocol_mark().  It has no credentials.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_BATCH_H
#define PGPROFILE_SERVE_DELIVERY_BATCH_H

#include "pgprofile/serve/http/unpack.h"

#include "fe_utils/simple_list.h"

#define MAX_BATCH_PROFILES 10000

/* sql/store/intake.sql applies the same limits to those that a file names. */
#define MAX_SERVICE_BYTES 256
#define MAX_TAGS 128
#define MAX_TAGS_BYTES 16384 /* as JSON */

#define BATCH_KEY_BYTES 16

/* How a file becomes rows.  Each has a function in sql/store/intake.sql. */
typedef enum Reading
{
	READ_FILE,	   /* with what the request says of it */
	READ_OTLP,	   /* with the service and tags of its resource */
	READ_SENTRY,   /* with the tags in its metadata */
	READ_COUNTERS, /* less an earlier heap profile; only in 1.1's spool */
	READ_ITEM,	   /* not at all: it is a Sentry item for other_items */
} Reading;

#define READING_COUNT (READ_ITEM + 1)

/*
 * Whether a file may have counters that run from the start of its process, and
 * what becomes of the first such file; see sql/store/counters.sql.
 */
typedef enum Snapshots
{
	SNAPSHOTS_NONE, /* the sender is known to send differences */
	SNAPSHOTS_IN_FILES,
	SNAPSHOTS_OF_STREAM,
	SNAPSHOTS_OF_TARGET,
} Snapshots;

#define SNAPSHOTS_COUNT (SNAPSHOTS_OF_TARGET + 1)

/* For the database and the spool.  The first is NULL. */
extern const char *const snapshots_names[SNAPSHOTS_COUNT];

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
	Reading reading;
	const char *format;	 /* else it is detected */
	const char *service; /* else the file's, or unknown_service */
	const char *kind;	 /* else the store goes by the metrics */
	int64 at;			 /* nanoseconds; else the profile's start */
	json_t *tags;

	/* These are for READ_FILE. */
	json_t *labels; /* the mapping of profile_relabel() */
	json_t *stated; /* the argument of profile_by_kind() */
	Snapshots snapshots;

	Place earlier; /* for READ_COUNTERS: the heap profile before this one */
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

/* A Part as a batch keeps it: its JSON is the text that the database gets. */
typedef struct BatchPart
{
	Reading reading;
	Place file;
	Place earlier;
	int64 at;
	const char *format;
	const char *service;
	const char *kind;
	const char *tags;
	const char *labels;
	const char *stated;
	Snapshots snapshots;
} BatchPart;

/* The profiles that the database left out of a batch that it has stored. */
typedef struct Omission
{
	int64 profiles;
	Refusal cause; /* of the last one */
} Omission;

typedef struct Batch
{
	int64 received; /* nanoseconds; the time of a profile that has none */
	StringInfoData files;
	BatchPart *parts;
	int part_count;
	RootSpan *spans;
	int span_count;
	SimpleStringList strings; /* those of the parts and spans */

	Omission *omission; /* set by the insert, for the reply */

	/* A batch from the spool keeps the key under which it was first tried. */
	bool has_key;
	char key[BATCH_KEY_BYTES];

	/* The rest is for while it is built. */
	int64 limit;	   /* the room that it had at first */
	int64 room;		   /* bytes that may still be added */
	char event_id[37]; /* for Sentry's reply */
} Batch;

extern void batch_init(Batch *batch, int64 received);
extern void batch_free(Batch *batch);
extern bool batch_is_empty(const Batch *batch);

/* Decompresses a file to the end of batch->files. */
extern bool batch_add_file(Batch *batch, Str content, Place *place,
						   Refusal *refusal);

/* Copies bytes there as they are, even if they are compressed. */
extern bool batch_add_bytes(Batch *batch, Str content, Place *place,
							Refusal *refusal);

static inline Str
batch_file(const Batch *batch, Place place)
{
	return (Str){batch->files.data + place.start, place.length};
}

/* Adds bytes that are not stored, but are hashed into the batch's key. */
extern bool batch_add_mark(Batch *batch, Str mark, Refusal *refusal);

/* These copy what they need. */
extern bool batch_add_part(Batch *batch, const Part *part, Refusal *refusal);
extern bool batch_add_span(Batch *batch, const RootSpan *span,
						   Refusal *refusal);

/* Checks the length of a service's or a kind's name, which may be NULL. */
extern bool check_name(const char *what, const char *name, Refusal *refusal);

/* Sets a member of a JSON object, within the limits on tags. */
extern bool set_tag(json_t *tags, Str name, Str value, Refusal *refusal);

/* Whether PostgreSQL's text can hold this: UTF-8 without zero bytes. */
extern bool is_text(Str bytes);

/* A hash of all but the time of arrival, for the store's table "requests". */
extern void batch_key(const Batch *batch, char key[BATCH_KEY_BYTES]);

#endif
