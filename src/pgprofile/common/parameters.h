/*
 * parameters.h
 *		The parameters of a statement, in the arrays that libpq takes.
 */
#ifndef PGPROFILE_COMMON_PARAMETERS_H
#define PGPROFILE_COMMON_PARAMETERS_H

#include "postgres_fe.h"

/* Start it zeroed.  It points to the values, and does not copy them. */
typedef struct Parameters
{
	int count;
	const char **values;
	int *lengths;
	int *formats;
} Parameters;

/* Both return the parameter's number, as in $1.  NULL is SQL's NULL. */
extern int add_text(Parameters *parameters, const char *text);
extern int add_bytes(Parameters *parameters, const char *bytes, int length);

/* Frees what those two have allocated. */
extern void parameters_free(Parameters *parameters);

#endif
