/*
 * resource.h
 *		SQL for the service and tags that OpenTelemetry's attributes stand for.
 *
 * The argument is SQL for the jsonb that profile_parse_all() gives as tags.
 */
#ifndef PGPROFILE_COMMON_RESOURCE_H
#define PGPROFILE_COMMON_RESOURCE_H

/* clang-format off */

#define UNKNOWN_SERVICE "'unknown_service'"

/* The eBPF profiler knows most services only by their executables. */
#define RESOURCE_SERVICE(attributes) \
	"COALESCE(" \
	attributes " OPERATOR(pg_catalog.->>) 'service.name', " \
	attributes " OPERATOR(pg_catalog.->>) 'process.executable.name', " \
	UNKNOWN_SERVICE ")"

/*
 * Values become strings, like those of every other tag.  Two attributes get
 * the names that a store's rollups know.  The environment may hold secrets.
 */
#define RESOURCE_TAGS(attributes) \
	"(SELECT COALESCE(pg_catalog.jsonb_object_agg(CASE " \
	"    WHEN key OPERATOR(pg_catalog.=) 'service.version' THEN 'release' " \
	"    WHEN key OPERATOR(pg_catalog.=) 'deployment.environment.name' " \
	"    THEN 'environment' ELSE key END, value), '{}') " \
	"FROM pg_catalog.jsonb_each_text(" attributes ") " \
	"WHERE NOT pg_catalog.starts_with(key, 'process.environment_variable.'))"

/* clang-format on */

#endif
