/*
 * observed_state.c
 *		The state of profile_regressions() and profile_changes(), and its
 *		parallel support.
 */
#include "pg/aggregates/observed_state.h"

#include "libpq/pqformat.h"

static ObservedState *
create_state(Question question, Str other_metrics)
{
	ObservedState *state = palloc0(sizeof(ObservedState));

	state->question = question;
	state->question.metric = copy_str(question.metric);
	state->other_metrics = copy_str(other_metrics);
	state->observations =
		observations_create(question.group_by, question.totals,
							question.scale_by == SCALE_BY_TOTAL);
	return state;
}

ObservedState *
observed_state_for(FunctionCallInfo fcinfo, Question question,
				   Str other_metrics)
{
	ObservedState *state = arg_state(fcinfo, 0);

	if (state == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(state_context(fcinfo));

		state = create_state(question, other_metrics);
		MemoryContextSwitchTo(caller);
	}
	if (!str_equal(state->question.metric, question.metric) &&
		(question.clock == CLOCK_NONE ||
		 question.clock != state->question.clock))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot compare metric \"%s\" of some rows with \"%s\" "
					   "of others",
					   str_for_message(state->question.metric),
					   str_for_message(question.metric)),
				errhint("Name one metric for all rows."));
	if (state->question.scale_by != question.scale_by)
		option_differs("scale_by");
	if (state->question.group_by != question.group_by)
		option_differs("group_by");
	if (state->question.renamings != question.renamings)
		option_differs("renamings");
	return state;
}

void
observed_metric(ObservedState *state, Str unit)
{
	if (!state->metric_found)
	{
		MemoryContext caller =
			MemoryContextSwitchTo(state->observations->context);

		state->unit = copy_str(unit);
		state->metric_found = true;
		MemoryContextSwitchTo(caller);
	}

	/* Shares of the total have no unit, so the rows' units need not agree. */
	if (state->question.scale_by != SCALE_BY_TOTAL)
		check_same_unit(state->question.metric, state->unit, unit);
}

SQL_FUNCTION(profile_regressions_combine)
{
	const ObservedState *other = arg_state(fcinfo, 1);
	ObservedState *state;

	if (other == NULL)
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	state = observed_state_for(fcinfo, other->question, other->other_metrics);
	if (other->metric_found)
		observed_metric(state, other->unit);
	state->without_duration += other->without_duration;
	observations_combine(state->observations, other->observations);
	PG_RETURN_POINTER(state);
}

static void
send_frame(StringInfo message, const Profile *strings, const Frame *frame)
{
	send_str(message, string_at(strings, frame->name));
	send_str(message, string_at(strings, frame->file));
	send_str(message, string_at(strings, frame->module));
	pq_sendint32(message, frame->line);
	pq_sendint32(message, frame->column);
}

static Frame
receive_frame(StringInfo message, Profile *strings)
{
	Frame frame = {0};

	frame.name = profile_name(strings, receive_str(message));
	frame.file = profile_name(strings, receive_str(message));
	frame.module = profile_name(strings, receive_str(message));
	frame.line = (int32) pq_getmsgint(message, 4);
	frame.column = (int32) pq_getmsgint(message, 4);
	return frame;
}

static void
send_moments(StringInfo message, const Moments *sides)
{
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		pq_sendint64(message, sides[side].count);
		pq_sendfloat8(message, sides[side].mean);
		pq_sendfloat8(message, sides[side].squares);
	}
}

static void
receive_moments(StringInfo message, Moments *sides)
{
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		sides[side].count = pq_getmsgint64(message);
		sides[side].mean = pq_getmsgfloat8(message);
		sides[side].squares = pq_getmsgfloat8(message);
	}
}

static void
send_producers(StringInfo message, const Producers *producers)
{
	pq_sendint32(message, producers->all.count);
	for (uint32 i = 0; i < producers->all.count; i++)
	{
		const Producer *producer = &producers->all.items[i];

		CHECK_FOR_INTERRUPTS();
		send_str(message, producer->name);
		pq_sendint64(message, producer->rows);
		pq_sendint32(message, producer->sums.count);
		for (uint32 series = 0; series < producer->sums.count; series++)
			pq_sendfloat8(message, producer->sums.items[series]);
	}
}

