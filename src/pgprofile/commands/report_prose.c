/*
 * report_prose.c
 *		The report of pgprofile check as plain text or as Markdown.
 *
 * The two have the same sentences, and differ in their markup.
 */
#include "pgprofile/commands/report.h"

#include "pgprofile/common/printable.h"

/* A new build of minified code may rename thousands of functions. */
#define RENAMINGS_SHOWN 10

typedef struct Markup
{
	char *(*quote)(const char *text); /* makes stored text safe to print */
	const char *heading[2];			  /* what goes before one, and after */
	const char *item;
	const char *detail; /* of an item */
} Markup;

/*
 * A code span, in which Markdown interprets nothing, and a forge links no
 * mention or issue.  It ends at a run of as many backticks as began it, and one
 * space at each end is dropped.
 */
static char *
code_span(const char *text)
{
	char *content = printable(text);
	size_t longest = 0;
	size_t run = 0;
	char *fence;

	for (const char *c = content; *c; c++)
	{
		run = *c == '`' ? run + 1 : 0;
		longest = Max(longest, run);
	}
	if (longest == 0 && content[0])
		return psprintf("`%s`", content);
	fence = memset(pg_malloc0(longest + 2), '`', longest + 1);
	return psprintf("%s %s %s", fence, content, fence);
}

static const Markup plain = {printable, {"\n", ":\n"}, "  ", "    "};
static const Markup markdown = {code_span, {"\n**", "**\n\n"}, "- ", "  - "};

static void
print_heading(const Markup *m, const char *title)
{
	printf("%s%s%s", m->heading[0], title, m->heading[1]);
}

static void
print_function(const Markup *m, const Function *function)
{
	const char *place = function->file[0] ? function->file : function->module;

	printf("%s", m->quote(function->name));
	if (place[0] && strcmp(place, function->name) != 0)
		printf(" (%s)", m->quote(place));
	printf("\n");
}

static void
print_change(const Markup *m, const Change *change)
{
	const Callers *callers = &change->callers;

	printf("%s%s: ", m->item, change->verdict);
	print_function(m, &change->function);
	printf(
		"%s%+.1f%%, from %.1f%% to %.1f%%; 95%% interval %+.1f%% to %+.1f%%\n",
		m->detail, 100 * change->delta, 100 * change->before,
		100 * change->after, 100 * change->low, 100 * change->high);
	for (int i = 0; i < callers->count; i++)
	{
		printf("%s%3.0f%% of the rise ", m->detail, 100 * callers->shares[i]);
		if (callers->chains[i][0])
			printf("called from %s\n", m->quote(callers->chains[i]));
		else
			printf("at the root of a stack\n");
	}
	if (change->is_whole && is_slower(change))
		printf(
			"%sMore load, a slower machine or longer profiles look the same.\n"
			"%sIf the sides differ in those, compare shares with --scale-by "
			"total.\n",
			m->detail, m->detail);
}

static void
print_changes(const Markup *m, const char *title, const ChangeList *list)
{
	if (list->count > 0)
		print_heading(m, title);
	for (int i = 0; i < list->count; i++)
		print_change(m, &list->items[i]);
}

static void
print_renamings(const Markup *m, const ChangeList *list)
{
	if (list->count > 0)
		print_heading(m, "Renamed");
	for (int i = 0; i < Min(list->count, RENAMINGS_SHOWN); i++)
	{
		printf("%s%s to ", m->item, m->quote(list->items[i].renamed_from));
		print_function(m, &list->items[i].function);
	}
	if (list->count > RENAMINGS_SHOWN)
		printf("%sand %d more\n", m->item, list->count - RENAMINGS_SHOWN);
}

static void
print_basis(const Markup *m, const Comparison *c)
{
	const Sides *sides = &c->sides;

	printf("Compared %ld profiles of %s with %ld of %s, scaled by %s.\n",
		   sides->before.rows, m->quote(sides->before.label), sides->after.rows,
		   m->quote(sides->after.label),
		   c->scale_by ? c->scale_by : "total and by profiles");
	if (c->producers[0] > 0)
		printf("Differences between hosts or processes count as noise: %ld "
			   "before and %ld after.\n",
			   c->producers[0], c->producers[1]);
	printf("Sizes are percentages of the whole before.\n");
}

/* A change can go undetected, so a pass reports how large one could be. */
static void
print_pass(const Comparison *c, double min_delta)
{
	bool are_shares = !c->scale_by || strcmp(c->scale_by, "total") == 0;

	printf("\nNo regression of %g%% or more was found.\n", 100 * min_delta);
	if (are_shares && c->detectable >= 1)
		printf("A rise of any size could be hidden in the noise.\n");
	else if (c->detectable > min_delta)
		printf("A rise of up to %.1f%% could be hidden in the noise.\n",
			   100 * c->detectable);
	if (c->detectable_in_whole > min_delta)
		printf("Everything could be up to %.1f%% slower without a verdict.\n",
			   100 * c->detectable_in_whole);
	if (c->scale_by && strcmp(c->scale_by, "total") == 0)
		printf("Shares do not show that everything got slower; --scale-by "
			   "duration or profiles does.\n");
}

static void
print_comparison(const Markup *m, const Comparison *c, double min_delta)
{
	const Sides *sides = &c->sides;

	if (c->outcome == OUTCOME_SKIPPED)
		printf("Skipped %s: there is nothing new to compare.\n",
			   m->quote(sides->after.label));
	else if (c->outcome == OUTCOME_ERROR)
		printf("Could not compare %s, because of an error.\n",
			   m->quote(sides->after.label));
	else if (c->outcome == OUTCOME_TOO_FEW)
		printf(
			"Too few usable profiles to compare: %ld of %s, and %ld of %s.\n",
			sides->before.rows, m->quote(sides->before.label),
			sides->after.rows, m->quote(sides->after.label));
	else
		print_basis(m, c);
	print_changes(m, psprintf("Regressions of %g%% or more", 100 * min_delta),
				  &c->regressions);
	print_changes(m, "Other changes", &c->others);
	print_renamings(m, &c->renamings);
	if (c->outcome == OUTCOME_PASSED)
		print_pass(c, min_delta);
}

/* The most important outcomes come first. */
static void
print_comparisons(const Markup *m, const CheckReport *report)
{
	const char *separator = "";

	for (int outcome = OUTCOME_REGRESSION; outcome >= OUTCOME_SKIPPED;
		 outcome--)
	{
		for (int i = 0; i < report->count; i++)
		{
			if ((int) report->comparisons[i].outcome != outcome)
				continue;
			printf("%s", separator);
			print_comparison(m, &report->comparisons[i], report->min_delta);
			separator = outcome == OUTCOME_SKIPPED ? "\n" : "\n---\n\n";
		}
	}
}

/* A lone comparison that could not be made has said so on standard error. */
void
print_as_text(const CheckReport *report)
{
	if (report->count > 1 || report->outcome == OUTCOME_PASSED ||
		report->outcome == OUTCOME_REGRESSION)
		print_comparisons(&plain, report);
}

void
print_as_markdown(const CheckReport *report)
{
	printf("### Profiles: %s\n\n",
		   report->outcome == OUTCOME_REGRESSION ? "regression found"
		   : report->outcome == OUTCOME_PASSED	 ? "no regression found"
												 : "no verdict");
	print_comparisons(&markdown, report);
}
