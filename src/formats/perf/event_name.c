/*
 * perf/event_name.c
 *		The syntax of an event's name.
 */
#include "formats/perf/event_name.h"

#include "formats/perf/text.h"

/* Whether all of "period=20,call-graph=no" says how to record, and not what. */
static bool
are_settings(Str terms)
{
	static const char *const settings[] = {
		"period",	  "freq",	   "time",		  "call-graph",
		"stack-size", "max-stack", "nr",		  "inherit",
		"no-inherit", "overwrite", "no-overwrite"};
	const char *comma;

	do
	{
		Str term;
		const char *equals;
		size_t i = 0;

		comma = find_last(terms, ',');
		term = between(comma ? comma + 1 : terms.data, end_of(terms));
		equals = find_last(term, '=');
		term = equals ? between(term.data, equals) : term;
		while (i < lengthof(settings) && !str_equal(term, str_of(settings[i])))
			i++;
		if (i == lengthof(settings))
			return false;
		terms.len = comma ? comma - terms.data : 0;
	} while (comma);
	return true;
}

Str
perf_event_name(Str event)
{
	const char *colon = find_last(event, ':');
	const char *close;
	const char *open;

	if (colon && colon > event.data &&
		consists_of(between(colon + 1, end_of(event)), PERF_MODIFIERS))
		event = between(event.data, colon);

	/* The slashes hold settings, or name the event: cpu_core/cycles/P. */
	close = find_last(event, '/');
	open = close ? find_last(between(event.data, close), '/') : NULL;
	if (open == NULL || open == event.data)
		return event;
	return between(event.data,
				   are_settings(between(open + 1, close)) ? open : close + 1);
}

/* Intel's kinds of core, Arm's and Apple's.  Plain "cpu" is all of them. */
static bool
is_core_pmu(Str pmu)
{
	return str_starts_with(pmu, STR("cpu_")) ||
		   str_starts_with(pmu, STR("armv")) ||
		   str_starts_with(pmu, STR("apple_"));
}

PerfCoreEvent
perf_split_core_event(Str event)
{
	const char *close = find_last(event, '/');
	const char *open =
		close ? find_last(between(event.data, close), '/') : NULL;
	PerfCoreEvent core = {0};
	const char *mark;
	Str inner = NO_STR; /* modifiers before the closing slash */
	Str name;
	int count = 0;

	if (open == NULL || !is_core_pmu(between(event.data, open)))
		return core;
	name = between(open + 1, close);
	while ((mark = find_last(name, ',')) != NULL &&
		   are_settings(between(mark + 1, end_of(name))))
		name = between(name.data, mark);
	mark = find_last(name, ':');
	if (mark && consists_of(between(mark + 1, end_of(name)), PERF_MODIFIERS))
	{
		inner = between(mark + 1, end_of(name));
		name = between(name.data, mark);
	}

	/* A raw code, as in event=0x3c, means something else on each kind. */
	if (name.len == 0 || str_starts_with(name, STR("event=")) ||
		str_starts_with(name, STR("config=")))
		return core;
	core.pmu = between(event.data, open);
	core.name = name;
	for (const char *c = PERF_MODIFIERS; *c != '\0'; c++)
	{
		if (*c != 'p' && *c != 'P' &&
			(find_last(inner, *c) ||
			 find_last(between(close, end_of(event)), *c)))
			core.modifiers[count++] = *c;
	}
	return core;
}
