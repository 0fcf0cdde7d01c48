/*
 * profile.c
 *		Building a profile.
 */
#include "model/profile.h"

#define INITIAL_WEIGHTS 8

StaticAssertDecl(sizeof(Frame) == 32, "Frame has padding");

Profile *
profile_create(ProfileFormat format, ProfileDetail detail)
{
	Profile *p = palloc0(sizeof(Profile));

	p->format = format;
	p->detail = detail;
	p->extent = (Extent){.start = NO_TIME, .end = NO_TIME, .profiles = 1};
	p->stack_capacity = INITIAL_WEIGHTS;
	tree_init(&p->stacks);
	VECTOR_PUSH(p->threads) = (Thread){0};
	return p;
}

/*
 * Checks the strings that were added since the profile had the known number of
 * them.  A string that was only looked up again needs no second check.
 */
static void
check_new_strings(const Profile *p, uint32 known)
{
	for (uint32 i = known; i < p->strings.keys.count; i++)
	{
		Str text = p->strings.keys.items[i];

		check_limit(p->strings.key_bytes, MAX_UNPACKED_BYTES,
					"size in bytes of a profile's strings");
		if (str_valid_length(text) < text.len)
			ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
					errmsg("profile has a string that is not UTF-8: \"%s\"",
						   str_for_message(text)));
	}
}

StringId
profile_string(Profile *p, Str text)
{
	uint32 known = p->strings.keys.count;
	uint32 number;

	if (text.len == 0)
		return NO_STRING;
	number = dict_add(&p->strings, text.data, text.len);
	check_new_strings(p, known);
	return number + 1;
}

void
profile_string_batch(Profile *p, const Str *texts, uint32 count, StringId *ids)
{
	uint32 known = p->strings.keys.count;

	dict_add_batch(&p->strings, texts, count, ids);
	check_new_strings(p, known);
	for (uint32 i = 0; i < count; i++)
		ids[i]++;
}

StringId
profile_name(Profile *p, Str name)
{
	check_name_length(name);
	return profile_string(p, name);
}

void
profile_name_by_address(Profile *p, Frame *frame, uint64 address)
{
	char name[sizeof("0x") + 16];

	snprintf(name, sizeof(name), "0x%llx", (unsigned long long) address);
	frame->name = profile_name(p, str_of(name));
	frame->stand_ins |= NAME_IS_ADDRESS;
}

StringId
profile_object(Profile *p, JsonObject *object)
{
	Str canonical;
	StringId id;

	if (object->text.len == 0)
		return NO_STRING;
	canonical = json_object_finish(object, format_name(p->format));
	id = profile_string(p, canonical);
	str_free(canonical);
	return id;
}

void
profile_drop_attribute(Profile *p, Frame *frame, Str key, JsonObject *scratch)
{
	if (frame->attributes == NO_STRING)
		return;
	json_object_add_others(scratch, string_at(p, frame->attributes), key);
	frame->attributes = profile_object(p, scratch);
}

StringId
profile_find_string(const Profile *p, Str text)
{
	uint32 number = dict_find(&p->strings, text.data, text.len);

	return number == NOT_FOUND ? NO_STRING : number + 1;
}

uint32
profile_frame(Profile *p, Frame frame)
{
	uint32 number;

	if (frame.name == NO_STRING)
	{
		frame.name = profile_name(p, ANONYMOUS);
		frame.stand_ins |= NAME_IS_ABSENT;
	}
	number = dict_add(&p->frames, &frame, sizeof(frame));
	check_limit(p->frames.keys.count, MAX_ITEMS, "number of frames");
	return number;
}

void
profile_frame_batch(Profile *p, const Frame *frames, uint32 count,
					uint32 *numbers)
{
	Str keys[FRAME_BATCH] = {0};

	for (uint32 i = 0; i < count; i++)
		keys[i] = (Str){(const char *) &frames[i], sizeof(Frame)};
	dict_add_batch(&p->frames, keys, count, numbers);
	check_limit(p->frames.keys.count, MAX_ITEMS, "number of frames");
}

static void
check_weight_count(const Profile *p, uint32 samples_to_come)
{
	uint64 rows =
		Max(p->stacks.nodes.count, p->samples.count + samples_to_come);

	check_limit(rows * p->metrics.count, MAX_WEIGHTS, "number of weights");
}

/* Columns are zeroed as they grow, so a modest step keeps them compact. */
static uint32
next_capacity(uint32 capacity)
{
	return capacity + capacity / 2 + INITIAL_WEIGHTS;
}

void
profile_reserve_stacks(Profile *p, uint32 count)
{
	if (count <= p->stack_capacity)
		return;
	for (uint32 i = 0; i < p->metrics.count; i++)
	{
		Metric *m = &p->metrics.items[i];

		m->stack_weights = grow_array(m->stack_weights, sizeof(int64),
									  p->stack_capacity, count);
	}
	p->stack_capacity = count;
}

void
profile_grow_stack_weights(Profile *p)
{
	check_weight_count(p, 0);
	profile_reserve_stacks(p, next_capacity(p->stack_capacity));
}

