/*
 * pprof/kinds.h
 *		What Go's pprof expects of a profile with certain sample types.
 *
 * It compares or adds two files only if they have one period type and, in Go
 * 1.19, their sample types in one order.  A stored profile has its metrics in
 * the order of their names, and a merge has no metadata.  So both are worked
 * out again, for the kinds of profile that Go writes.
 */
#ifndef PROFILE_PPROF_KINDS_H
#define PROFILE_PPROF_KINDS_H

#include "model/profile.h"

/*
 * Fills the array with the numbers of the metrics, in the order in which to
 * write them.  Gives the name and unit of the period, or NO_STR if unknown.
 */
extern void pprof_recognize_kind(const Profile *p, uint32 *order,
								 Str *period_type, Str *period_unit);

#endif
