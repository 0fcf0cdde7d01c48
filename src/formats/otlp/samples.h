/*
 * otlp/samples.h
 *		Reads OTLP's samples into one profile.
 */
#ifndef PROFILE_OTLP_SAMPLES_H
#define PROFILE_OTLP_SAMPLES_H

#include "formats/otlp/stacks.h"

/*
 * In OTLP 1.8 and 1.9, a sample's link had the field number that its values
 * have now.  Most such files fail another check.  The rest are recognized by
 * having only values that could be indexes of links.
 */
typedef struct OtlpLayoutEvidence
{
	bool has_value_like_link;
	bool is_current;
} OtlpLayoutEvidence;

/*
 * Initialize it with zeros, except for the evidence and what the stacks need.
 */
typedef struct OtlpSamples
{
	OtlpStacks stacks;
	OtlpLayoutEvidence *evidence;

	uint32 metric;
	uint32 position; /* how many samples this metric has had */

	/* Of the sample being read. */
	VECTOR(uint64) context; /* its attributes' indexes, then its link's */
	VECTOR(int64) values;
	VECTOR(int64) times;

	/* The thread, trace id and labels that each distinct context gives. */
	Dict contexts;
	VECTOR(Sample) templates;

	JsonObject labels;
	JsonObject label_units;
	Dict keys_with_units;
} OtlpSamples;

/* Begins the samples of a Profile message, whose values are of this metric. */
extern void otlp_begin_samples(OtlpSamples *s, uint32 metric);

/*
 * Adds a sample for each value or timestamp of a Sample message.  Their offsets
 * count from the Unix epoch.
 */
extern void otlp_read_sample(OtlpSamples *s, const ProtobufField *outer);

#endif
