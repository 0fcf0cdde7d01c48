/*
 * base64.h
 *		Base64 of any size, which can be cancelled.
 */
#ifndef PROFILE_PG_DATUM_BASE64_H
#define PROFILE_PG_DATUM_BASE64_H

#include "base/base.h"

extern void append_base64(StringInfo out, Str bytes);

/* NO_STR if the text is not base64. */
extern Str decode_base64(Str text);

#endif