static void
receive_producers(StringInfo message, Producers *producers)
{
	for (uint32 left = pq_getmsgint(message, 4); left > 0; left--)
	{
		Str name = receive_str(message);
		Producer *producer =
			producers_count(producers, name, pq_getmsgint64(message));
		uint32 count = pq_getmsgint(message, 4);

		CHECK_FOR_INTERRUPTS();
		for (uint32 series = 0; series < count; series++)
			producer_add(producer, series, pq_getmsgfloat8(message));
	}
}

static void
send_observations(StringInfo message, const Observations *o)
{
	send_moments(message, o->whole);
	pq_sendfloat8(message, o->sample_weights);
	for (int level = 0; level < PRODUCER_LEVELS; level++)
		for (int side = SIDE_A; side <= SIDE_B; side++)
			send_producers(message, &o->producers[level][side]);
	pq_sendint32(message, o->functions.count);
	for (uint32 i = 0; i < o->functions.count; i++)
	{
		const Function *function = &o->functions.items[i];

		CHECK_FOR_INTERRUPTS();
		send_frame(message, o->strings, &function->group.key);
		send_frame(message, o->strings, &function->group.shown);
		send_moments(message, function->self);
		send_moments(message, function->total);
		pq_sendint32(message, function->traits);
		pq_sendint32(message, function->source.build);
		pq_sendint64(message, function->position);
	}
	for (uint32 n = 0; n < o->paths->nodes.count; n++)
	{
		pq_sendint32(message, o->paths->tree.items[n].parent);
		pq_sendint32(message, o->paths->tree.items[n].frame);
		pq_sendfloat8(message, o->paths->nodes.items[n].weight[SIDE_A]);
		pq_sendfloat8(message, o->paths->nodes.items[n].weight[SIDE_B]);
	}
}

/*
 * The functions and paths are all distinct, so adding them in order gives them
 * their original numbers.
 */
static void
receive_observations(StringInfo message, Observations *o)
{
	receive_moments(message, o->whole);
	o->sample_weights = pq_getmsgfloat8(message);
	for (int level = 0; level < PRODUCER_LEVELS; level++)
		for (int side = SIDE_A; side <= SIDE_B; side++)
			receive_producers(message, &o->producers[level][side]);
	for (uint32 left = pq_getmsgint(message, 4); left > 0; left--)
	{
		Function function = {0};

		function.group.key = receive_frame(message, o->strings);
		function.group.shown = receive_frame(message, o->strings);
		receive_moments(message, function.self);
		receive_moments(message, function.total);
		function.traits = pq_getmsgint(message, 4);
		function.source.build = pq_getmsgint(message, 4);
		function.position = pq_getmsgint64(message);
		observations_add_function(o, &function);
	}
	for (uint32 n = 0; message->cursor < message->len; n++)
	{
		uint32 parent = pq_getmsgint(message, 4);
		uint32 function = pq_getmsgint(message, 4);

		if (n != ROOT)
			paths_call(o->paths, parent, function);
		o->paths->nodes.items[n].weight[SIDE_A] = pq_getmsgfloat8(message);
		o->paths->nodes.items[n].weight[SIDE_B] = pq_getmsgfloat8(message);
	}
}

SQL_FUNCTION(profile_regressions_serialize)
{
	const ObservedState *state = arg_state(fcinfo, 0);
	StringInfo message = varlena_begin();

	send_str(message, state->question.metric);
	pq_sendbyte(message, state->question.clock);
	pq_sendbyte(message, state->question.scale_by);
	pq_sendbyte(message, state->question.group_by);
	pq_sendbyte(message, state->question.totals);
	pq_sendbyte(message, state->question.renamings);
	send_str(message, state->other_metrics);
	pq_sendbyte(message, state->metric_found);
	send_str(message, state->unit);
	pq_sendint64(message, state->without_duration);
	send_observations(message, state->observations);
	return varlena_end(message);
}

SQL_FUNCTION(profile_regressions_deserialize)
{
	StringInfo message = arg_message(fcinfo);
	ObservedState *state;
	Question question;

	question.metric = receive_str(message);
	question.clock = pq_getmsgbyte(message);
	question.scale_by = pq_getmsgbyte(message);
	question.group_by = pq_getmsgbyte(message);
	question.totals = pq_getmsgbyte(message);
	question.renamings = pq_getmsgbyte(message);
	state = create_state(question, receive_str(message));
	state->metric_found = pq_getmsgbyte(message);
	state->unit = receive_str(message);
	state->without_duration = pq_getmsgint64(message);
	receive_observations(message, state->observations);
	PG_RETURN_POINTER(state);
}
