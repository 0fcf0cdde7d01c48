/*
 * notice.c
 *		The one notice that tells what a reader passed over or repaired.
 */
#include "formats/notice.h"

void
notice_add(Notice *notice, int64 count, const char *verb, const char *noun,
		   const char *rest)
{
	if (count == 0)
		return;
	if (notice->text.data == NULL)
		initStringInfo(&notice->text);
	else
		appendStringInfoString(&notice->text, "; ");
	appendStringInfo(&notice->text, "%s %lld %s%s%s%s", verb, (long long) count,
					 noun, count == 1 ? "" : "s", rest[0] ? " " : "", rest);
}

void
notice_add_repaired_strings(Notice *notice, int64 count)
{
	notice_add(notice, count, "put U+FFFD for bytes that are not UTF-8 in",
			   "string", "");
}

void
notice_add_scaled_weights(Notice *notice, int64 count, int scale)
{
	if (scale > 0)
		notice_add(
			notice, count, "scaled", "weight",
			psprintf("by 1%0*d, since they have fractions and a small total",
					 scale, 0));
}

void
notice_send(const Notice *notice, ProfileFormat format)
{
	if (notice->text.data != NULL)
		ereport(NOTICE,
				errmsg("%s input: %s", format_name(format), notice->text.data));
}
