/*
 * insert.h
 *		Storing documents in a table.
 *
 * A document is one value, even an envelope with several profiles.  Only an
 * OTLP file, whose profiles may be of many services, is a value for each.  A
 * value is a row of a table, but in a store a row for each kind.
 */
#ifndef PGPROFILE_COMMANDS_INSERT_H
#define PGPROFILE_COMMANDS_INSERT_H

#include "pgprofile/commands/debug_files.h"
#include "pgprofile/commands/input.h"
#include "pgprofile/commands/table.h"

typedef struct Insert Insert;

#define INSERT_FAILED (-1)

/*
 * Exits unless rows with the tags of these options may be inserted.  A NULL
 * format is detected by content.  The debug files may be NULL.
 */
extern Insert *insert_plan(const Table *table, const Options *options,
						   const char *format, DebugFiles *debug_files);

/*
 * Commits a document, and returns how many rows that made: none for an envelope
 * of other items.  Notices, or why it failed, are logged under its source.
 */
extern long insert_document(Insert *insert, const char *source,
							const Document *document);

#endif
