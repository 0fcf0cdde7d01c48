/*
 * expand.c
 *		profile_shrink() and profile_expand().
 *
 * A join passes each row's symbols as a TOAST pointer.  The digest behind each
 * pointer is cached, so the symbols are fetched again only if the pool does not
 * have them.
 */
#include "pg/datum/datum.h"

#include "access/detoast.h"

#include "pg/datum/lazy.h"
#include "pg/datum/site.h"

/* The cache holds the digests of this many pointers, in about 5 MB. */
#define MAX_POINTERS 65536

#define PREFETCH_BYTES 768
#define CACHE_LINE_BYTES 64

typedef struct Digest
{
	char bytes[SYMBOLS_DIGEST_BYTES];
} Digest;

/*
 * The value behind a TOAST pointer never changes, so its digest can be cached.
 */
typedef struct KnownPointers
{
	IdMap numbers; /* by relation and value */
	VECTOR(Digest) digests;
} KnownPointers;

static Str
fetch_symbols(const void *datum)
{
	return varlena_bytes(PG_DETOAST_DATUM_PACKED(PointerGetDatum(datum)));
}

static Str
fetch_digest(Datum symbols)
{
	if (!VARATT_IS_EXTERNAL(DatumGetPointer(symbols)))
		return symbols_digest(fetch_symbols(DatumGetPointer(symbols)));
	return symbols_digest(
		varlena_bytes(PG_DETOAST_DATUM_SLICE(symbols, 0, SHARED_PREFIX_BYTES)));
}

static Str
digest_of(FunctionCallInfo fcinfo, Datum symbols)
{
	Site *site = site_of(fcinfo, true);
	struct varatt_external pointer;
	KnownPointers *known = site->extra;
	MemoryContext caller;
	uint64 key;
	uint32 number;
	Str digest;

	if (!VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(symbols)))
		return fetch_digest(symbols);
	if (known == NULL)
		known = site->extra = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt,
													 sizeof(KnownPointers));
	VARATT_EXTERNAL_GET_POINTER(pointer, DatumGetPointer(symbols));
	key = id_pair(pointer.va_toastrelid, pointer.va_valueid);
	number = idmap_find(&known->numbers, key);
	if (likely(number != NOT_FOUND))
		return (Str){known->digests.items[number].bytes, SYMBOLS_DIGEST_BYTES};

	digest = fetch_digest(symbols);
	if (known->digests.count < MAX_POINTERS)
	{
		caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
		memcpy(&VECTOR_PUSH(known->digests), digest.data, digest.len);
		*idmap_slot(&known->numbers, key) = known->digests.count - 1;
		MemoryContextSwitchTo(caller);
	}
	return digest;
}

SQL_FUNCTION(profile_shrink)
{
	Datum symbols = PG_GETARG_DATUM(1);
	Stored *plain = arg_stored(fcinfo, 0, NEED_ALL);
	SymbolsSource source = {digest_of(fcinfo, symbols), fetch_symbols,
							DatumGetPointer(symbols)};
	StringInfo out = varlena_begin();

	thin_encode(out, plain, &source, site_pool(fcinfo, true));
	return varlena_end(out);
}

/*
 * A procedure keeps a lazy argument across its commits, after which a TOAST
 * pointer may be invalid.  The arguments of a CALL are evaluated just once, so
 * it is enough to detoast the symbols on the first call at each site.
 */
static Datum
arg_lasting_symbols(FunctionCallInfo fcinfo)
{
	if (unlikely(fcinfo->flinfo->fn_extra == NULL))
		return PointerGetDatum(PG_GETARG_BYTEA_PP(1));
	return PG_GETARG_DATUM(1);
}

SQL_FUNCTION(profile_expand)
{
	Str thin = varlena_bytes(PG_GETARG_BYTEA_PP(0));
	Datum symbols = arg_lasting_symbols(fcinfo);
	SymbolsSource source = {thin_symbols_digest(thin), fetch_symbols,
							DatumGetPointer(symbols)};

	/* The row is not in the processor's cache, and its stacks will be read. */
	for (size_t at = 0; at < Min(thin.len, PREFETCH_BYTES);
		 at += CACHE_LINE_BYTES)
		__builtin_prefetch(thin.data + at);
	if (!same_digest(source.digest, digest_of(fcinfo, symbols)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the thin profile was made with other symbols"),
				errhint("Give profile_expand() the symbols that "
						"profile_shrink() had."));
	return lazy_datum(value_of_thin(thin, source, site_pool(fcinfo, true)));
}
