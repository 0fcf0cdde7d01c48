/*
 * datum.h
 *		Arguments in and datums out, for every SQL-callable function.
 *
 * Profiles hold UTF-8 whatever the database's encoding, so all text that
 * crosses this boundary is converted here.
 */
#ifndef PROFILE_PG_DATUM_DATUM_H
#define PROFILE_PG_DATUM_DATUM_H

#include "storage/source.h"
#include "storage/value.h"

#include "fmgr.h"
#include "utils/array.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#define NS_PER_USEC 1000

/* Begins a function's definition.  These are all that the library exports. */
#define SQL_FUNCTION(name)                                                     \
	extern __attribute__((visibility("default")))                              \
	Datum name(PG_FUNCTION_ARGS);                                              \
	PG_FUNCTION_INFO_V1(name);                                                 \
	Datum name(PG_FUNCTION_ARGS)

/* How much of a value to fetch from TOAST. */
typedef enum Need
{
	NEED_HEADER,
	NEED_STACKS, /* what a merge reads */
	NEED_ALL
} Need;

/* A profile argument, or NULL for a null.  A lazy value is not flattened. */
extern const Value *arg_value(FunctionCallInfo fcinfo, int arg, Need need);
extern const Value *datum_value(Datum value, Need need);

/* Likewise, but it may be deferred; see storage/restack.h. */
extern const Value *arg_unsettled(FunctionCallInfo fcinfo, int arg, Need need);

/* A profile argument, decoded. */
extern Profile *arg_profile(FunctionCallInfo fcinfo, int arg);
extern Profile *datum_profile(Datum datum);

/* Likewise, perhaps without frames and stacks.  It must not be NULL. */
extern const Profile *arg_samples(FunctionCallInfo fcinfo, int arg);

/*
 * Likewise, in stored form.  A lazy value is flattened, with one exception: for
 * NEED_HEADER, a thin value gives its own header, which has the original's
 * summary, counts and digest, unless it is a sum.
 */
extern Stored *arg_stored(FunctionCallInfo fcinfo, int arg, Need need);
extern Stored *datum_stored(Datum value, Need need);

/* Whether a profile is really a parcel; see pg/types/parcels.c. */
extern bool datum_is_parcel(Datum value);

/* A text argument in UTF-8; NO_STR for a null, or one that the call lacks. */
extern Str arg_text(FunctionCallInfo fcinfo, int arg);

/* Likewise, the bytes of any varlena argument as they are. */
extern Str arg_bytes(FunctionCallInfo fcinfo, int arg);

/* The name of a format, or NULL for a null. */
extern const char *arg_format(FunctionCallInfo fcinfo, int arg);

/* A jsonb argument, which must not be null, as JSON text in UTF-8. */
extern Str arg_jsonb_text(FunctionCallInfo fcinfo, int arg);

/* False for a null. */
extern bool arg_flag(FunctionCallInfo fcinfo, int arg);

/* The elements of a text[] in UTF-8.  A null is the empty text. */
extern Str *texts_in(ArrayType *array, int *count);

/* The bytes of a varlena that is not toasted. */
extern Str varlena_bytes(const struct varlena *value);

/* A varlena whose parts are fetched from TOAST as they are needed. */
extern ValueSource datum_source(Datum value);

/* From the database's encoding, and to it.  Either may return its argument. */
extern Str to_utf8(Str text);
extern Str from_utf8(Str text);

/*
 * Outside a UTF8 database, writes all but ASCII as \u escapes: a dump must not
 * fail on a name that the database's encoding lacks.
 */
extern Str json_for_database(Str json);

extern Datum text_datum(Str utf8);

/* From nanoseconds since 1970. */
extern Datum timestamp_datum(int64 time);

/* From a JSON object in UTF-8.  An absent one is {}. */
extern Datum jsonb_datum(Str object);

/*
 * The first returns a buffer with room for a varlena's header.  Append the
 * content, and the second turns it into the datum.
 */
extern StringInfo varlena_begin(void);
extern Datum varlena_end(StringInfo buffer);

/* Encodes the profile at once.  lazy.h has the way to put that off. */
extern Datum profile_datum(const Profile *p);

#endif
