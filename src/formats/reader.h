/*
 * reader.h
 *		The readers: bytes of one format in, a profile out.
 *
 * A reader gets its input gunzipped and within MAX_INPUT_BYTES, and not
 * terminated.  A text format's input is also UTF-8 where the file was UTF-16,
 * and has no byte-order mark.  A JSON format's is known to be valid UTF-8.
 *
 * Readers build through model/profile.h, and refuse input with input_error().
 * What they pass over or repair, they add to the file's notice.  What is left
 * of the document goes into the profile's metadata, under any key but "profile"
 * and "$profile", which the text form uses.
 */
#ifndef PROFILE_READER_H
#define PROFILE_READER_H

#include "formats/notice.h"
#include "formats/sink.h"

/*
 * Reads a file of any format, gzipped or not.  Without a format's name, the
 * content decides.  The profiles of an envelope or an OTLP file are joined.
 * Returns NULL for an envelope that holds none.
 */
extern Profile *read_any_format(Str data, const char *format);

/* Likewise, but each profile by itself, those of JSON Lines too. */
extern void read_each_profile(Str data, const char *format, Sink *sink);

extern Profile *read_sentry(Str text);
extern Profile *read_cpuprofile(Str text, Notice *notice);
extern Profile *read_chrome_trace(Str text, Notice *notice);
extern Profile *read_perf(Str text, Notice *notice);
extern Profile *read_folded(Str text, Notice *notice);
extern Profile *read_pprof(Str data, Notice *notice);
extern Profile *read_speedscope(Str text, Notice *notice);
extern Profile *read_jfr(Str data, Notice *notice);
extern Profile *read_firefox(Str text, Notice *notice);

extern void read_envelope(Str data, Sink *sink, Notice *notice);
extern void read_otlp(Str data, Sink *sink, Notice *notice);

/* Whether input begins as this format does.  None raises an error. */
extern bool looks_like_otlp(Str data);
extern bool looks_like_jfr(Str data);
extern bool looks_like_pprof(Str data);
extern bool looks_like_perf(Str text);
extern bool looks_like_folded(Str text);

/*
 * Whether it is what perf prints without a time, an event or call chains, as
 * with "-F comm,tid".  read_perf() refuses that, but its lines may end in a
 * number, and would then pass for folded stacks.
 */
extern bool looks_like_perf_columns(Str text);

/* Whether it is perf's binary file, which read_perf() refuses with advice. */
extern bool is_perf_data(Str text);

#endif
