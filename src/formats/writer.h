/*
 * writer.h
 *		The writers: a profile in, bytes of one format out.
 *
 * The profile comes from the decoder, so it is in canonical order and holds
 * nothing unused.  Text is written in UTF-8.  A small value can stand for a
 * huge file, so each writer keeps to MAX_ITEMS and MAX_INPUT_BYTES.
 */
#ifndef PROFILE_WRITER_H
#define PROFILE_WRITER_H

#include "model/profile.h"

/* The sample format.  Gives up, returning false, past max_bytes. */
extern bool write_sentry(StringInfo out, const Profile *p, int64 max_bytes);

/* One frame of that format.  Without columns, what SQL calls attributes. */
extern void write_sentry_frame(StringInfo out, const Profile *p,
							   const Frame *frame, bool columns);

extern void write_folded(StringInfo out, const Profile *p, uint32 metric);
extern void write_pprof(StringInfo out, const Profile *p);
extern void write_speedscope(StringInfo out, const Profile *p, uint32 metric);

#endif
