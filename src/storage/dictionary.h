/*
 * dictionary.h
 *		The text that the rows of a batch repeat, as a dictionary for zstd.
 *
 * Metadata, threads and labels differ from row to row mostly in their ids.  So
 * one row's text, with the ids removed, is a good sample of many other rows,
 * and a few such samples make the dictionary.  The samples with the smallest
 * hashes are kept, so the choice does not depend on the order or grouping of
 * the rows.
 */
#ifndef PROFILE_DICTIONARY_H
#define PROFILE_DICTIONARY_H

#include "model/profile.h"

#define DICTIONARY_SAMPLES 4

/* Initialize it with zeros. */
typedef struct Dictionary
{
	int count;
	Str samples[DICTIONARY_SAMPLES]; /* by hash */
} Dictionary;

/* The text sample of one row, which may have been decoded without frames. */
extern Str dictionary_sample(const Profile *rest);

/* Keeps a copy of the sample if its hash is among the smallest so far. */
extern void dictionary_add(Dictionary *dictionary, Str sample);

/* Convert to and from the metadata of a symbols value. */
extern Str dictionary_write(const Dictionary *dictionary);
extern Dictionary dictionary_read(Str meta);

/* The samples as one text, to be given to zstd. */
extern Str dictionary_text(const Dictionary *dictionary);

#endif
