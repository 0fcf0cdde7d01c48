#include "read/reader.h"

Profile *
read_any_format(Str data, const char *format)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("not implemented yet"));
}
