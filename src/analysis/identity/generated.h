/*
 * generated.h
 *		Names that a compiler or a minifier makes up by counting.
 */
#ifndef PROFILE_ANALYSIS_IDENTITY_GENERATED_H
#define PROFILE_ANALYSIS_IDENTITY_GENERATED_H

#include "base/base.h"

typedef struct GeneratedName
{
	Str stem;	   /* the name without its counters; empty if it is minified */
	uint64 number; /* grows with the counters; 0 if it is minified */
} GeneratedName;

/* Whether a function of this file has such a name.  If so, fills the result. */
extern bool parse_generated_name(Str name, Str file, GeneratedName *result);

#endif
