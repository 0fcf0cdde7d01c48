/*
 * paths.c
 *		The stacks of two groups of rows, as functions, summed in bounded space.
 */
#include "analysis/changes/paths.h"

#include "utils/memutils.h"

/* About 22 MB.  Pruning keeps a quarter, down to 1 in 65,536 of the weight. */
#define MAX_PATHS (256 * 1024)
#define KEPT_PATHS (MAX_PATHS / 4)

/* Totals are first sorted into classes, by so many of their leading bits. */
#define CLASS_BITS 16

/* How many calls ahead paths_follow() asks for their entries. */
#define PREFETCH_DISTANCE 32

/* 2^64 divided by the golden ratio, for multiplicative hashing. */
#define MULTIPLIER UINT64CONST(0x9E3779B97F4A7C15)

/*
 * A node is found by its caller and function, but hashed by all the functions
 * of its path.  So the place of its entry is known before its caller is found,
 * and the entries of a whole row can be fetched at the same time.
 */
typedef struct PathEntry
{
	uint64 key;
	uint32 hash;
	uint32 node : 31;
	uint32 status : 1;
} PathEntry;

#define SH_PREFIX path
#define SH_ELEMENT_TYPE PathEntry
#define SH_KEY_TYPE uint64
#define SH_KEY key
#define SH_HASH_KEY(table, key) 0 /* the hash is always given */
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_USE_NONDEFAULT_ALLOCATOR
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* This asks for huge pages.  The paths' memory context must be current. */
static inline void *
path_allocate(path_hash *type, Size size)
{
	return new_zeroed(size);
}

static inline void
path_free(path_hash *type, void *pointer)
{
	pfree(pointer);
}

static inline uint32
hash_call(uint64 seed, uint32 hash_of_caller, uint32 function)
{
	uint128 product =
		(uint128) (id_pair(hash_of_caller, function) ^ seed) * MULTIPLIER;
	uint64 folded = (uint64) (product >> 64) ^ (uint64) product;

	return (uint32) (folded >> 32) ^ (uint32) folded;
}

