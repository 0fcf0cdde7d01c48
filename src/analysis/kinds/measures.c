/*
 * measures.c
 *		A plan: the metrics that a store should have of a profile.
 */
#include "analysis/kinds/measures.h"

#include "analysis/kinds/table.h"

Measure *
find_measure(const KindPlan *plan, Str name)
{
	for_each_measure(m, plan)
	{
		if (str_equal(m->name, name))
			return m;
	}
	return NULL;
}

void
set_metric(Measure *m, Str name, Str unit)
{
	StandardMetric standard = standard_metric(name, unit);

	m->name = standard.name;
	m->unit = standard.unit;
	m->ratio = (Ratio){standard.factor, 1};
}

void
make_level(Measure *m)
{
	if (!is_level(m->kind, m->name))
		m->name =
			str_of(psprintf("inuse_%.*s", (int) m->name.len, m->name.data));
	m->flags = IS_LEVEL;
}

bool
begins_kind(const KindPlan *plan, const Measure *m)
{
	const Measure *first = plan->measures.items;

	while (!str_equal(first->kind, m->kind))
		first++;
	return first == m;
}
