/*
 * stable.h
 *		A function's name, file and module, less what changes between builds.
 *
 * These rules look at one frame.  The directory in which an application was
 * built can only be told from several; that is left to builds.h.
 */
#ifndef PROFILE_STABLE_H
#define PROFILE_STABLE_H

#include "model/profile.h"

/* From a key under group_by 'function', adding any new strings to p. */
extern Frame stable_key(Profile *p, Frame key);

#endif
