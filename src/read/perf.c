#include "read/reader.h"

Profile *
read_perf(Str text)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("not implemented yet"));
}

bool
looks_like_perf(Str text)
{
	return false;
}