static void
grow_sample_weights(Profile *p, uint32 capacity)
{
	for (uint32 i = 0; i < p->metrics.count; i++)
	{
		Metric *m = &p->metrics.items[i];

		m->sample_weights = grow_array(m->sample_weights, sizeof(int64),
									   p->sample_capacity, capacity);
	}
	p->sample_capacity = capacity;
}

void
profile_reserve_samples(Profile *p, uint32 count)
{
	Assert(p->samples.capacity == 0);
	if (count == 0)
		return;
	check_weight_count(p, count);
	p->samples.items = palloc_extended(count * sizeof(Sample), MCXT_ALLOC_HUGE);
	p->samples.capacity = count;
	grow_sample_weights(p, count);
}

uint32 *
profile_copy_stacks(Profile *p, const Tree *from, const uint32 *frames)
{
	uint32 count = from->nodes.count;
	uint32 *stacks = new_array(uint32, count);

	for (uint32 n = 1; n < count; n++)
	{
		TreeNode node = from->nodes.items[n];

		CHECK_FOR_INTERRUPTS();
		stacks[n] = profile_call(p, stacks[node.parent], frames[node.frame]);
	}
	return stacks;
}

uint32
profile_find_metric(const Profile *p, Str name)
{
	for (uint32 i = 0; i < p->metrics.count; i++)
	{
		if (str_equal(string_at(p, p->metrics.items[i].name), name))
			return i;
	}
	return NOT_FOUND;
}

uint32
profile_metric(Profile *p, Str name, Str unit)
{
	uint32 number = profile_find_metric(p, name);

	if (number == NOT_FOUND)
		return profile_append_metric(p, name, unit);
	check_same_unit(name, string_at(p, p->metrics.items[number].unit), unit);
	return number;
}

void
check_same_unit(Str metric, Str known, Str unit)
{
	if (!str_equal(known, unit))
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("metric \"%s\" has two units, \"%s\" and \"%s\"",
					   str_for_message(metric), str_for_message(known),
					   str_for_message(unit)));
}

uint32
profile_append_metric(Profile *p, Str name, Str unit)
{
	Metric metric = {0};

	if (name.len == 0)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("a metric of the profile has no name"));
	check_limit(p->metrics.count + 1, MAX_METRICS, "number of metrics");

	metric.name = profile_name(p, name);
	metric.unit = profile_name(p, unit);
	metric.stack_weights = new_array(int64, p->stack_capacity);
	if (p->sample_capacity > 0)
		metric.sample_weights = new_array(int64, p->sample_capacity);
	VECTOR_PUSH(p->metrics) = metric;
	check_weight_count(p, 0);
	return p->metrics.count - 1;
}

uint32
profile_thread(Profile *p, StringId id, StringId scope)
{
	uint32 *number = idmap_slot(&p->thread_numbers, id_pair(id, scope));

	Assert(id != NO_STRING);
	if (*number == NOT_FOUND)
	{
		check_limit(p->threads.count, MAX_ITEMS, "number of threads");
		*number = p->threads.count;
		VECTOR_PUSH(p->threads) = (Thread){.id = id, .scope = scope};
	}
	return *number;
}

uint32
profile_add_sample(Profile *p, Sample sample)
{
	CHECK_FOR_INTERRUPTS();
	check_limit(p->samples.count + 1, MAX_ITEMS, "number of samples");
	VECTOR_PUSH(p->samples) = sample;
	if (p->samples.count > p->sample_capacity)
	{
		check_weight_count(p, 0);
		grow_sample_weights(p, next_capacity(p->sample_capacity));
	}
	return p->samples.count - 1;
}

void
weight_overflow(void)
{
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("sum of profile weights is out of range for type bigint"));
}

bool *
profile_stacks_in_use(const Profile *p)
{
	bool *in_use = new_array(bool, p->stacks.nodes.count);

	for (uint32 i = 0; i < p->samples.count; i++)
		in_use[p->samples.items[i].stack] = true;
	for (uint32 m = 0; m < p->metrics.count; m++)
	{
		const int64 *weights = p->metrics.items[m].stack_weights;

		CHECK_FOR_INTERRUPTS();
		for (uint32 n = 0; n < p->stacks.nodes.count; n++)
			in_use[n] |= weights[n] != 0;
	}
	return in_use;
}

void
profile_add_link(Profile *p, TraceLink link)
{
	check_limit(p->links.count + 1, MAX_ITEMS, "number of trace ids");
	VECTOR_PUSH(p->links) = link;
}

void
time_out_of_range(void)
{
	ereport(ERROR, errcode(ERRCODE_DATETIME_FIELD_OVERFLOW),
			errmsg("time in profile is out of range"),
			errdetail("Times must lie between the years 1824 and 2116."));
}

void
check_time(int64 time)
{
	if (time != NO_TIME && !time_in_range(time))
		time_out_of_range();
}

void
profile_set_extent(Profile *p, int64 start, int64 duration)
{
	duration = Max(duration, 0);
	check_time(start);
	check_time(duration);
	p->extent.start = start;
	p->extent.end = start == NO_TIME ? NO_TIME : start + duration;
	p->extent.duration = duration;
	check_time(p->extent.end);
}
