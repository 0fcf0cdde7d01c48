/*
 * target_debug_file.c
 *		What profile_debug_file_recv() or a damaged page hands the decoder.
 *
 * Blocks need not be compressed, so the fuzzer can reach their contents.
 */
#include "targets.h"

#include "checks.h"
#include "storage/debug_kinds.h"
#include "storage/debug_native.h"

/* Without this, nearly every change would be refused for its digest alone. */
static Str
without_digest(Str bytes)
{
	char *copy = unconstify(char *, exact_copy(bytes).data);

	if (bytes.len >= DEBUG_DIGEST_OFFSET + DEBUG_DIGEST_BYTES)
		memset(copy + DEBUG_DIGEST_OFFSET, 0, DEBUG_DIGEST_BYTES);
	return (Str){copy, bytes.len};
}

static void
receive_step(void *bytes)
{
	StringInfo out = makeStringInfo();

	debug_file_receive(out, *(Str *) bytes);
	*(Str *) bytes = exact_copy(str_of_buffer(out));
}

static void
look_up(DebugFile *file, uint64 address)
{
	NativeFrames frames = {0};

	native_frames(file, address, &frames);
	expect(frames.count <= NATIVE_MAX_FRAMES);
	for (uint32 i = 0; i < frames.count; i++)
	{
		NativeFrame frame = frames.items[i];
		Str function = native_string(file, frame.function);
		Str path = native_string(file, frame.file);

		expect(function.len > 0 && frame.line >= 0);
		expect(str_valid_length(function) == function.len);
		expect(str_valid_length(path) == path.len);
	}
	VECTOR_FREE(frames);
}

/* The addresses are densest where the fixtures have their code. */
static void
look_up_step(void *bytes)
{
	DebugFile *file = debug_file_open(source_in_memory(*(Str *) bytes));
	uint64 address;

	if (file->header.kind != DEBUG_NATIVE)
		return;
	for (uint64 n = 0; n < PG_UINT64_MAX / 2; n += n < 0x2000 ? 61 : n)
	{
		look_up(file, n);
		if (native_address_in_file(file, n, &address))
			look_up(file, address);
		if (native_address_in_image(file, n, &address))
			look_up(file, address);
	}
}

FUZZ_TARGET(debug_file)
{
	Str received = without_digest(input);
	Str again;

	may_refuse(look_up_step, &input);
	if (!may_refuse(receive_step, &received))
		return;

	/* No lookup fails in a received value, and it is received as it is. */
	look_up_step(&received);
	again = received;
	receive_step(&again);
	expect(str_equal(again, received));
}
