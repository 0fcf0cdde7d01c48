/*
 * lazy.c
 *		A profile datum that is encoded only if somebody needs its bytes.
 */
#include "pg/datum/lazy.h"

#include "fmgr.h"
#include "utils/expandeddatum.h"
#include "utils/memutils.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#include "pg/datum/validate.h"
#include "storage/bytes.h"
#include "storage/encode_sum.h"
#include "storage/restack.h"

/* The two sides of a diff then fit in one message from a worker. */
#define MAX_PARCEL_BYTES (500 * MEGABYTE)

typedef struct Lazy
{
	/* A copy of the header's read-only pointer; see lazy_aggregate_datum(). */
	char pointer[MAXALIGN(EXPANDED_POINTER_SIZE)];
	ExpandedObjectHeader header;
	const Value *value;
	Str bytes; /* once it is flattened */
	MemoryContextCallback at_end;
} Lazy;

static inline Lazy *
lazy_of(ExpandedObjectHeader *header)
{
	return (Lazy *) ((char *) header - offsetof(Lazy, header));
}

/* What a value would be flattened to. */
static Str
value_bytes(const Value *value)
{
	StringInfo out = makeStringInfo();

	if (value->form == VALUE_PARTS)
		value_encode_merge(out, value);
	else if (is_large_sum(value))
		encode_sum(out, value);
	else
	{
		Profile *p = value_profile(value);

		validate_all_but_frames(p);
		stored_encode(out, p);
	}
	if (value->form == VALUE_THIN)
		validate_expanded(value->stored, str_of_buffer(out));
	return str_of_buffer(out);
}

/* A transform that was deferred is carried out once at most. */
static const Value *
settled_value(Lazy *lazy)
{
	MemoryContext caller = MemoryContextSwitchTo(lazy->header.eoh_context);

	lazy->value = value_settle(lazy->value);
	MemoryContextSwitchTo(caller);
	return lazy->value;
}

static Str
flatten(Lazy *lazy)
{
	if (lazy->bytes.data == NULL)
	{
		MemoryContext scratch = AllocSetContextCreate(
			CurrentMemoryContext, "profile flattening", ALLOCSET_DEFAULT_SIZES);
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		Str bytes = value_bytes(settled_value(lazy));

		MemoryContextSwitchTo(lazy->header.eoh_context);
		lazy->bytes = copy_str(bytes);
		MemoryContextSwitchTo(caller);
		MemoryContextDelete(scratch);
	}
	return lazy->bytes;
}

static Size
get_flat_size(ExpandedObjectHeader *header)
{
	return VARHDRSZ + flatten(lazy_of(header)).len;
}

static void
flatten_into(ExpandedObjectHeader *header, void *result, Size size)
{
	Str bytes = flatten(lazy_of(header));

	SET_VARSIZE(result, size);
	memcpy(VARDATA(result), bytes.data, bytes.len);
}

static const ExpandedObjectMethods methods = {get_flat_size, flatten_into};

static void
release_pool(void *pool)
{
	pool_release(pool);
}

static Lazy *
make_lazy(const Value *value)
{
	Lazy *lazy = palloc(sizeof(Lazy));

	Assert(value->form != VALUE_PLAIN);
	EOH_init_header(&lazy->header, &methods, CurrentMemoryContext);
	lazy->value = value;
	lazy->bytes = NO_STR;
	if (value->pool)
	{
		lazy->at_end = (MemoryContextCallback){release_pool, value->pool};
		MemoryContextRegisterResetCallback(CurrentMemoryContext, &lazy->at_end);
		value->pool->holders++;
	}
	return lazy;
}

/*
 * PostgreSQL 15 assumes that a datum at the start of an allocation is
 * self-contained, and flattens any other that an aggregate or a window function
 * returns.  This datum must be flattened there, because lag() reads its
 * argument from a tuple that the next window function frees.  So it must not
 * point to the start of an allocation.
 */
Datum
lazy_datum(const Value *value)
{
	return EOHPGetRODatum(&make_lazy(value)->header);
}

Datum
lazy_aggregate_datum(const Value *value)
{
	Lazy *lazy = make_lazy(value);

	memcpy(lazy->pointer, lazy->header.eoh_ro_ptr, EXPANDED_POINTER_SIZE);
	return PointerGetDatum(lazy->pointer);
}

const Value *
lazy_unsettled(Datum datum)
{
	if (!VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(datum)))
		return NULL;
	Assert(DatumGetEOHP(datum)->eoh_methods == &methods);
	return lazy_of(DatumGetEOHP(datum))->value;
}

const Value *
lazy_value(Datum datum)
{
	const Value *value = lazy_unsettled(datum);

	if (unlikely(value && value->form == VALUE_DEFERRED))
		return settled_value(lazy_of(DatumGetEOHP(datum)));
	return value;
}

Str
lazy_bytes(Datum datum)
{
	return flatten(lazy_of(DatumGetEOHP(datum)));
}

/* A parcel is written straight into its tuple, which saves a copy of it. */
typedef struct LazyParcel
{
	ExpandedObjectHeader header;
	Parcel parcel;
} LazyParcel;

static Size
get_parcel_size(ExpandedObjectHeader *header)
{
	return VARHDRSZ + ((LazyParcel *) header)->parcel.size;
}

static void
flatten_parcel(ExpandedObjectHeader *header, void *result, Size size)
{
	SET_VARSIZE(result, size);
	parcel_join(&((LazyParcel *) header)->parcel, VARDATA(result));
}

/* Returns false unless the value is a large merge that fits in a parcel. */
static bool
pack(const Value *value, Parcel *parcel)
{
	if (value == NULL || value->form != VALUE_PARTS)
		return false;
	*parcel = parcel_pack(value, value_bytes(value->rest));
	return parcel->size <= MAX_PARCEL_BYTES;
}

Datum
lazy_parcel_datum(Datum datum)
{
	static const ExpandedObjectMethods parcel_methods = {get_parcel_size,
														 flatten_parcel};
	LazyParcel *lazy = palloc(sizeof(LazyParcel));

	if (!pack(lazy_value(datum), &lazy->parcel))
		return datum;
	EOH_init_header(&lazy->header, &parcel_methods, CurrentMemoryContext);
	return EOHPGetRODatum(&lazy->header);
}

Parcel
value_parcel(const Value *value)
{
	Parcel parcel;

	if (!pack(value, &parcel))
	{
		Str bytes = value_bytes(value);

		parcel = (Parcel){.size = bytes.len};
		VECTOR_PUSH(parcel.pieces) = bytes;
	}
	return parcel;
}
