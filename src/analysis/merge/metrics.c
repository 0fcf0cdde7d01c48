/*
 * metrics.c
 *		Which metric a function is asked for.
 */
#include "analysis/merge/metrics.h"

#include "analysis/kinds/mixed.h"

uint32
choose_metric(const Summary *summary, Str name)
{
	uint32 metric = name.data ? summary_find_metric(summary, name)
							  : summary->default_metric;

	if (metric == NOT_FOUND)
		unknown_option("metric", name, list_metrics(summary, NULL));
	return metric;
}

static Str
default_name(const Summary *summary)
{
	return summary->metrics[summary->default_metric].name;
}

const MetricTotal *
choose_shared_metric(const Summary *a, const Summary *b, Str name)
{
	if (name.data == NULL)
	{
		bool a_wins = b == NULL || (a && merged_default_wins(default_name(a),
															 default_name(b)));

		name = default_name(a_wins ? a : b);
	}
	if (a && summary_find_metric(a, name) != NOT_FOUND)
		return &a->metrics[summary_find_metric(a, name)];
	if (b && summary_find_metric(b, name) != NOT_FOUND)
		return &b->metrics[summary_find_metric(b, name)];
	unknown_option("metric", name, list_metrics(a, b));
}

static void
append_metrics(StringInfo list, const Summary *summary, const Summary *listed)
{
	for (uint32 m = 0; summary && m < summary->metric_count; m++)
	{
		Str name = summary->metrics[m].name;

		if (listed == NULL || summary_find_metric(listed, name) == NOT_FOUND)
			appendStringInfo(list, "%s\"%s\"", list->len > 0 ? ", " : "",
							 str_for_message(name));
	}
}

char *
list_metrics(const Summary *a, const Summary *b)
{
	StringInfoData list;

	initStringInfo(&list);
	append_metrics(&list, a, NULL);
	append_metrics(&list, b, a);
	return list.data;
}
