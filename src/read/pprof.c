#include "read/reader.h"

Profile *
read_pprof(Str text)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("not implemented yet"));
}

bool
looks_like_pprof(Str text)
{
	return false;
}