Paths *
paths_create(MemoryContext parent)
{
	MemoryContext context = AllocSetContextCreate(parent, "profile paths",
												  ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Paths *paths = palloc0(sizeof(Paths));

	paths->context = context;
	paths->table = path_create(context, 0, NULL);
	VECTOR_PUSH(paths->tree) = (TreeNode){0};
	VECTOR_PUSH(paths->nodes) = (Path){0};
	VECTOR_PUSH(paths->hashes) = 0;
	MemoryContextSwitchTo(caller);
	return paths;
}

/* Nodes are mostly added depth-first, so the cursor has not far to go. */
static void
move_cursor(Paths *paths, uint32 to)
{
	const TreeNode *nodes = paths->tree.items;
	uint32 from = paths->cursor;

	paths->cursor = to;
	while (from != to)
	{
		if (nodes[from].depth >= nodes[to].depth)
		{
			paths->on_path.items[nodes[from].frame]--;
			from = nodes[from].parent;
		}
		else
		{
			paths->on_path.items[nodes[to].frame]++;
			to = nodes[to].parent;
		}
	}
}

/* The paths' memory context must be current. */
static pg_attribute_always_inline uint32
find_node(Paths *paths, uint32 caller, PathCall call, uint32 hash)
{
	uint32 node = paths->nodes.count;
	bool found;
	PathEntry *entry = path_insert_hash(
		paths->table, id_pair(caller, call.function), hash, &found);

	if (found)
		return entry->node;
	entry->node = node;
	check_limit(node, MAX_ITEMS, "number of call-tree nodes");
	while (unlikely(paths->on_path.count <= call.function))
		VECTOR_PUSH(paths->on_path) = 0;
	VECTOR_PUSH(paths->tree) = (TreeNode){caller, call.function, call.depth};
	VECTOR_PUSH(paths->nodes) = (Path){.outermost = call.outermost};
	VECTOR_PUSH(paths->hashes) = hash;

	/* A sparse table finds most keys at the first probe. */
	if (unlikely(paths->table->members > paths->table->size / 8 * 5))
		path_grow(paths->table, 2 * paths->table->size);
	return node;
}

uint32
paths_call(Paths *paths, uint32 caller, uint32 function)
{
	MemoryContext old = MemoryContextSwitchTo(paths->context);
	uint32 count = paths->nodes.count;
	PathCall call = {.function = function,
					 .depth = paths->tree.items[caller].depth + 1};
	uint32 node = find_node(
		paths, caller, call,
		hash_call(intern_seed(), paths->hashes.items[caller], function));

	CHECK_FOR_INTERRUPTS();
	if (node == count)
	{
		move_cursor(paths, caller);
		paths->nodes.items[node].outermost =
			paths->on_path.items[function] == 0;
	}
	MemoryContextSwitchTo(old);
	return node;
}

__attribute__((flatten)) void
paths_follow(Paths *paths, PathCall *calls, uint32 count)
{
	MemoryContext old = MemoryContextSwitchTo(paths->context);
	uint64 seed = intern_seed();

	/* Until a call is reached, its hash is in the place of its node. */
	calls[ROOT] = (PathCall){0};
	for (uint32 i = ROOT + 1; i < count; i++)
	{
		const PathCall *caller = &calls[calls[i].caller];

		calls[i].depth = caller->depth + 1;
		calls[i].node = hash_call(seed, caller->node, calls[i].function);
	}
	for (uint32 i = ROOT + 1; i < count; i++)
	{
		PathCall *call = &calls[i];
		uint32 ahead = calls[Min(i + PREFETCH_DISTANCE, count - 1)].node;

		CHECK_FOR_INTERRUPTS();
		__builtin_prefetch(&paths->table->data[ahead & paths->table->sizemask]);
		call->node =
			find_node(paths, calls[call->caller].node, *call, call->node);
	}
	MemoryContextSwitchTo(old);
}

/* Copies the weights of a range of sides, and renumbers the functions. */
static void
copy_paths(Paths *to, const Paths *from, const uint32 *functions,
		   int first_side, int last_side)
{
	uint32 *copies = new_array(uint32, from->nodes.count);

	for (uint32 n = 0; n < from->nodes.count; n++)
	{
		const TreeNode *node = &from->tree.items[n];

		CHECK_FOR_INTERRUPTS();
		if (n != ROOT)
			copies[n] =
				paths_call(to, copies[node->parent], functions[node->frame]);
		for (int side = first_side; side <= last_side; side++)
			to->nodes.items[copies[n]].weight[side] +=
				from->nodes.items[n].weight[side];
	}
	pfree(copies);
}

void
paths_add(Paths *paths, const Paths *more, const uint32 *before,
		  const uint32 *after)
{
	if (before == after)
		copy_paths(paths, more, before, 0, 1);
	else
	{
		copy_paths(paths, more, before, 0, 0);
		copy_paths(paths, more, after, 1, 1);
	}
}

/* The heaviest first, and a caller before its equally heavy callee. */
static int
compare_totals(uint32 a, uint32 b, const void *arg)
{
	const double *totals = arg;

	DECIDE_BY(COMPARE(totals[b], totals[a]));
	return COMPARE(a, b);
}

/* The leading bits of totals are in their order, since none is negative. */
static inline uint32
class_of(double total)
{
	uint64 bits;

	memcpy(&bits, &total, sizeof(bits));
	return bits >> (64 - CLASS_BITS);
}

/* Marks the first KEPT_PATHS nodes.  Only one class of them needs sorting. */
static bool *
mark_heaviest(const double *totals, uint32 count)
{
	uint32 *sizes = new_array(uint32, 1 << CLASS_BITS);
	bool *kept = raw_array(bool, count);
	uint32 last = (1 << CLASS_BITS) - 1;
	uint32 room = KEPT_PATHS;
	uint32 listed = 0;
	uint32 *order;

	for (uint32 n = 0; n < count; n++)
		sizes[class_of(totals[n])]++;
	while (sizes[last] < room)
		room -= sizes[last--];
	order = raw_array(uint32, sizes[last]);
	for (uint32 n = 0; n < count; n++)
	{
		kept[n] = class_of(totals[n]) > last;
		if (class_of(totals[n]) == last)
			order[listed++] = n;
	}
	sort_ids(order, listed, compare_totals, totals);
	for (uint32 i = 0; i < room; i++)
		kept[order[i]] = true;
	pfree(order);
	pfree(sizes);
	return kept;
}

/*
 * Leaves the root, and gives back the room that the last rows overflowed into.
 */
#define EMPTY_NODES(v)                                                         \
	((v).count = 1, (v).capacity = MAX_PATHS,                                  \
	 (v).items = repalloc((v).items, MAX_PATHS * sizeof(*(v).items)))

/* Builds the paths anew, in the memory that they have. */
static void
keep_marked(Paths *paths, const bool *kept)
{
	uint32 count = paths->nodes.count;
	uint32 *places = raw_array(uint32, count);
	PathCall *calls = raw_array(PathCall, KEPT_PATHS);
	Path *sums = new_array(Path, KEPT_PATHS);
	uint32 used = 0;

	for (uint32 n = ROOT; n < count; n++)
	{
		const TreeNode *node = &paths->tree.items[n];
		const Path *path = &paths->nodes.items[n];
		uint32 place = n == ROOT ? ROOT : places[node->parent];

		if (kept[n])
		{
			calls[used] = (PathCall){place, node->frame, path->outermost};
			sums[used].outermost = path->outermost;
			place = used++;
		}
		places[n] = place;
		for (int side = 0; side < 2; side++)
			sums[place].weight[side] += path->weight[side];
	}
	move_cursor(paths, ROOT);
	path_reset(paths->table);
	EMPTY_NODES(paths->tree);
	EMPTY_NODES(paths->nodes);
	EMPTY_NODES(paths->hashes);
	paths_follow(paths, calls, used);
	memcpy(paths->nodes.items, sums, used * sizeof(Path));
	pfree(sums);
	pfree(calls);
	pfree(places);
}

bool
paths_prune(Paths *paths, const int64 *rows)
{
	uint32 count = paths->nodes.count;
	double *totals;
	bool *kept;

	if (count <= MAX_PATHS)
		return false;
	totals = new_array(double, count);
	CHECK_FOR_INTERRUPTS();
	for (uint32 n = count - 1; n > ROOT; n--)
	{
		for (int side = 0; side < 2; side++)
			totals[n] += paths->nodes.items[n].weight[side] /
						 (double) Max(rows[side], 1);
		totals[paths->tree.items[n].parent] += totals[n];
	}
	kept = mark_heaviest(totals, count);
	pfree(totals);
	keep_marked(paths, kept);
	pfree(kept);
	return true;
}
