/*
 * pprof/labels.h
 *		Turns the labels of pprof's samples into JSON objects and trace ids.
 */
#ifndef PROFILE_PPROF_LABELS_H
#define PROFILE_PPROF_LABELS_H

#include "formats/pprof/strings.h"
#include "json/object.h"

typedef struct PprofLabels
{
	PprofStrings *strings;
	VECTOR(struct Label) pending; /* those of the sample being read */
	StringInfoData buffer;

	/* The JSON of each distinct list of labels. */
	Dict lists;
	VECTOR(StringId) objects;

	/* The unit of each numeric label that has one, by key. */
	JsonObject units;
	IdMap keys_with_units;
} PprofLabels;

extern void pprof_begin_labels(PprofLabels *labels, PprofStrings *strings);

/* Notes one label of a sample, or sets the sample's trace id from it. */
extern void pprof_read_label(PprofLabels *labels, const ProtobufField *field,
							 Sample *sample);

/* The labels noted since the last call, as a sample holds them. */
extern StringId pprof_finish_labels(PprofLabels *labels);

#endif
