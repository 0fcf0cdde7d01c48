/*
 * printable.c
 *		Escapes text for a terminal, the log of a CI job, or the database.
 */
#include "pgprofile/common/printable.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"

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

char *
as_utf8(const char *name)
{
	int left = strlen(name);
	StringInfoData text;

	initStringInfo(&text);
	while (left > 0)
	{
		int length = pg_encoding_verifymbstr(PG_UTF8, name, left);

		appendBinaryStringInfo(&text, name, length);
		if (length < left)
			appendStringInfo(&text, "\\x%02x", (unsigned char) name[length++]);
		name += length;
		left -= length;
	}
	return text.data;
}
