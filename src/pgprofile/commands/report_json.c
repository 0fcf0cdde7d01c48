/*
 * report_json.c
 *		The report of pgprofile check as JSON, on one line.
 *
 * It is written by hand, since pgprofile has a JSON library only if it is built
 * with the command serve.
 */
#include "pgprofile/commands/report.h"

static const char *const outcome_names[] = {
	[OUTCOME_SKIPPED] = "skipped",			[OUTCOME_PASSED] = "passed",
	[OUTCOME_TOO_FEW] = "too_few_profiles", [OUTCOME_ERROR] = "error",
	[OUTCOME_REGRESSION] = "regression",
};

/*
 * Prints a member after the given punctuation.  Empty text is null.  All text
 * has been through the database, and so is valid UTF-8.
 */
static void
print_string(const char *before, const char *key, const char *text)
{
	printf("%s\"%s\": ", before, key);
	if (text == NULL || text[0] == '\0')
	{
		printf("null");
		return;
	}
	putchar('"');
	for (const char *c = text; *c; c++)
	{
		if (*c == '"' || *c == '\\' || iscntrl((unsigned char) *c))
			printf("\\u%04x", *c);
		else
			putchar(*c);
	}
	putchar('"');
}

static void
print_number(const char *key, double value, bool known)
{
	if (known)
		printf(", \"%s\": %.9g", key, value);
	else
		printf(", \"%s\": null", key);
}

static void
print_change(const Change *change)
{
	print_string("{", "name", change->function.name);
	print_string(", ", "file", change->function.file);
	print_string(", ", "module", change->function.module);
	print_string(", ", "renamed_from", change->renamed_from);
	print_string(", ", "verdict", change->verdict);
	print_string(", ", "scale_by", change->scale_by);
	printf(", \"is_whole\": %s", change->is_whole ? "true" : "false");
	print_number("before", change->before, true);
	print_number("after", change->after, true);
	print_number("delta", change->delta, true);
	print_number("ci_low", change->low, true);
	print_number("ci_high", change->high, true);
	print_number("q_value", change->q_value, true);
	printf(", \"callers\": [");
	for (int i = 0; i < change->callers.count; i++)
	{
		print_string(i > 0 ? ", {" : "{", "chain", change->callers.chains[i]);
		print_number("share", change->callers.shares[i], true);
		printf("}");
	}
	printf("]}");
}

static void
print_changes(const char *key, const ChangeList *list)
{
	printf(", \"%s\": [", key);
	for (int i = 0; i < list->count; i++)
	{
		printf("%s", i > 0 ? ", " : "");
		print_change(&list->items[i]);
	}
	printf("]");
}

static void
print_side(const char *key, const Side *side, long producers)
{
	printf(", \"%s\": ", key);
	print_string("{", "tags", side->label);
	printf(", \"profiles\": %ld", side->rows);
	print_number("producers", (double) producers, producers > 0);
	printf("}");
}

static void
print_comparison(const Comparison *c)
{
	const Settings *tags = &c->sides.options->tags;

	print_string("{", "service", find_setting(tags, "service"));
	print_string(", ", "kind", find_setting(tags, "kind"));
	print_string(", ", "environment", find_setting(tags, "environment"));
	print_string(", ", "outcome", outcome_names[c->outcome]);
	print_side("before", &c->sides.before, c->producers[0]);
	print_side("after", &c->sides.after, c->producers[1]);
	print_changes("regressions", &c->regressions);
	print_changes("other_changes", &c->others);
	print_changes("renamings", &c->renamings);
	print_number("detectable", c->detectable, c->detectable > 0);
	print_number("detectable_in_whole", c->detectable_in_whole,
				 c->detectable_in_whole > 0);
	printf("}");
}

void
print_as_json(const CheckReport *report)
{
	print_string("{", "outcome", outcome_names[report->outcome]);
	print_number("min_delta", report->min_delta, true);
	printf(", \"comparisons\": [");
	for (int i = 0; i < report->count; i++)
	{
		printf("%s", i > 0 ? ", " : "");
		print_comparison(&report->comparisons[i]);
	}
	printf("]}\n");
}
