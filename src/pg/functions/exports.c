/*
 * exports.c
 *		Profiles as files for other tools, and as pictures.
 */
#include "pg/functions/graph_args.h"

#include "analysis/merge/metrics.h"
#include "formats/writer.h"
#include "svg/svg.h"

static Datum
export_metric(FunctionCallInfo fcinfo,
			  void (*write)(StringInfo, const Profile *, uint32), bool is_json)
{
	Stored *stored = arg_stored(fcinfo, 0, NEED_ALL);
	StringInfo out = makeStringInfo();
	uint32 metric;
	Datum result;

	if (stored == NULL)
		PG_RETURN_NULL();
	metric = choose_metric(&stored->summary, arg_text(fcinfo, 1));
	write(out, stored_decode(stored), metric);
	result = text_datum(is_json ? json_for_database(str_of_buffer(out))
								: str_of_buffer(out));

	/* Sending the result takes two more copies. */
	pfree(out->data);
	return result;
}

SQL_FUNCTION(profile_to_folded)
{
	return export_metric(fcinfo, write_folded, false);
}

SQL_FUNCTION(profile_to_speedscope)
{
	return export_metric(fcinfo, write_speedscope, true);
}

SQL_FUNCTION(profile_to_pprof)
{
	StringInfo out = varlena_begin();

	write_pprof(out, arg_profile(fcinfo, 0));
	return varlena_end(out);
}

static SvgOptions
arg_svg_options(FunctionCallInfo fcinfo, int title, int width)
{
	return (SvgOptions){arg_text(fcinfo, title),
						(int32) arg_positive(fcinfo, width, "width")};
}

static Datum
draw(const FlameGraph *graph, const Diff *diff, SvgOptions options)
{
	StringInfo out = makeStringInfo();

	write_svg(out, graph, diff, options);
	return text_datum(str_of_buffer(out));
}

SQL_FUNCTION(flamegraph_svg)
{
	SvgOptions options = arg_svg_options(fcinfo, 1, 6);
	FlameGraph *graph = arg_flamegraph(
		fcinfo, arg_text(fcinfo, 3), arg_group_by(fcinfo, 4),
		svg_layout_options(arg_layout(fcinfo, 2), arg_flag(fcinfo, 5)));

	if (graph == NULL)
		PG_RETURN_NULL();
	return draw(graph, NULL, options);
}

SQL_FUNCTION(flamegraph_diff_svg)
{
	SvgOptions options = arg_svg_options(fcinfo, 2, 7);
	LayoutOptions layout =
		svg_layout_options(LAYOUT_LEFT_HEAVY, arg_flag(fcinfo, 6));
	Diff *diff = arg_diff(fcinfo, arg_text(fcinfo, 3), arg_group_by(fcinfo, 4),
						  arg_text(fcinfo, 5));

	if (diff == NULL)
		PG_RETURN_NULL();
	diff_count_samples(diff);
	return draw(layout_flamegraph(diff->tree, layout), diff, options);
}
