/*
 * dictionary.h
 *		The text that the rows of a batch repeat, as a dictionary for zstd.
 *
 * Metadata, threads and labels differ from row to row mostly in their ids.  So
 * a row's text without its ids is a sample of many others, and a few samples
 * make the dictionary.  They are those with the least hashes, a choice that
 * depends on neither order nor grouping.
 */
#ifndef PROFILE_DICTIONARY_H
#define PROFILE_DICTIONARY_H

#include "model/profile.h"

#define DICTIONARY_SAMPLES 4

/* Start it zeroed. */
typedef struct Dictionary
{
	int count;
	Str samples[DICTIONARY_SAMPLES]; /* by hash */
} Dictionary;

/* The sample of a profile that has no frames. */
extern Str dictionary_sample(const Profile *rest);

/* Keeps a copy of the sample, if it is one of the chosen so far. */
extern void dictionary_add(Dictionary *dictionary, Str sample);

/* To and from the metadata of a symbols value. */
extern Str dictionary_write(const Dictionary *dictionary);
extern Dictionary dictionary_read(Str meta);

/* What zstd is given. */
extern Str dictionary_text(const Dictionary *dictionary);

#endif
