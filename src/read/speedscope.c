#include "read/reader.h"

Profile *
read_speedscope(Str text)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("not implemented yet"));
}
