/*
 * target_function_sums.c
 *		What profile_function_sums_recv() or a damaged page hands the decoder.
 *
 * Blocks need not be compressed, so the fuzzer can reach their entries.
 */
#include "targets.h"

#include "checks.h"
#include "storage/function_table.h"

static void
receive_step(void *bytes)
{
	StringInfo out = makeStringInfo();

	table_receive(out, *(Str *) bytes);
	*(Str *) bytes = exact_copy(str_of_buffer(out));
}

static FunctionTable *
read_only(Str bytes, Str name)
{
	FunctionTable *table = table_create();
	Dict *names = new_array(Dict, 1);

	dict_add(names, name.data, name.len);
	table->only_functions = names;
	table_add_stored(table, source_in_memory(bytes));
	return table;
}

static void
search_step(void *bytes)
{
	read_only(*(Str *) bytes, STR("main"));
}

/* A received value has one form, in which a search finds all of a name. */
static void
check_received(Str bytes)
{
	FunctionTable *all = table_create();
	Str again = bytes;
	uint32 count = 0;
	StringId name;

	receive_step(&again);
	expect(str_equal(again, bytes));

	table_add_stored(all, source_in_memory(bytes));
	if (all->entries.count == 0)
		return;
	name = all->entries.items[bytes.len % all->entries.count].shown.name;
	for (uint32 i = 0; i < all->entries.count; i++)
		count += all->entries.items[i].shown.name == name;
	expect(read_only(bytes, string_at(all->strings, name))->entries.count ==
		   count);
}

FUZZ_TARGET(function_sums)
{
	may_refuse(search_step, &input);
	if (may_refuse(receive_step, &input))
		check_received(input);
}
