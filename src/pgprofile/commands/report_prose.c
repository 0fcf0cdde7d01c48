/*
 * report_prose.c
 *		The report of pgprofile check as plain text or as Markdown.
 *
 * The two have the same sentences, and differ in their markup.
 */
#include "pgprofile/commands/report.h"

#include "mb/pg_wchar.h"

#include "pgprofile/common/printable.h"

/* A new build of minified code may rename thousands of functions. */
#define RENAMINGS_SHOWN 10

/*
 * GitHub refuses a comment of more than 65,536 characters.  This leaves room
 * for a last line of ours, and for a CI job's own.
 */
#define MAX_MARKDOWN_BYTES 60000
#define MAX_CODE_SPAN_BYTES 2000

/* More changes than this never fit under one heading. */
#define MAX_MARKDOWN_CHANGES 1024

typedef struct Printer
{
	char *(*quote)(const char *text); /* makes stored text safe to print */
	const char *heading[2];			  /* what goes before one, and after */
	const char *item;
	const char *detail; /* of an item */
	int max_changes;	/* shown under one heading */
	StringInfo out;
} Printer;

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

	if (strlen(content) > MAX_CODE_SPAN_BYTES)
		content = psprintf(
			"%.*s...",
			pg_encoding_verifymbstr(PG_UTF8, content, MAX_CODE_SPAN_BYTES),
			content);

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

static void
print_heading(const Printer *p, const char *title)
{
	appendStringInfo(p->out, "%s%s%s", p->heading[0], title, p->heading[1]);
}

static void
print_function(const Printer *p, const Function *function)
{
	const char *place = function->file[0] ? function->file : function->module;

	appendStringInfoString(p->out, p->quote(function->name));
	if (place[0] && strcmp(place, function->name) != 0)
		appendStringInfo(p->out, " (%s)", p->quote(place));
	appendStringInfoString(p->out, "\n");
}

static void
print_change(const Printer *p, const Change *change)
{
	const Callers *callers = &change->callers;

	appendStringInfo(p->out, "%s%s: ", p->item, change->verdict);
	print_function(p, &change->function);
	appendStringInfo(
		p->out,
		"%s%+.1f%%, from %.1f%% to %.1f%%; 95%% interval %+.1f%% to %+.1f%%\n",
		p->detail, 100 * change->delta, 100 * change->before,
		100 * change->after, 100 * change->low, 100 * change->high);
	for (int i = 0; i < callers->count; i++)
	{
		appendStringInfo(p->out, "%s%3.0f%% of the rise ", p->detail,
						 100 * callers->shares[i]);
		if (callers->chains[i][0])
			appendStringInfo(p->out, "called from %s\n",
							 p->quote(callers->chains[i]));
		else
			appendStringInfoString(p->out, "at the root of a stack\n");
	}
	if (change->is_whole && is_slower(change))
		appendStringInfo(
			p->out,
			"%sMore load, a slower machine or longer profiles look the same.\n"
			"%sIf the sides differ in those, compare shares with --scale-by "
			"total.\n",
			p->detail, p->detail);
}

static void
print_omitted(const Printer *p, int count)
{
	if (count > 0)
		appendStringInfo(p->out, "%sand %d more\n", p->item, count);
}

static void
print_changes(const Printer *p, const char *title, const ChangeList *list)
{
	if (list->count > 0)
		print_heading(p, title);
	for (int i = 0; i < Min(list->count, p->max_changes); i++)
		print_change(p, &list->items[i]);
	print_omitted(p, list->count - p->max_changes);
}

static void
print_renamings(const Printer *p, const ChangeList *list)
{
	int shown = Min(RENAMINGS_SHOWN, p->max_changes);

	if (list->count > 0)
		print_heading(p, "Renamed");
	for (int i = 0; i < Min(list->count, shown); i++)
	{
		appendStringInfo(p->out, "%s%s to ", p->item,
						 p->quote(list->items[i].renamed_from));
		print_function(p, &list->items[i].function);
	}
	print_omitted(p, list->count - shown);
}

static void
print_basis(const Printer *p, const Comparison *c)
{
	const Sides *sides = &c->sides;

	appendStringInfo(
		p->out, "Compared %ld profiles of %s with %ld of %s, scaled by %s.\n",
		sides->before.rows, p->quote(sides->before.label), sides->after.rows,
		p->quote(sides->after.label),
		c->scale_by ? c->scale_by : "total and by profiles");
	if (c->producers[0] > 0)
		appendStringInfo(
			p->out,
			"Differences between hosts or processes count as noise: %ld "
			"before and %ld after.\n",
			c->producers[0], c->producers[1]);
	appendStringInfoString(p->out,
						   "Sizes are percentages of the whole before.\n");
}

