/*
 * kinds.c
 *		profile_by_kind() and the other functions on what a profile measures.
 */
#include "pg/store/kinds.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "analysis/transform/split.h"
#include "analysis/kinds/table.h"
#include "analysis/merge/metrics.h"
#include "base/scratch.h"
#include "pg/datum/rows.h"

static const Stored *
fetch_whole(void *profile)
{
	return datum_stored(*(Datum *) profile, NEED_ALL);
}

static Subject
subject_of(Datum *profile)
{
	return (Subject){&datum_stored(*profile, NEED_HEADER)->summary, fetch_whole,
					 profile};
}

Stated
arg_stated(FunctionCallInfo fcinfo, int arg)
{
	return read_stated(PG_ARGISNULL(arg) ? NO_STR
										 : arg_jsonb_text(fcinfo, arg));
}

/* An event's name can be longer than a store lets a kind be. */
static Datum
kind_datum(Str kind)
{
	kind.len = pg_encoding_mbcliplen(PG_UTF8, kind.data, (int) kind.len,
									 MAX_KIND_BYTES);
	return text_datum(kind);
}

Datum
default_kind(Datum profile)
{
	Subject subject = subject_of(&profile);
	Str kind = plan_kinds(&subject, &(Stated){0}).main_kind;

	return text_datum(is_common_kind(kind) ? kind : CPU);
}

SQL_FUNCTION(profile_kind)
{
	return default_kind(PG_GETARG_DATUM(0));
}

/* A stated kind is not cut: it is for the store to refuse. */
static Datum
kind_of_row(Str kind, const Stated *stated)
{
	return str_equal(kind, stated->kind.len > 0 ? stated->kind : stated->name)
			   ? text_datum(kind)
			   : kind_datum(kind);
}

typedef struct KindRows
{
	const Stated *stated;
	TakeKindRow take;
	void *arg;
} KindRows;

static void
put_row(KindRows *rows, Str kind, Datum profile)
{
	rows->take(kind_of_row(kind, rows->stated), profile, rows->arg);
}

static void
take_kind(Str kind, const Profile *p, void *rows)
{
	MemoryContext encoding = AllocSetContextCreate(
		CurrentMemoryContext, "one kind of a profile", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(encoding);

	put_row(rows, kind, profile_datum(p));
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(encoding);
}

typedef struct Reweighing
{
	KindRows *rows;
	const Stored *source;
	bool has_succeeded;
} Reweighing;

static void
take_reweighed(Str kind, const Profile *p, void *arg)
{
	Reweighing *r = arg;
	StringInfo out = varlena_begin();

	r->has_succeeded = stored_encode_blank(out, p, r->source);
	if (r->has_succeeded)
		put_row(r->rows, kind, varlena_end(out));
}

/*
 * Most plans only turn samples into time, so the frames need not be decoded.
 * Returns false, and gives no row, if this one does more.
 */
static bool
put_reweighed(KindRows *rows, const Value *value, const KindPlan *plan)
{
	Reweighing r = {rows, value->stored};
	MemoryContext caller;

	if (value->form != VALUE_PLAIN || !plan_has_one_kind(plan))
		return false;
	caller = begin_scratch("profile weights");
	split_by_kind(stored_decode_blank(r.source), plan, take_reweighed, &r);
	end_scratch(caller);
	return r.has_succeeded;
}

void
for_each_kind(Datum profile, const Stated *stated, TakeKindRow take, void *arg)
{
	KindRows rows = {stated, take, arg};
	Subject subject = subject_of(&profile);
	KindPlan plan = plan_kinds(&subject, stated);

	if (plan_changes_nothing(&plan, subject.summary))
		put_row(&rows, plan.main_kind, profile);
	else if (!put_reweighed(&rows, datum_value(profile, NEED_ALL), &plan))
		split_by_kind(datum_profile(profile), &plan, take_kind, &rows);
}

bool
become_only_kind(Profile *p, const Stated *stated, Datum *kind)
{
	Summary summary = summarize_profile(p);
	KindPlan plan = plan_kinds(&(Subject){&summary, .profile = p}, stated);

	if (!plan_has_one_kind(&plan))
		return false;
	*kind = kind_of_row(plan.main_kind, stated);
	if (!plan_changes_nothing(&plan, &summary))
		reweigh_by_plan(p, &plan);
	return true;
}

static void
return_row(Datum kind, Datum profile, void *arg)
{
	ReturnSetInfo *result = arg;
	Datum values[] = {kind, profile};
	bool nulls[lengthof(values)] = {0};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

SQL_FUNCTION(profile_by_kind)
{
	Stated stated = arg_stated(fcinfo, 1);
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	check_result_columns(result->setDesc, 2);
	if (!PG_ARGISNULL(0))
		for_each_kind(PG_GETARG_DATUM(0), &stated, return_row, result);
	return (Datum) 0;
}

SQL_FUNCTION(profile_counters)
{
	Stated stated = arg_stated(fcinfo, 1);
	const Stored *stored = arg_stored(fcinfo, 0, NEED_HEADER);
	ArrayBuildState *names = NULL;

	for (uint32 i = 0; stored && i < stored->summary.metric_count; i++)
	{
		if (is_counter(&stored->summary, i, &stated))
			names = accumArrayResult(
				names, text_datum(stored->summary.metrics[i].name), false,
				TEXTOID, CurrentMemoryContext);
	}
	if (names == NULL)
		PG_RETURN_NULL();
	return makeArrayResult(names, CurrentMemoryContext);
}

/* Like OR, it is null only if a null argument could have made it true. */
SQL_FUNCTION(profile_is_snapshot)
{
	bool level = is_level(arg_text(fcinfo, 0), arg_text(fcinfo, 1));

	if (!level && (PG_ARGISNULL(0) || PG_ARGISNULL(1)))
		PG_RETURN_NULL();
	PG_RETURN_BOOL(level);
}

/* (p, metric) */
SQL_FUNCTION(profile_store_factor)
{
	const Value *value = arg_unsettled(fcinfo, 0, NEED_HEADER);
	const MetricTotal *metric;
	StandardMetric standard;

	if (value == NULL)
		PG_RETURN_NULL();
	metric = &value->summary
				  .metrics[choose_metric(&value->summary, arg_text(fcinfo, 1))];
	standard = standard_metric(metric->name, metric->unit);
	PG_RETURN_INT64(str_equal(standard.name, metric->name) ? standard.factor
														   : 0);
}
