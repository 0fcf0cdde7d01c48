/*
 * parcel.h
 *		A large merge as bytes, to get it past a place that needs a flat value.
 *
 * Encoding a merge as a stored value takes the union of its parts.  A parcel is
 * just those parts, one after the other.  It goes from a parallel worker to the
 * leader, or out of a subquery to one of our functions.  It is never stored, so
 * its layout may change with any release.  Even so, no byte of it is trusted.
 */
#ifndef PROFILE_PARCEL_H
#define PROFILE_PARCEL_H

#include "storage/value.h"

/* The parcel is these pieces, joined.  Most point into the merge's parts. */
typedef struct Parcel
{
	VECTOR(Str) pieces;
	size_t size;
} Parcel;

/* Lists a large merge's parts, given the stored form of its rest. */
extern Parcel parcel_pack(const Value *merge, Str rest);

/* Writes the pieces, one after the other. */
extern void parcel_join(const Parcel *parcel, char *to);

/* Whether these bytes are a parcel and not a stored value. */
extern bool is_parcel(Str bytes);

/* The merge in a parcel, which points into those bytes. */
extern Value *parcel_open(Str bytes);

#endif