/* A change can go undetected, so a pass reports how large one could be. */
static void
print_pass(const Printer *p, const Comparison *c, double min_delta)
{
	bool are_shares = !c->scale_by || strcmp(c->scale_by, "total") == 0;

	appendStringInfo(p->out, "\nNo regression of %g%% or more was found.\n",
					 100 * min_delta);
	if (are_shares && c->detectable >= 1)
		appendStringInfoString(
			p->out, "A rise of any size could be hidden in the noise.\n");
	else if (c->detectable > min_delta)
		appendStringInfo(
			p->out, "A rise of up to %.1f%% could be hidden in the noise.\n",
			100 * c->detectable);
	if (c->detectable_in_whole > min_delta)
		appendStringInfo(
			p->out,
			"Everything could be up to %.1f%% slower without a verdict.\n",
			100 * c->detectable_in_whole);
	if (c->scale_by && strcmp(c->scale_by, "total") == 0)
		appendStringInfoString(
			p->out, "Shares do not show that everything got slower; --scale-by "
					"duration or profiles does.\n");
}

static void
print_comparison(const Printer *p, const Comparison *c, double min_delta)
{
	const Sides *sides = &c->sides;

	if (c->outcome == OUTCOME_SKIPPED)
		appendStringInfo(p->out,
						 "Skipped %s: there is nothing new to compare.\n",
						 p->quote(sides->after.label));
	else if (c->outcome == OUTCOME_ERROR)
		appendStringInfo(p->out, "Could not compare %s, because of an error.\n",
						 p->quote(sides->after.label));
	else if (c->outcome == OUTCOME_TOO_FEW)
		appendStringInfo(
			p->out,
			"Too few usable profiles to compare: %ld of %s, and %ld of %s.\n",
			sides->before.rows, p->quote(sides->before.label),
			sides->after.rows, p->quote(sides->after.label));
	else
		print_basis(p, c);
	print_changes(p, psprintf("Regressions of %g%% or more", 100 * min_delta),
				  &c->regressions);
	print_changes(p, "Other changes", &c->others);
	print_renamings(p, &c->renamings);
	if (c->outcome == OUTCOME_PASSED)
		print_pass(p, c, min_delta);
}

/* The most important outcomes come first. */
static void
print_comparisons(const Printer *p, const CheckReport *report)
{
	const char *separator = "";

	for (int outcome = OUTCOME_REGRESSION; outcome >= OUTCOME_SKIPPED;
		 outcome--)
	{
		for (int i = 0; i < report->count; i++)
		{
			if ((int) report->comparisons[i].outcome != outcome)
				continue;
			appendStringInfoString(p->out, separator);
			print_comparison(p, &report->comparisons[i], report->min_delta);
			separator = outcome == OUTCOME_SKIPPED ? "\n" : "\n---\n\n";
		}
	}
}

/* A lone comparison that could not be made has said so on standard error. */
void
print_as_text(const CheckReport *report)
{
	StringInfoData out;
	Printer p = {.quote = printable,
				 .heading = {"\n", ":\n"},
				 .item = "  ",
				 .detail = "    ",
				 .max_changes = PG_INT32_MAX,
				 .out = &out};

	initStringInfo(&out);
	if (report->count > 1 || report->outcome == OUTCOME_PASSED ||
		report->outcome == OUTCOME_REGRESSION)
		print_comparisons(&p, report);
	printf("%s", out.data);
	pfree(out.data);
}

/* Keeps the whole lines that fit, since markup never spans lines. */
static void
cut_markdown(StringInfo out)
{
	out->len = MAX_MARKDOWN_BYTES;
	while (out->data[out->len - 1] != '\n')
		out->len--;
	appendStringInfoString(out, "\nThe rest is too long for Markdown; use "
								"--output-format text or json.\n");
}

/*
 * Lists are shortened until the report fits, so that one comparison's many
 * changes do not push out another's regression.
 */
void
print_as_markdown(const CheckReport *report)
{
	StringInfoData out;
	Printer p = {.quote = code_span,
				 .heading = {"\n**", "**\n\n"},
				 .item = "- ",
				 .detail = "  - ",
				 .max_changes = MAX_MARKDOWN_CHANGES,
				 .out = &out};

	initStringInfo(&out);
	do
	{
		resetStringInfo(&out);
		appendStringInfo(
			&out, "### Profiles: %s\n\n",
			report->outcome == OUTCOME_REGRESSION ? "regression found"
			: report->outcome == OUTCOME_PASSED	  ? "no regression found"
												  : "no verdict");
		print_comparisons(&p, report);
		p.max_changes /= 2;
	} while (out.len > MAX_MARKDOWN_BYTES && p.max_changes > 0);
	if (out.len > MAX_MARKDOWN_BYTES)
		cut_markdown(&out);
	printf("%s", out.data);
	pfree(out.data);
}
