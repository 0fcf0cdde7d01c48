/*
 * input.h
 *		A file as a sequence of documents: itself, or its lines if it is JSON
 *		Lines.
 *
 * JSON Lines is streamed, so only a line counts against the limit on an input.
 */
#ifndef PGPROFILE_COMMANDS_INPUT_H
#define PGPROFILE_COMMANDS_INPUT_H

#include "pgprofile/common/cli.h"
#include "wire/str.h"

typedef struct Input Input;

typedef struct Document
{
	const char *bytes; /* valid until the next call */
	int length;
	int64 line;			 /* from 1, or 0 for the whole file */
	int64 encoded_bytes; /* see stream_encoded_bytes() */
} Document;

/* Takes over the descriptor.  Errors are logged under the name. */
extern Input *input_open(int fd, const char *name);

/* The first bytes, decompressed.  Call it before input_next(). */
extern Str input_start(const Input *input);

/* Writes all of it to a file instead.  Returns false after an error. */
extern bool input_save(Input *input, const char *path);

/* Returns false at the end, or at an error. */
extern bool input_next(Input *input, Document *document);

/* Returns false if there was an error. */
extern bool input_close(Input *input);

#endif
