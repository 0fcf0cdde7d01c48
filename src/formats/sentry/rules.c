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
		time < -MAX_TIME || time > MAX_TIME)
		return false;
	*start = time;
	return true;
}

typedef struct Transaction
{
	StringId thread_id; /* NO_STRING for all threads */
	int64 start;
	Str trace_id;
} Transaction;

struct Transactions
{
	const Profile *profile;
	VECTOR(Transaction) list;
	uint32 *order; /* by thread id, then start */
};

static void
add_transaction(Transactions *t, Str json)
{
	Transaction transaction = {0};
	Str thread_id;

	if (!str_starts_with(json, STR("{")))
		return;
	thread_id = json_member_text(json, STR("active_thread_id"));
	transaction.thread_id = profile_find_string(t->profile, thread_id);
	transaction.trace_id = json_member_text(json, STR("trace_id"));
	decimal_to_int64(json_member_text(json, STR("relative_start_ns")), 0,
					 &transaction.start, NULL);
	if (transaction.trace_id.len > 0 &&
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

Transactions *
sentry_transactions(const Profile *p)
{
	Transactions *t = palloc0(sizeof(Transactions));
	Str meta = string_at(p, p->meta);
	Str array = json_member(meta, STR("transactions"));

	t->profile = p;
	add_transaction(t, json_member(meta, STR("transaction")));
	if (str_starts_with(array, STR("[")))
	{
		JsonCursor *c = json_open(array, "sentry", "$.transactions");

		json_enter_array(c);
		while (json_next_element(c))
			add_transaction(t, json_skip(c));
		json_close(c);
	}
	t->order = sorted_ids(t->list.count, compare_transactions, t->list.items);
	return t;
}

static Str
trace_id_at(const Transactions *t, StringId thread_id, int64 offset)
{
	const Transaction *list = t->list.items;
	uint32 low = 0;
	uint32 high = t->list.count;

	/* Find the first that starts later, or is of a later thread. */
	while (low < high)
	{
		uint32 middle = low + (high - low) / 2;
		const Transaction *there = &list[t->order[middle]];

		if (there->thread_id < thread_id ||
			(there->thread_id == thread_id && there->start <= offset))
			low = middle + 1;
		else
			high = middle;
	}
	if (low > 0 && list[t->order[low - 1]].thread_id == thread_id)
		low--;
	if (low < t->list.count && list[t->order[low]].thread_id == thread_id)
		return list[t->order[low]].trace_id;
	return NO_STR;
}

Str
sentry_trace_id(const Transactions *t, const Sample *sample)
{
	StringId thread_id = t->profile->threads.items[sample->thread].id;
	Str trace_id = trace_id_at(t, thread_id, sample->offset);

	return trace_id.data ? trace_id : trace_id_at(t, NO_STRING, sample->offset);
}
