/*
 * validate.h
 *		Checks a stored value that comes from a client.
 */
#ifndef PROFILE_PG_DATUM_VALIDATE_H
#define PROFILE_PG_DATUM_VALIDATE_H

#include "storage/stored.h"

/*
 * Decodes bytes from outside, and checks what the decoder leaves unchecked:
 * that the profile would also survive its text form.
 */
extern Profile *stored_validate(const Stored *stored);

/*
 * The same checks, except those of frames, which a symbols value has passed
 * already.  A thin value's samples and metadata cannot be decompressed when it
 * is received, so call this before writing out those of a lazy value.
 */
extern void validate_all_but_frames(Profile *p);

/* Appends the value, if it is valid and has the digest of its content. */
extern void stored_receive(StringInfo out, Str bytes);

/* Likewise for the other two types. */
extern void symbols_receive(StringInfo out, Str bytes);
extern void thin_receive(StringInfo out, Str bytes);

/* Checks that a thin value's header is that of what it expanded to. */
extern void validate_expanded(const Stored *thin, Str expanded);

#endif
