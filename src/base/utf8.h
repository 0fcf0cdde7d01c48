/*
 * utf8.h
 *		Makes valid UTF-8 of text whose encoding is in doubt.
 */
#ifndef PROFILE_UTF8_H
#define PROFILE_UTF8_H

#include "base/base.h"

/*
 * Appends a character in UTF-8.  Zero and half a surrogate pair, which text
 * cannot hold, become U+FFFD.
 */
extern void append_character(StringInfo out, uint32 code);

/*
 * Appends UTF-8, or Java's modified UTF-8, as valid UTF-8.  A byte that is
 * neither becomes U+FFFD: runtimes copy names and labels into a profile
 * unchecked, and nobody can mend a binary file by hand.  Returns whether any
 * byte did.
 */
extern bool append_repaired_utf8(StringInfo out, Str text);

#endif
