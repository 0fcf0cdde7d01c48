/*
 * comparison.c
 *		Decides which changes between two sides fail pgprofile check.
 */
#include "pgprofile/commands/comparison.h"

/*
 * Load is never quite the same on two sides.  So unless the user has vouched
 * for it with --scale-by, a smaller rise of the whole is no regression.
 */
#define SMALLEST_RISE_OF_WHOLE 0.1

static void
add_change(ChangeList *list, const Change *change)
{
	list->items = pg_realloc(list->items, (list->count + 1) * sizeof(Change));
	list->items[list->count++] = *change;
}

/* The change of the same function among others, or NULL. */
static const Change *
find_same(const Change *items, int count, const Change *change)
{
	for (int i = 0; i < count; i++)
	{
		const Function *other = &items[i].function;

		if (items[i].is_whole == change->is_whole &&
			strcmp(other->name, change->function.name) == 0 &&
			strcmp(other->file, change->function.file) == 0 &&
			strcmp(other->module, change->function.module) == 0)
			return &items[i];
	}
	return NULL;
}

static bool
is_regression(const Change *change, Thresholds thresholds)
{
	return is_slower(change) && change->delta >= thresholds.min_delta &&
		   change->q_value < thresholds.max_q_value;
}

/* Lists a change, unless its function is listed already. */
static void
list_change(Comparison *c, const Change *change, bool as_regression)
{
	if (!find_same(c->regressions.items, c->regressions.count, change) &&
		!find_same(c->others.items, c->others.count, change))
		add_change(as_regression ? &c->regressions : &c->others, change);
}

/*
 * The whole is listed even if it is no cause, since several causes that are
 * each below the threshold may add up to a regression.
 */
static void
judge_one_test(Comparison *c, const Changes *changes, Thresholds thresholds)
{
	for (int i = 0; i < changes->count; i++)
	{
		const Change *change = &changes->items[i];

		if (change->is_cause || (change->is_whole && change->verdict[0]))
			list_change(c, change, is_regression(change, thresholds));
	}
}

/*
 * Whether a share rose only because another function got faster.  The weights
 * per profile show that: the load is the same, the other function fell, and
 * this one cannot have risen by even half as much as its share.
 */
static bool
fills_a_gap(const Change *share, const Changes *weights)
{
	const Change *weight = find_same(weights->items, weights->count, share);
	bool other_fell = false;

	for (int i = 0; i < weights->count && weights->items[i].is_cause; i++)
		other_fell |= !is_slower(&weights->items[i]);
	return is_slower(share) && other_fell && !weights->whole->is_cause &&
		   weight && !is_slower(weight) && weight->high < share->delta / 2;
}

/*
 * A share understates the rise of a function that is most of the profile: one
 * of 90% that gets 8% slower gains less than 1%.  If the share falls short only
 * for that reason, and the weight per profile agrees, this gives that weight's
 * change.  Otherwise it gives the share's.
 */
static const Change *
true_to_size(const Change *share, const Changes *weights, Thresholds thresholds)
{
	const Change *weight = find_same(weights->items, weights->count, share);
	Thresholds of_the_rest = {thresholds.min_delta * (1 - share->after),
							  thresholds.max_q_value};

	if (share->after > 0.5 && !is_regression(share, thresholds) &&
		is_regression(share, of_the_rest) && weight && weight->is_cause &&
		is_regression(weight, thresholds))
		return weight;
	return share;
}

static void
judge_both_tests(Comparison *c, const Changes *shares, const Changes *weights,
				 Thresholds thresholds)
{
	const Change *whole = weights->whole;
	bool whole_rose = is_regression(whole, thresholds) &&
					  whole->delta >= SMALLEST_RISE_OF_WHOLE;
	bool has_gap = false;

	for (int i = 0; i < shares->count && shares->items[i].is_cause; i++)
	{
		const Change *change = &shares->items[i];

		if (fills_a_gap(change, weights))
		{
			has_gap = true;
			continue;
		}
		change = true_to_size(change, weights, thresholds);
		list_change(c, change, is_regression(change, thresholds));
	}
	for (int i = 0; i < weights->count && weights->items[i].is_cause; i++)
	{
		const Change *change = &weights->items[i];

		if (!change->is_whole && (is_slower(change) ? whole_rose : has_gap))
			list_change(c, change, is_regression(change, thresholds));
	}
	if (whole->is_cause || (whole_rose && c->regressions.count == 0))
		list_change(c, whole, whole_rose);
}

static void
note_the_rest(Comparison *c, const Changes *functions, const Change *whole)
{
	for (int i = 0; i < functions->count; i++)
	{
		const Change *change = &functions->items[i];

		if (change->renamed_from[0])
			add_change(&c->renamings, change);
		if (!change->is_whole && !is_slower(change))
			c->detectable = Max(c->detectable, change->detectable);
	}
	if (whole && !whole->verdict[0])
		c->detectable_in_whole = whole->detectable;
	memcpy(c->producers, functions->producers, sizeof(c->producers));
}

/* Regressions of one scale that follow each other share a diff. */
static void
find_all_callers(Comparison *c)
{
	PGresult *diff = NULL;
	const char *scale_by = "";

	for (int i = 0; i < c->regressions.count; i++)
	{
		Change *change = &c->regressions.items[i];

		if (change->is_whole)
			continue;
		if (strcmp(change->scale_by, scale_by) != 0)
		{
			PQclear(diff);
			scale_by = change->scale_by;
			diff = fetch_diff(&c->sides, scale_by);
		}
		change->callers = find_callers(diff, &change->function);
	}
	PQclear(diff);
}

static Outcome
judge(Comparison *c, Thresholds thresholds)
{
	Changes first;
	Changes weights;

	if (c->sides.before.rows < 2 || c->sides.after.rows < 2)
		return OUTCOME_TOO_FEW;
	if (!fetch_changes(&c->sides, c->scale_by ? c->scale_by : "total", &first))
		return OUTCOME_ERROR;
	if (first.count == 0)
		return OUTCOME_TOO_FEW;
	if (c->scale_by)
	{
		judge_one_test(c, &first, thresholds);
		note_the_rest(c, &first, first.whole);
	}
	else
	{
		if (!fetch_changes(&c->sides, "profiles", &weights))
			return OUTCOME_ERROR;
		thresholds.max_q_value /= 2; /* the two tests share the error rate */
		judge_both_tests(c, &first, &weights, thresholds);
		note_the_rest(c, &first, weights.whole);
	}
	find_all_callers(c);
	return c->regressions.count > 0 ? OUTCOME_REGRESSION : OUTCOME_PASSED;
}

Comparison
compare_sides(Sides sides, Thresholds thresholds)
{
	PGconn *conn = sides.table->db->conn;
	Comparison c = {sides, find_setting(&sides.options->arguments, "scale-by")};

	/* One route weighs more than another, and that is no regression. */
	if (c.scale_by == NULL && sides_differ_by_labels(sides.options))
		c.scale_by = "total";
	PQclear(require(PQexec(conn, "SAVEPOINT comparison"),
					"could not begin a comparison"));
	c.outcome = judge(&c, thresholds);
	PQclear(require(PQexec(conn, "ROLLBACK TO comparison; RELEASE comparison"),
					"could not end a comparison"));
	return c;
}
