/*
 * sentry/rules.c
 *		What a document in Sentry's sample format implies.
 *
 * The metadata may come from any format, so nothing here raises an error for
 * a member of an unexpected shape.
 */
#include "formats/sentry/rules.h"

#include <time.h>

#include "base/decimal.h"

#define NS_PER_SECOND INT64CONST(1000000000)

const char *const sentry_part_keys[SENTRY_PART_COUNT] = {
	[PART_FRAMES] = "frames",
	[PART_STACKS] = "stacks",
	[PART_SAMPLES] = "samples",
	[PART_THREADS] = "thread_metadata",
};

const char *const detail_names[DETAIL_TIMELINE + 1] = {
	[DETAIL_STACKS] = "stacks",
	[DETAIL_SAMPLES] = "samples",
	[DETAIL_TIMELINE] = "timeline",
};

/* Seconds east of UTC, from Z, +hh:mm, +hhmm, +hh or nothing. */
static bool
parse_zone(const char *text, int64 *seconds)
{
	struct tm tm = {0};
	const char *end = *text == '\0' || *text == 'z' ? text + (*text == 'z')
													: strptime(text, "%z", &tm);

	*seconds = tm.tm_gmtoff;
	return end != NULL && *end == '\0';
}

/* RFC 3339, to the nanosecond, which PostgreSQL's own parser would round. */
static bool
parse_timestamp(const char *text, int64 *time)
{
	struct tm tm = {0};
	const char *rest = strptime(text, "%Y-%m-%d", &tm);
	int day = tm.tm_mday;
	int64 fraction = 0;
	int64 seconds;
	int64 zone;

	if (rest == NULL || *rest == '\0' || strchr("Tt ", *rest) == NULL ||
		(rest = strptime(rest + 1, "%H:%M:%S", &tm)) == NULL)
		return false;
	if (*rest == '.')
	{
		size_t len = 1 + strspn(rest + 1, "0123456789");

		if (!decimal_to_int64((Str){rest, len}, 9, &fraction, NULL))
			return false;
		rest += len;
	}
	if (!parse_zone(rest, &zone))
		return false;

	/* timegm() would turn February 30 into March 2, and a leap second too. */
	seconds = tm.tm_sec;
	tm.tm_sec = 0;
	seconds += timegm(&tm) - zone;
	return tm.tm_mday == day &&
		   !pg_mul_s64_overflow(seconds, NS_PER_SECOND, time) &&
		   !pg_add_s64_overflow(*time, fraction, time);
}

bool
sentry_start(Str meta, int64 *start)
{
	Str json = json_member(meta, STR("timestamp"));
	Str text = json_text(json);
	int64 time;

	*start = NO_TIME;
	if (json.data == NULL || str_equal(json, STR("null")))
		return true;
	if (text.data == NULL ||
		!(decimal_to_int64(text, 9, &time, NULL) ||
		  parse_timestamp(text.data, &time)) ||
		!time_in_range(time))
		return false;
	*start = time;
	return true;
}

#define NO_END PG_INT64_MAX

typedef struct Transaction
{
	StringId thread_id; /* NO_STRING for all threads */
	int64 start;
	int64 end; /* inclusive */
	Str trace_id;
} Transaction;

/* From this offset on, a thread's samples have this trace id, or none. */
typedef struct Turn
{
	StringId thread_id;
	int64 from;
	Str trace_id;
} Turn;

struct Transactions
{
	const Profile *profile;
	bool is_dotnet;
	VECTOR(Transaction) list;
	VECTOR(Turn) turns; /* by thread id, then offset */
};

static int64
nanoseconds_member(Str json, Str key)
{
	int64 value = 0;

	decimal_to_int64(json_member_text(json, key), 0, &value, NULL);
	return value;
}

static void
add_transaction(Transactions *t, Str json)
{
	Transaction transaction;
	Str thread_id;

	if (!str_starts_with(json, STR("{")))
		return;
	thread_id = json_member_text(json, STR("active_thread_id"));
	if (t->is_dotnet && str_equal(thread_id, STR("0")))
		thread_id = NO_STR;
	transaction = (Transaction){
		.thread_id = profile_find_string(t->profile, thread_id),
		.start = nanoseconds_member(json, STR("relative_start_ns")),
		.end = nanoseconds_member(json, STR("relative_end_ns")),
		.trace_id = json_member_text(json, STR("trace_id")),
	};
	if (transaction.end <= 0)
		transaction.end = NO_END;
	if (transaction.trace_id.len > 0 && transaction.start <= transaction.end &&
		(thread_id.len == 0 || transaction.thread_id != NO_STRING))
		VECTOR_PUSH(t->list) = transaction;
}

