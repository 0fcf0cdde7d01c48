/*
 * printable.c
 *		Escapes stored text for a terminal or the log of a CI job.
 */
#include "pgprofile/common/printable.h"

#include "lib/stringinfo.h"

char *
printable(const char *text)
{
	StringInfoData copy;

	initStringInfo(&copy);
	for (const char *c = text; *c; c++)
	{
		if (iscntrl((unsigned char) *c))
			appendStringInfo(&copy, "\\x%02x", *c);
		else
			appendStringInfoChar(&copy, *c);
	}
	return copy.data;
}
