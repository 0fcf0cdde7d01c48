/*
 * otlp/services.h
 *		Divides a profile by the services that its samples name.
 *
 * A profiler that watches a whole host may give each sample the attribute
 * service.name, which then overrides that of the resource.
 */
#ifndef PROFILE_OTLP_SERVICES_H
#define PROFILE_OTLP_SERVICES_H

#include "formats/sink.h"

/*
 * Takes the place of sink_end_profile().  Unless the sink joins its profiles,
 * it gets one for each service, with that name among the resource's attributes.
 */
extern void otlp_end_by_service(Sink *sink, Profile *p, Str resource,
								uint32 origin);

#endif
