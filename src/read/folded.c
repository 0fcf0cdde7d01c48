#include "read/reader.h"

Profile *
read_folded(Str text)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("not implemented yet"));
}

bool
looks_like_folded(Str text)
{
	return false;
}
