/*
 * otlp/dictionary.h
 *		The tables that all profiles of an OTLP file share.
 *
 * An entry is decoded only when a profile refers to it, so a profile costs what
 * it uses, however large the dictionary is.  Many small references can stand
 * for one large entry, so the uses of the whole file count against limits.
 */
#ifndef PROFILE_OTLP_DICTIONARY_H
#define PROFILE_OTLP_DICTIONARY_H

#include "base/protobuf.h"
#include "formats/otlp/schema.h"

typedef struct OtlpEntry
{
	uint32 offset; /* in the file */
	uint32 len;
} OtlpEntry;

typedef struct OtlpDictionary
{
	const BinaryFile *file;
	VECTOR(OtlpEntry) tables[OTLP_STACKS + 1];
	StringInfoData text;
	uint64 bytes_used;
	uint64 frames_used;
	int64 repaired_strings; /* counted in each profile that has them */
} OtlpDictionary;

/*
 * Finds the entries.  A file may have its dictionary before or after the rest.
 */
extern void otlp_open_dictionary(OtlpDictionary *d, const BinaryFile *file);

/* An entry's bytes.  The place is that of the reference, for an error. */
extern Span otlp_entry(OtlpDictionary *d, OtlpTable table, uint64 index,
					   Span place);

/* Counts bytes that are copied out of the file once more. */
extern void otlp_count_use(OtlpDictionary *d, size_t bytes);

/* These give valid UTF-8, which lasts until the next call of any of them. */
extern Str otlp_text(OtlpDictionary *d, Span bytes);
extern Str otlp_hex(OtlpDictionary *d, Span bytes);
extern Str otlp_string(OtlpDictionary *d, uint64 index, Span place);

/* An id of nothing but zeros is no id. */
static inline bool
otlp_is_id(Span bytes)
{
	while (bytes.at < bytes.end && *bytes.at == 0)
		bytes.at++;
	return bytes.at < bytes.end;
}

/*
 * Refuses a file for a sign of a layout before OTLP 1.10.  A file does not
 * state its version, and those layouts would decode, to wrong weights.
 */
extern void otlp_older_layout(Span place, const char *sign)
	__attribute__((noreturn, cold));

#endif
