/*
 * debug_file.h
 *		Reads the envelope of profile_debug_file; see wire/debug_file.h.
 *
 * Opening a value fetches only its header.  An open file and its decoded blocks
 * can serve any later value with the same digest, given that value as its
 * source.  Nothing here trusts the value's bytes.
 */
#ifndef PROFILE_STORAGE_DEBUG_FILE_H
#define PROFILE_STORAGE_DEBUG_FILE_H

#include "storage/bytes.h"
#include "storage/source.h"
#include "wire/debug_file.h"

typedef struct DebugFile
{
	ValueSource source;
	Str front; /* the value, at least through its header */
	Str digest;
	DebugHeader header;
	VECTOR(Section) blocks;

	/* The kind's own decoded index and blocks.  It is NULL at first. */
	void *decoded;
} DebugFile;

/* Fetches only the digest, into new memory. */
extern Str debug_file_digest(ValueSource source);

extern DebugFile *debug_file_open(ValueSource source);

/* Fetches and decompresses a block, into new memory. */
extern Str debug_file_block(const DebugFile *file, uint32 block);

/* Reads a name, path or id, which must be valid text and may be empty. */
extern Str get_debug_text(ByteReader *in);

/* For a kind that the extension writes: compresses and appends a block. */
extern void debug_blocks_add(DebugBlocks *blocks, Str block);

/*
 * Fills in the digest of the value that begins at this offset of the buffer.
 * If it has one already, that must be right.
 */
extern void debug_file_seal(StringInfo out, int start);

#endif
