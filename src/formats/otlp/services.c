/*
 * otlp/services.c
 *		Divides a profile by the services that its samples name.
 */
#include "formats/otlp/services.h"

#include "model/stack_map.h"

#define SERVICE_NAME STR("service.name")

/*
 * By sample, the id of its service's name as JSON text, or NO_STRING.  Returns
 * NULL if no sample has one.
 */
static StringId *
find_services(Profile *p)
{
	StringId *services = new_array(StringId, p->samples.count);
	IdMap by_labels = {0};
	bool any = false;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		StringId labels = p->samples.items[i].labels;
		uint32 *service;

		CHECK_FOR_INTERRUPTS();
		if (labels == NO_STRING)
			continue;
		service = idmap_slot(&by_labels, labels);
		if (*service == NOT_FOUND)
		{
			Str name = json_member(string_at(p, labels), SERVICE_NAME);

			*service = name.len > 2 && name.data[0] == '"'
						   ? profile_string(p, name)
						   : NO_STRING;
		}
		services[i] = *service;
		any |= *service != NO_STRING;
	}
	return any ? services : NULL;
}

static int
compare_by_service(uint32 a, uint32 b, const void *arg)
{
	const StringId *services = arg;

	DECIDE_BY(COMPARE(services[a], services[b]));
	return COMPARE(a, b);
}

static uint32
copy_thread(StackMap *map, uint32 number)
{
	const Thread *thread = &map->from->threads.items[number];

	if (number == NO_THREAD)
		return NO_THREAD;
	number = profile_thread(map->to, map_string(map, thread->id),
							map_string(map, thread->scope));
	map->to->threads.items[number].name = map_string(map, thread->name);
	return number;
}

static Profile *
copy_samples(const Profile *whole, const uint32 *samples, uint32 count)
{
	Profile *part = profile_create(whole->format, whole->detail);
	StackMap *map = stack_map_copying(whole, part);

	part->extent = whole->extent;
	part->meta = map_string(map, whole->meta);
	part->default_metric = whole->default_metric;
	for (uint32 m = 0; m < whole->metrics.count; m++)
		profile_append_metric(part,
							  string_at(whole, whole->metrics.items[m].name),
							  string_at(whole, whole->metrics.items[m].unit));
	for (uint32 i = 0; i < count; i++)
	{
		Sample sample = whole->samples.items[samples[i]];

		map_stacks(map, &sample.stack, 1, &sample.stack);
		sample.thread = copy_thread(map, sample.thread);
		sample.trace_id = map_string(map, sample.trace_id);
		sample.labels = map_string(map, sample.labels);
		profile_add_sample(part, sample);
		for (uint32 m = 0; m < whole->metrics.count; m++)
			profile_weigh_sample(
				part, i, m, whole->metrics.items[m].sample_weights[samples[i]]);
	}
	stack_map_free(map);
	return part;
}

static Str
with_service(Str resource, Str name)
{
	JsonObject object = {0};

	if (name.data == NULL)
		return resource;
	json_object_add_others(&object, resource, SERVICE_NAME);
	json_object_add(&object, SERVICE_NAME, name);
	return json_object_finish(&object, format_name(FORMAT_OTLP));
}

void
otlp_end_by_service(Sink *sink, Profile *p, Str resource, uint32 origin)
{
	StringId *services = sink_joins(sink) ? NULL : find_services(p);
	uint32 count = p->samples.count; /* ending the last part frees p */
	uint32 *order;
	uint32 end;

	if (services == NULL)
	{
		sink_end_profile(sink, p, resource, origin);
		return;
	}
	order = sorted_ids(count, compare_by_service, services);
	for (uint32 first = 0; first < count; first = end)
	{
		StringId service = services[order[first]];
		Profile *part;
		Str tags;

		end = first;
		while (end < count && services[order[end]] == service)
			end++;
		part = copy_samples(p, order + first, end - first);
		tags = with_service(resource, string_at(p, service));
		if (end < count)
			sink_add_part(sink, part, tags);
		else
			sink_end_profile(sink, part, tags, origin);
	}
}
