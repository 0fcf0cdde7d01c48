/*
 * target_parse_all.c
 *		Reads a file a profile at a time, as profile_parse_all() does.
 */
#include "targets.h"

#include "checks.h"
#include "formats/reader.h"

static void
check_row(Profile *p, Str tags, void *arg)
{
	check_storing(p);
	expect(str_valid_length(tags) == tags.len);
	json_member(tags, STR("service.name"));
}

static void
read_step(void *arg)
{
	read_each_profile(*(Str *) arg, NULL, sink_that_calls(check_row, NULL));
}

FUZZ_TARGET(parse_all)
{
	may_refuse(read_step, &input);
}
