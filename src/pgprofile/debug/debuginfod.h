/*
 * debuginfod.h
 *		Fetches a build's debug file from the servers in DEBUGINFOD_URLS.
 *
 * It is defined in elf/, or in without_libdw.c if a library is missing.
 */
#ifndef PGPROFILE_DEBUG_DEBUGINFOD_H
#define PGPROFILE_DEBUG_DEBUGINFOD_H

#include "pgprofile/common/cli.h"

typedef enum Fetched
{
	FETCHED_FILE,
	FETCHED_NOTHING,  /* no server has it */
	FETCHED_BAD_FILE, /* as of another build */
	FETCH_FAILED,	  /* no server has answered in full */
} Fetched;

/*
 * Appends the binary form of a profile_debug_file for this id, which must be
 * hex.  After the last two outcomes, *fault is a message in new memory.  The
 * download ends when is_abandoned() returns true.  This neither logs nor exits.
 */
extern Fetched debuginfod_fetch(const char *id, bool (*is_abandoned)(void),
								StringInfo value, char **fault);

#endif
