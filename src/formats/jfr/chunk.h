/*
 * jfr/chunk.h
 *		Finds the events in a chunk of a Java Flight Recorder file.
 *
 * A chunk describes itself: its metadata lists each type's fields, and a field
 * holds its value either in place or as a key into that type's constant pool.
 * value.h reads the fields of an event.
 */
#ifndef PROFILE_JFR_CHUNK_H
#define PROFILE_JFR_CHUNK_H

#include "formats/jfr/value.h"

#define JFR_MAGIC STR("FLR\0")

/* Moves past a chunk, reading its header, metadata and constant pools. */
extern JfrChunk *jfr_open_chunk(Span *in, JfrTally *tally);

/*
 * If the chunk at the cursor was never finished, or the file ends inside it,
 * moves to the next chunk or the end and returns true.  What follows a chunk
 * that was in progress counts as such, unless it is a chunk.
 */
extern bool jfr_skip_unfinished(Span *in, bool after_in_progress);

extern bool jfr_declares_type(const JfrChunk *chunk, Str name);

/*
 * Moves past the next event, or returns false at the end.  Start from a copy
 * of chunk->events.  Records of no declared type are passed over.
 */
extern bool jfr_next_event(const JfrChunk *chunk, Span *events,
						   JfrValue *event);

/* A type's field that is not an array, or NULL. */
extern const JfrField *jfr_scalar_field(const JfrType *type, Str name);

#endif
