/*
 * checks.h
 *		What must hold of any profile, whatever input it came from.
 *
 * A broken promise aborts, which is how the fuzzer learns of it.
 */
#ifndef FUZZ_CHECKS_H
#define FUZZ_CHECKS_H

#include "storage/stored.h"

#define expect(condition)                                                      \
	((condition) ? (void) 0 : broken(#condition, __FILE__, __LINE__))

extern void broken(const char *promise, const char *file, int line)
	__attribute__((noreturn));

/* A copy with no byte to spare, so that reading past its end is seen. */
extern Str exact_copy(Str s);

/* Runs a step that may refuse its input, though not by an internal error. */
extern bool may_refuse(void (*step)(void *arg), void *arg);

/* Encodes a profile and opens the result, without any check. */
extern Stored *store(const Profile *p);

/*
 * Stores a profile, and checks that the value comes back equal from the
 * decoder, its binary form and its text form.  Past a limit, returns NULL.
 */
extern Stored *check_storing(const Profile *p);

/*
 * Puts a value through a few of the analyses and writers; a hash of its bytes
 * picks them and their options.  Of a damaged one, only safety is asked.
 */
extern void check_uses(const Stored *value, bool is_damaged);

#endif
