/*
 * notice.h
 *		The one notice that tells what a reader passed over or repaired.
 *
 * A reader counts as it goes, and at the end adds a clause for each count:
 *
 *		notice_add(notice, 3, "passed over", "line", "of perf's own messages");
 *
 *		NOTICE:  perf input: passed over 3 lines of perf's own messages
 *
 * In a file of several profiles, the counts of equal clauses add up.
 */
#ifndef PROFILE_NOTICE_H
#define PROFILE_NOTICE_H

#include "model/source_format.h"

typedef struct Notice Notice;

/* The notice is allocated in the current memory context. */
extern Notice *notice_begin(void);

/*
 * Adds a clause, unless the count is 0.  The noun gets an "s" in the plural.
 * The rest may be empty; users' text in it must come from str_for_message().
 */
extern void notice_add(Notice *notice, int64 count, const char *verb,
					   const char *noun, const char *rest);

/* Adds the clause for strings in which bytes became U+FFFD. */
extern void notice_add_repaired_strings(Notice *notice, int64 count);

/*
 * Adds the clause for weights that were multiplied by 10 to the power of scale.
 */
extern void notice_add_scaled_weights(Notice *notice, int64 count, int scale);

/* Raises the notice, if it has a clause. */
extern void notice_send(const Notice *notice, ProfileFormat format);

#endif
