/*
 * intake_file.c
 *		profile_store_add_file(), for a file whose sender says what it is.
 */
#include "pg/store/intake.h"

#include "utils/datum.h"

#include "analysis/graph/reading_cost.h"
#include "analysis/transform/relabel.h"
#include "base/scratch.h"
#include "formats/reader.h"
#include "pg/datum/input_limit.h"

enum
{
	ARG_STORE,
	ARG_FILE,
	ARG_FORMAT,
	ARG_SERVICE,
	ARG_TAGS = ARG_SERVICE + 4,
	ARG_LABELS,
	ARG_STATED
};

typedef struct FileIntake
{
	Intake intake;
	MemoryContext context;
	ReadingCost cost;
	VECTOR(Arrival) arrivals;
} FileIntake;

/* A profile that gets labels is split later, since its kinds may need them. */
static void
take_profile(Profile *p, Str tags, void *arg)
{
	FileIntake *file = arg;
	FunctionCallInfo fcinfo = file->intake.caller;
	Arrival arrival;
	MemoryContext reading;

	check_reading_cost(p, &file->cost);
	arrival = PG_ARGISNULL(ARG_LABELS) ? intake_encode(&file->intake, p)
									   : (Arrival){profile_datum(p), SQL_NULL};

	reading = MemoryContextSwitchTo(file->context);
	arrival.profile = datumCopy(arrival.profile, false, -1);
	if (!arrival.kind.isnull)
		arrival.kind.value = datumCopy(arrival.kind.value, false, -1);
	VECTOR_PUSH(file->arrivals) = arrival;
	MemoryContextSwitchTo(reading);
}

static Datum
read_file(void *arg, Str data)
{
	FileIntake *file = arg;

	read_each_profile(data, arg_format(file->intake.caller, ARG_FORMAT),
					  sink_that_calls(take_profile, file));
	return (Datum) 0;
}

static void
add_profile(Intake *intake, Arrival arrival)
{
	FunctionCallInfo fcinfo = intake->caller;
	MemoryContext caller = begin_scratch("one profile of a file");

	if (!PG_ARGISNULL(ARG_LABELS))
	{
		Profile *p = datum_profile(arrival.profile);

		relabel(p, arg_jsonb_text(fcinfo, ARG_LABELS));
		arrival = intake_encode(intake, p);
	}
	intake_add(intake, arrival);
	end_scratch(caller);
}

SQL_FUNCTION(profile_store_add_file)
{
	FileIntake file = {intake_begin(fcinfo, ARG_SERVICE), CurrentMemoryContext};

	if (PG_ARGISNULL(ARG_STORE) || PG_ARGISNULL(ARG_FILE))
		PG_RETURN_NULL();
	file.intake.tags = fcinfo->args[ARG_TAGS];
	intake_read_stated(&file.intake, ARG_STATED);
	under_input_limit(read_file, &file, arg_bytes(fcinfo, ARG_FILE));
	for (uint32 i = 0; i < file.arrivals.count; i++)
		add_profile(&file.intake, file.arrivals.items[i]);
	return intake_end(&file.intake);
}
