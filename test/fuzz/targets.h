/*
 * targets.h
 *		How a file target_NAME.c adds the target NAME:
 *
 *		FUZZ_TARGET(name)
 *		{
 *			may_refuse(some_step, &input);
 *		}
 *
 * Each input begins with an empty memory context.
 */
#ifndef FUZZ_TARGETS_H
#define FUZZ_TARGETS_H

#include "base/base.h"

typedef void (*FuzzTarget)(Str input);

extern void offer_target(const char *name, FuzzTarget run);

#define FUZZ_TARGET(name)                                                      \
	static void run_##name(Str input);                                         \
	static void __attribute__((constructor)) offer_##name(void)                \
	{                                                                          \
		offer_target(#name, run_##name);                                       \
	}                                                                          \
	static void run_##name(Str input)

#endif
