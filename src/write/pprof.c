#include "write/writer.h"

void
write_pprof(StringInfo out, const Profile *p)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("not implemented yet"));
}
