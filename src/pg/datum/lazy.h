/*
 * lazy.h
 *		A profile datum that is encoded only if somebody needs its bytes.
 *
 * profile_expand(), the transforms and the merges return one of PostgreSQL's
 * expanded objects (utils/expandeddatum.h) that wraps a Value.  Our functions
 * recognize it and take the Value.  Anything else has it flattened into the
 * plain stored value, which is always right, only slower.
 *
 * Who owns it.  The datum is a read-only pointer, so nobody can take the object
 * over or change it.  It lies in the memory context of the call that made it,
 * like any other result, and may point into that call's arguments, as a result
 * that is simply one of them does.  It has no context of its own, which would
 * cost more than merging it.
 *
 * How long it lives.  Until that context is reset, which for a row of a query
 * is before the next row.  It holds its pool until then, since the call site
 * may move on to another.  Whoever wants it for longer must use datumCopy() or
 * form a tuple, and both flatten it.
 *
 * When it is flattened.  On its way into a table, a sort, a hash table, a
 * tuplestore, an array or a PL/pgSQL variable, to another process, and out of
 * a scalar subquery or a window function.  The bytes are kept, so that happens
 * once at most.  A large merge can avoid that; see pg/types/parcels.c.
 */
#ifndef PROFILE_PG_DATUM_LAZY_H
#define PROFILE_PG_DATUM_LAZY_H

#include "storage/parcel.h"

/*
 * The value must be allocated in the current memory context, and not be plain.
 */
extern Datum lazy_datum(const Value *value);

/* For a final function.  The value must not point into any row or state. */
extern Datum lazy_aggregate_datum(const Value *value);

/* The value of a profile datum that is lazy, else NULL. */
extern const Value *lazy_value(Datum datum);

/* Likewise, but it may be deferred; see storage/restack.h. */
extern const Value *lazy_unsettled(Datum datum);

/* The stored bytes of a lazy datum, which is flattened if necessary. */
extern Str lazy_bytes(Datum datum);

/*
 * For a datum that is a large merge, one that is flattened to its parcel
 * (storage/parcel.h).  Any other datum is returned as it is.
 */
extern Datum lazy_parcel_datum(Datum datum);

/* What such a datum would be flattened to, in pieces. */
extern Parcel value_parcel(const Value *value);

#endif
