#include "write/writer.h"

void
write_folded(StringInfo out, const Profile *p, uint32 metric)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("not implemented yet"));
}
