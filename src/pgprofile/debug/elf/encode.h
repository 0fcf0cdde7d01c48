/*
 * encode.h
 *		Writes the native kind of profile_debug_file.
 *
 * docs/internals/storage.md specifies it, and storage/debug_native.h reads it.
 */
#ifndef PGPROFILE_DEBUG_ELF_ENCODE_H
#define PGPROFILE_DEBUG_ELF_ENCODE_H

#include "pgprofile/debug/elf/scopes.h"

typedef struct Encoder Encoder;

extern Encoder *encoder_create(const Layout *layout, Scopes scopes);

/*
 * Adds a range that begins at or after the end of the previous one.  The symbol
 * takes the place of the outermost scope's name, as it does in perf.  Either
 * the symbol or the scope may be missing.
 */
extern void encode_range(Encoder *encoder, AddressRange range,
						 const char *symbol, Place place);

/* Appends the value. */
extern void encoder_finish(Encoder *encoder, const FoundFile *found,
						   StringInfo out);

#endif
