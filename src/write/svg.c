#include "write/svg.h"

LayoutOptions
svg_layout_options(Layout layout, bool inverted)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("not implemented yet"));
}

void
write_svg(StringInfo out, const FlameGraph *graph, const Diff *diff,
		  SvgOptions options)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("not implemented yet"));
}
