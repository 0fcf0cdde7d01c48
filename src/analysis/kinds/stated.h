/*
 * stated.h
 *		What a request or a user says of a profile, beside the file.
 */
#ifndef PROFILE_ANALYSIS_KINDS_STATED_H
#define PROFILE_ANALYSIS_KINDS_STATED_H

#include "base/base.h"

/* Sample rates are kept in millionths of a hertz. */
#define RATE_SCALE 6

/* What is not stated is zero. */
typedef struct Stated
{
	Str kind;  /* a user's choice */
	Str name;  /* an agent's word for what the profile measures */
	Str units; /* of plain counts */
	bool is_level;
	int64 sample_rate;
	int64 duration;	  /* in nanoseconds */
	Str sample_types; /* Pyroscope's sample_type_config, a JSON object */
	bool knows_cumulative;
	bool is_cumulative;
} Stated;

/* From a JSON object, which must outlive the result, or from NO_STR. */
extern Stated read_stated(Str json);

/* A member of a metric's entry in sample_types, as JSON text, or NO_STR. */
extern Str stated_of_metric(const Stated *stated, Str metric, Str key);

#endif
