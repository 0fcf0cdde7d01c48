/*
 * debug_files.h
 *		The option --debug-files, which names frames as profiles are loaded.
 *
 * The server is asked what each document needs.  Only those files are read, and
 * each is sent once, into a temporary table.
 */
#ifndef PGPROFILE_COMMANDS_DEBUG_FILES_H
#define PGPROFILE_COMMANDS_DEBUG_FILES_H

#include "pgprofile/commands/client.h"

typedef struct DebugFiles DebugFiles;

/* NULL without the option.  Exits if it leads to no debug file at all. */
extern DebugFiles *debug_files_open(Database *db, const Options *options);

/* SQL for this profile with its frames named.  The files may be NULL. */
extern char *debug_files_apply(const DebugFiles *files, const char *profile);

/* A query for what the column p of this FROM item needs. */
extern char *debug_files_needs(const DebugFiles *files, const char *from);

/*
 * Sends the files that the result of that query asks for, and warns of those
 * that it lacks.  The result is NULL if the query has failed.
 */
extern void debug_files_send(DebugFiles *files, const PGresult *needs);

/* How many errors about debug files have been logged.  They may be NULL. */
extern int debug_files_failed(const DebugFiles *files);

#endif
