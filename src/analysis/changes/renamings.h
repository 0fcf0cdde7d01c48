/*
 * renamings.h
 *		Functions that have another name after than before.
 *
 * A function that is gone and one that is new are taken to be the same if they
 * have the same callers and about the same weight.
 *
 * Compilers and minifiers also make up names, by counting: main.func2,
 * lambda$run$3, or n.  One added function shifts all the later ones, so a name
 * may pass to another function.  Such names form a family if they are in one
 * file and differ only in their numbers, or if they are all very short.  Once a
 * family has gained or lost a name, its members are matched anew, whatever
 * their weights.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_RENAMINGS_H
#define PROFILE_ANALYSIS_CHANGES_RENAMINGS_H

#include "analysis/changes/regressions.h"

/*
 * Returns the changes as they are if nothing was renamed.  Otherwise it tests
 * again, with each renamed function's earlier weights under its new name, and
 * sets renamed_from.  A name that is no longer used is left without any weight.
 */
extern Changes *follow_renamings(Changes *changes);

#endif
