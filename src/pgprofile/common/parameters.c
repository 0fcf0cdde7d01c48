/*
 * parameters.c
 *		The parameters of a statement, in the arrays that libpq takes.
 */
#include "pgprofile/common/parameters.h"

#define TEXT_FORMAT 0
#define BINARY_FORMAT 1

static int
add_parameter(Parameters *p, const char *value, int length, int format)
{
	int i = p->count++;

	p->values = pg_realloc(p->values, p->count * sizeof(char *));
	p->lengths = pg_realloc(p->lengths, p->count * sizeof(int));
	p->formats = pg_realloc(p->formats, p->count * sizeof(int));
	p->values[i] = value;
	p->lengths[i] = length;
	p->formats[i] = format;
	return p->count;
}

int
add_text(Parameters *parameters, const char *text)
{
	return add_parameter(parameters, text, 0, TEXT_FORMAT);
}

int
add_bytes(Parameters *parameters, const char *bytes, int length)
{
	return add_parameter(parameters, bytes, length, BINARY_FORMAT);
}

void
parameters_free(Parameters *parameters)
{
	pg_free((void *) parameters->values);
	pg_free(parameters->lengths);
	pg_free(parameters->formats);
}