static int
compare_transactions(uint32 a, uint32 b, const void *arg)
{
	const Transaction *list = arg;

	DECIDE_BY(COMPARE(list[a].thread_id, list[b].thread_id));
	DECIDE_BY(COMPARE(list[a].start, list[b].start));
	return COMPARE(a, b);
}

/*
 * Pops the transactions that end before an offset from a thread's stack of open
 * transactions, and returns the new depth.  When one ends, the thread returns
 * to the most recent one that is still open.
 */
static uint32
end_transactions(Transactions *t, const Transaction **begun, uint32 depth,
				 int64 before)
{
	while (depth > 0 && begun[depth - 1]->end < before)
	{
		const Transaction *ended = begun[--depth];

		while (depth > 0 && begun[depth - 1]->end <= ended->end)
			depth--;
		VECTOR_PUSH(t->turns) =
			(Turn){ended->thread_id, ended->end + 1,
				   depth > 0 ? begun[depth - 1]->trace_id : NO_STR};
	}
	return depth;
}

static void
find_turns(Transactions *t)
{
	uint32 *order =
		sorted_ids(t->list.count, compare_transactions, t->list.items);
	const Transaction **begun = new_array(const Transaction *, t->list.count);
	uint32 depth = 0;

	for (uint32 i = 0; i < t->list.count; i++)
	{
		const Transaction *next = &t->list.items[order[i]];
		bool is_first =
			i == 0 || t->list.items[order[i - 1]].thread_id != next->thread_id;

		CHECK_FOR_INTERRUPTS();
		depth =
			end_transactions(t, begun, depth, is_first ? NO_END : next->start);
		if (is_first)
			depth = 0;
		begun[depth++] = next;
		VECTOR_PUSH(t->turns) =
			(Turn){next->thread_id,
				   is_first && next->end == NO_END ? PG_INT64_MIN : next->start,
				   next->trace_id};
	}
	end_transactions(t, begun, depth, NO_END);
}

Transactions *
sentry_transactions(const Profile *p)
{
	Transactions *t = palloc0(sizeof(Transactions));
	JsonCursor *meta = json_open_object(string_at(p, p->meta));
	Str single = NO_STR;
	Str array = NO_STR;

	t->profile = p;
	while (json_next_key(meta))
	{
		if (json_key_is(meta, "transaction"))
			single = json_skip(meta);
		else if (json_key_is(meta, "transactions"))
			array = json_skip(meta);
		else if (json_key_is(meta, "platform"))
			t->is_dotnet = str_equal(json_skip(meta), STR("\"csharp\""));
		else
			json_skip(meta);
	}
	json_close(meta);

	add_transaction(t, single);
	if (str_starts_with(array, STR("[")))
	{
		JsonCursor *c = json_open(array, "sentry", "$.transactions");

		json_enter_array(c);
		while (json_next_element(c))
			add_transaction(t, json_skip(c));
		json_close(c);
	}
	find_turns(t);
	return t;
}

static Str
trace_id_at(const Transactions *t, StringId thread_id, int64 offset)
{
	const Turn *turns = t->turns.items;
	uint32 low = 0;
	uint32 high = t->turns.count;

	/* Find the first that comes later, or is of a later thread. */
	while (low < high)
	{
		uint32 middle = low + (high - low) / 2;
		const Turn *there = &turns[middle];

		if (there->thread_id < thread_id ||
			(there->thread_id == thread_id && there->from <= offset))
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 && turns[low - 1].thread_id == thread_id
			   ? turns[low - 1].trace_id
			   : NO_STR;
}

Str
sentry_trace_id(const Transactions *t, const Sample *sample)
{
	StringId thread_id = t->profile->threads.items[sample->thread].id;
	Str trace_id = trace_id_at(t, thread_id, sample->offset);

	return trace_id.data ? trace_id : trace_id_at(t, NO_STRING, sample->offset);
}
