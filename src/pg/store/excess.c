/*
 * excess.c
 *		The limits on a service's name and on tags that a file brings.
 *
 * The server holds those of a request to the same limits; see its batch.h.
 */
#include "pg/store/excess.h"

#include "utils/builtins.h"
#include "utils/jsonb.h"

#define MAX_SENT_SERVICE_BYTES 256
#define MAX_TAGS 128
#define MAX_TAGS_BYTES 16384

static const char *
exceeds(const char *what, int limit)
{
	return psprintf("%s exceeds the limit of %d", what, limit);
}

const char *
find_excess(NullableDatum service, NullableDatum tags)
{
	Jsonb *object;

	if (!service.isnull && VARSIZE_ANY_EXHDR(DatumGetTextPP(service.value)) >
							   MAX_SENT_SERVICE_BYTES)
		return exceeds("size in bytes of a service's name",
					   MAX_SENT_SERVICE_BYTES);
	if (tags.isnull)
		return NULL;
	object = DatumGetJsonbP(tags.value);
	if (JB_ROOT_COUNT(object) > MAX_TAGS)
		return exceeds("number of tags", MAX_TAGS);
	if (strlen(JsonbToCString(NULL, &object->root, 0)) > MAX_TAGS_BYTES)
		return exceeds("size in bytes of the tags", MAX_TAGS_BYTES);
	return NULL;
}

SQL_FUNCTION(profile_store_excess)
{
	const char *excess = find_excess(fcinfo->args[0], fcinfo->args[1]);

	if (excess == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(excess));
}
