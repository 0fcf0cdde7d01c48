/*
 * client.h
 *		The database as the commands use it: failures are logged, or fatal.
 *
 * The user's search_path stays in force, so the rules for SQL in
 * pgprofile/common/database.h apply in full.
 */
#ifndef PGPROFILE_COMMANDS_CLIENT_H
#define PGPROFILE_COMMANDS_CLIENT_H

#include "pgprofile/common/cli.h"
#include "pgprofile/common/database.h"

/* Exits unless it can connect, and find the extension or create it if asked. */
extern Database *database_open(const Options *options, bool create_extension);

/* Connects again if the connection has ended while it was idle. */
extern void database_revive(Database *db);

/*
 * From now on, the server's notices are logged under this name, and only once
 * each, however often the same input is read.
 */
extern void set_notice_subject(const char *subject);

/*
 * Runs a statement, and returns NULL if it fails.  Its values come back in
 * binary, which for text is the text itself.
 */
extern PGresult *execute(Database *db, const char *sql,
						 const Parameters *parameters);

/* The same with one parameter or none. */
extern PGresult *execute_with(Database *db, const char *sql, const char *text);

/* Logs "<subject>: <error>", with detail and hint.  The subject may be NULL. */
extern void log_failure(const Report *failure, const char *subject);

/*
 * Takes what execute() or libpq has returned, and logs the failure if that is
 * one.
 */
extern bool succeeded(const PGresult *result, const char *subject);

/* Exits where succeeded() would return false, and else returns the result. */
extern PGresult *require(PGresult *result, const char *subject);

#endif
