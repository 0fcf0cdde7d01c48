/*
 * debug_file.h
 *		The envelope of profile_debug_file, and its writer.
 *
 * A value is a header and a list of blocks.  Each block is compressed on its
 * own, so that a lookup fetches only those that it needs.  What the blocks hold
 * depends on the kind.  docs/internals/storage.md specifies the format, and
 * storage/debug_file.h reads it.
 */
#ifndef PROFILE_WIRE_DEBUG_FILE_H
#define PROFILE_WIRE_DEBUG_FILE_H

#include "wire/fields.h"

#define DEBUG_FILE_VERSION 1

/* The digest follows the version, and covers all that follows it. */
#define DEBUG_DIGEST_OFFSET 1
#define DEBUG_DIGEST_BYTES 16

/* These numbers are stored. */
typedef enum DebugKind
{
	DEBUG_NATIVE = 0,
	DEBUG_SOURCE_MAP = 1,
	DEBUG_KIND_COUNT
} DebugKind;

/* How much a file tells.  These are stored too, and a higher one wins. */
typedef enum DebugDetail
{
	DEBUG_EXPORTS = 0, /* the names of exported functions */
	DEBUG_SYMBOLS = 1, /* the names of all functions */
	DEBUG_LINES = 2,   /* also files, lines and inlined calls */
	DEBUG_DETAIL_COUNT
} DebugDetail;

#define MAX_DEBUG_IDS 16

typedef struct DebugHeader
{
	DebugKind kind;
	DebugDetail detail;
	Str name; /* of the file; may be empty */

	/* The ids by which frames refer to the file. */
	uint32 id_count;
	Str ids[MAX_DEBUG_IDS];

	uint64 names;	  /* how many distinct names and paths it has */
	uint64 locations; /* how many ranges of addresses, or mappings */
	Str index; /* the kind's own part, which says what is in each block */
} DebugHeader;

/* Blocks as they are written.  Initialize both buffers first. */
typedef struct DebugBlocks
{
	StringInfoData sizes;
	StringInfoData bytes;
} DebugBlocks;

/* Lists a block that has been appended to the bytes. */
static inline void
debug_blocks_list(DebugBlocks *blocks, size_t size, size_t unpacked_size)
{
	wire_put_varint(&blocks->sizes, size);
	wire_put_varint(&blocks->sizes, unpacked_size);
}

/*
 * Appends a whole value.  Its digest is zero, for the type's receive function
 * to fill in.
 */
extern void debug_file_put(StringInfo out, const DebugHeader *header,
						   const DebugBlocks *blocks);

/* The native kind's strings are in blocks of this many. */
#define NATIVE_BLOCK_STRINGS 128

/* How many frames one address may stand for. */
#define NATIVE_MAX_FRAMES 1024

#endif
