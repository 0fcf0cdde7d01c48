/*
 * relabel.h
 *		Replaces labels that are only references by what they refer to.
 */
#ifndef PROFILE_ANALYSIS_TRANSFORM_RELABEL_H
#define PROFILE_ANALYSIS_TRANSFORM_RELABEL_H

#include "model/profile.h"

/*
 * The mapping is JSON.  With {"context": {"7": {"user": "ann"}}}, a sample's
 * label "context" gives way to the label "user" where its value is 7 or "7".
 */
extern void relabel(Profile *p, Str mapping);

#endif
