/*
 * palloc.c
 *		Makes palloc visible to ASan, in a server that was not built for it.
 *
 * A memory context cuts small chunks from a large block, so ASan sees neither
 * their ends nor that they are freed.  But a chunk of over 8 kB gets a malloc
 * of its own, which pfree and a reset of the context give back.  So we round
 * each request up to that size, and poison what was not asked for.
 *
 * We do that in the table of methods that all AllocSet contexts share.  It thus
 * holds for what the server allocates too, such as a detoasted argument, from
 * the time at which the extension is loaded.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#define OWN_BLOCK_BYTES ((Size) ALLOCSET_SEPARATE_THRESHOLD + 1)

/* A context of this size gets plain chunks, lest a million take 8 GB. */
#define MAX_GUARDED_CONTEXT_BYTES ((Size) 128 * 1024 * 1024)

#if PG_VERSION_NUM >= 170000
#define FLAGS_PARAMETER , int flags
#define FLAGS_ARGUMENT , flags
#else
#define FLAGS_PARAMETER
#define FLAGS_ARGUMENT
#endif

static MemoryContextMethods plain;

static Size
padded_size(MemoryContext context, Size size)
{
	if (context->mem_allocated > MAX_GUARDED_CONTEXT_BYTES)
		return size;
	return Max(size, OWN_BLOCK_BYTES);
}

/*
 * Poisons the padding, and the end of the header before the chunk.  The server
 * still reads that header, since its own code is not checked.
 */
static void *
guard(char *chunk, Size size, Size padded)
{
	if (chunk != NULL && padded >= OWN_BLOCK_BYTES)
	{
		ASAN_POISON_MEMORY_REGION(chunk - sizeof(uint64), sizeof(uint64));
		ASAN_POISON_MEMORY_REGION(chunk + size, MAXALIGN(padded) - size);
	}
	return chunk;
}

static void *
guarded_alloc(MemoryContext context, Size size FLAGS_PARAMETER)
{
	Size padded = padded_size(context, size);

	return guard(plain.alloc(context, padded FLAGS_ARGUMENT), size, padded);
}

#if PG_VERSION_NUM >= 160000
static void *
guarded_realloc(void *chunk, Size size FLAGS_PARAMETER)
{
	Size padded = padded_size(GetMemoryChunkContext(chunk), size);

	return guard(plain.realloc(chunk, padded FLAGS_ARGUMENT), size, padded);
}
#else
static void *
guarded_realloc(MemoryContext context, void *chunk, Size size)
{
	Size padded = padded_size(context, size);

	return guard(plain.realloc(context, chunk, padded), size, padded);
}
#endif

static void __attribute__((constructor)) replace_methods(void)
{
	MemoryContextMethods *methods =
		unconstify(MemoryContextMethods *, TopMemoryContext->methods);
	Size into_page = (uintptr_t) methods % sysconf(_SC_PAGESIZE);

	if (mprotect((char *) methods - into_page, into_page + sizeof(*methods),
				 PROT_READ | PROT_WRITE) != 0)
		abort();
	plain = *methods;
	methods->alloc = guarded_alloc;
	methods->realloc = guarded_realloc;
}
