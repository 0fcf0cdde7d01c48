/*
 * server.c
 *		Memory contexts as lists of mallocs, and ereport as a longjmp.
 *
 * StringInfo, the JSON lexer and the like come from PostgreSQL's libpgcommon,
 * which allocates through these functions too.
 */
#include "server.h"

#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include <sanitizer/asan_interface.h>

extern int pg_lltoa(int64 value, char *text);

typedef struct Context
{
	MemoryContextData public;
	dlist_head blocks;
	dlist_head children;
	dlist_node sibling;
} Context;

/* Precedes an allocation, and is poisoned so that an underflow is seen. */
typedef struct Allocation
{
	dlist_node node;
	Context *context;
	uint64 guard;
} Allocation;

MemoryContext CurrentMemoryContext;
ErrorContextCallback *error_context_stack;
volatile sig_atomic_t InterruptPending;

static Context top;
static jmp_buf *handler;
static int sqlstate;
static char message[1024];

void *
MemoryContextAllocExtended(MemoryContext context, Size size, int flags)
{
	Allocation *block;

	if (!(flags & MCXT_ALLOC_HUGE) && !AllocSizeIsValid(size))
		abort();
	block = flags & MCXT_ALLOC_ZERO ? calloc(1, sizeof(Allocation) + size)
									: malloc(sizeof(Allocation) + size);
	block->context = (Context *) context;
	dlist_push_head(&block->context->blocks, &block->node);
	ASAN_POISON_MEMORY_REGION(&block->guard, sizeof(block->guard));
	return block + 1;
}

void *
MemoryContextAllocHuge(MemoryContext context, Size size)
{
	return MemoryContextAllocExtended(context, size, MCXT_ALLOC_HUGE);
}

void *
MemoryContextAllocZero(MemoryContext context, Size size)
{
	return MemoryContextAllocExtended(context, size, MCXT_ALLOC_ZERO);
}

void *
palloc_extended(Size size, int flags)
{
	return MemoryContextAllocExtended(CurrentMemoryContext, size, flags);
}

void *
palloc(Size size)
{
	return palloc_extended(size, 0);
}

void *
palloc0(Size size)
{
	return palloc_extended(size, MCXT_ALLOC_ZERO);
}

void
pfree(void *pointer)
{
	Allocation *block = (Allocation *) pointer - 1;

	dlist_delete(&block->node);
	free(block);
}

void *
repalloc_huge(void *pointer, Size size)
{
	Allocation *block = (Allocation *) pointer - 1;

	dlist_delete(&block->node);
	block = realloc(block, sizeof(Allocation) + size);
	dlist_push_head(&block->context->blocks, &block->node);
	ASAN_POISON_MEMORY_REGION(&block->guard, sizeof(block->guard));
	return block + 1;
}

void *
repalloc(void *pointer, Size size)
{
	if (!AllocSizeIsValid(size))
		abort();
	return repalloc_huge(pointer, size);
}

char *
pnstrdup(const char *in, Size len)
{
	char *copy;

	len = strnlen(in, len);
	copy = memcpy(palloc(len + 1), in, len);
	copy[len] = '\0';
	return copy;
}

char *
pstrdup(const char *in)
{
	return pnstrdup(in, strlen(in));
}

MemoryContext
AllocSetContextCreateInternal(MemoryContext parent, const char *name,
							  Size minContextSize, Size initBlockSize,
							  Size maxBlockSize)
{
	Context *context = calloc(1, sizeof(Context));

	dlist_push_head(&((Context *) parent)->children, &context->sibling);
	return &context->public;
}

/* Contexts nest only as deep as the code does, whatever the input. */
/* NOLINTBEGIN(misc-no-recursion) */
void
MemoryContextReset(MemoryContext context)
{
	dlist_mutable_iter iter;

	dlist_foreach_modify(iter, &((Context *) context)->children)
		MemoryContextDelete(
			&dlist_container(Context, sibling, iter.cur)->public);
	dlist_foreach_modify(iter, &((Context *) context)->blocks)
		pfree(dlist_container(Allocation, node, iter.cur) + 1);
}

void
MemoryContextDelete(MemoryContext context)
{
	MemoryContextReset(context);
	dlist_delete(&((Context *) context)->sibling);
	free(context);
}
/* NOLINTEND(misc-no-recursion) */

void
server_reset(void)
{
	CurrentMemoryContext = &top.public;
	MemoryContextReset(CurrentMemoryContext);
}

int
pg_lltoa(int64 value, char *text)
{
	return sprintf(text, "%lld", (long long) value);
}

void
ProcessInterrupts(void)
{
}

bool
errstart(int elevel, const char *domain)
{
	sqlstate = ERRCODE_INTERNAL_ERROR;
	return elevel >= ERROR;
}

bool
errstart_cold(int elevel, const char *domain)
{
	return errstart(elevel, domain);
}

int
errcode(int sqlerrcode)
{
	sqlstate = sqlerrcode;
	return 0;
}

/* All are formatted, so that a bad argument to any of them is seen. */
#define FORMATTER(function, buffer)                                            \
	int function(const char *fmt, ...)                                         \
	{                                                                          \
		va_list args;                                                          \
                                                                               \
		va_start(args, fmt);                                                   \
		vsnprintf(buffer, sizeof(buffer), fmt, args);                          \
		va_end(args);                                                          \
		return 0;                                                              \
	}

static char unused_text[1024];

FORMATTER(errmsg, message)
FORMATTER(errmsg_internal, message)
FORMATTER(errdetail, unused_text)
FORMATTER(errhint, unused_text)
FORMATTER(errcontext_msg, unused_text)

int
set_errcontext_domain(const char *domain)
{
	return 0;
}

void
errfinish(const char *filename, int lineno, const char *funcname)
{
	for (; error_context_stack;
		 error_context_stack = error_context_stack->previous)
		error_context_stack->callback(error_context_stack->arg);
	longjmp(*handler, 1);
}

int
server_try(void (*step)(void *arg), void *arg)
{
	MemoryContext context = CurrentMemoryContext;
	jmp_buf *outer = handler;
	jmp_buf here;

	handler = &here;
	if (setjmp(here) == 0)
	{
		step(arg);
		sqlstate = 0;
	}
	handler = outer;
	CurrentMemoryContext = context;
	return sqlstate;
}

const char *
server_message(void)
{
	return message;
}
