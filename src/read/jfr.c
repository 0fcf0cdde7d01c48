#include "read/reader.h"

Profile *
read_jfr(Str text)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("not implemented yet"));
}

bool
looks_like_jfr(Str text)
{
	return false;
}
