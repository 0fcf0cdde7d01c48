/*
 * sentry/rules.h
 *		What a document in Sentry's sample format implies.
 *
 * That format is also the type's text form.  The reader derives a profile's
 * start and trace ids from the metadata by these rules; the writer applies the
 * same rules, and adds its extra keys only where they would not be enough.
 */
#ifndef PROFILE_SENTRY_RULES_H
#define PROFILE_SENTRY_RULES_H

#include "model/profile.h"

/* The extra keys: on the document, on a sample, and on a thread. */
#define EXTRA_KEY "$profile"
#define EXTRA_WEIGHTS "$weights"
#define EXTRA_LABELS "$labels"
#define EXTRA_THREAD_ID "$id"
#define EXTRA_THREAD_SCOPE "$scope"

/* Within EXTRA_KEY, where the start is no longer the document's timestamp. */
#define EXTRA_ELAPSED_AT_START "elapsed_at_start_ns"

/* The members of "profile" that are not metadata. */
typedef enum SentryPart
{
	PART_FRAMES,
	PART_STACKS,
	PART_SAMPLES,
	PART_THREADS
} SentryPart;

#define SENTRY_PART_COUNT (PART_THREADS + 1)

extern const char *const sentry_part_keys[SENTRY_PART_COUNT];
extern const char *const detail_names[DETAIL_TIMELINE + 1];

/*
 * The start that the metadata's "timestamp" gives, or NO_TIME.  Returns false
 * if there is one that cannot be understood.
 */
extern bool sentry_start(Str meta, int64 *start);

/*
 * The transactions in a document's metadata, which give samples their trace
 * ids.
 *
 * A transaction covers its active thread, or all threads if it names none.  The
 * .NET SDK always writes the thread "0", which therefore counts as none there.
 *
 * A transaction that states its end covers only the samples from its start to
 * that end, as in Sentry's Relay.  Where several cover a sample, it belongs to
 * the one that started last.  A sample before all of them belongs to the first,
 * unless that one states its end.
 */
typedef struct Transactions Transactions;

extern Transactions *sentry_transactions(const Profile *p);

/* The trace id that the metadata's transactions give a sample, or NO_STR. */
extern Str sentry_trace_id(const Transactions *t, const Sample *sample);

#endif
