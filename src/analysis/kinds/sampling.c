/*
 * sampling.c
 *		What a profile's metadata says of how it was sampled.
 */
#include "analysis/kinds/sampling.h"

#include "analysis/kinds/table.h"
#include "base/decimal.h"

/*
 * A period outside these bounds is a placeholder.  .NET's agent writes 1 ns,
 * and Pyroscope's exports have a million seconds.
 */
#define MIN_PERIOD 1000
#define MAX_PERIOD INT64CONST(60000000000)

/* What an interval of 0 means to async-profiler. */
#define DEFAULT_CPU_INTERVAL 10000000
#define DEFAULT_WALL_INTERVAL 50000000

/* An amount in a unit, as nanoseconds; or 0 if that is no plausible period. */
static int64
as_period(Str amount, Str unit)
{
	StandardMetric standard = standard_metric(NO_STR, unit);
	int64 period;

	if (!str_equal(standard.unit, NANOSECONDS) || amount.len == 0 ||
		!decimal_to_int64(amount, 0, &period, NULL) ||
		pg_mul_s64_overflow(period, standard.factor, &period))
		return 0;
	return period >= MIN_PERIOD && period <= MAX_PERIOD ? period : 0;
}

static int64
async_profiler_period(Str interval, int64 by_default)
{
	return str_equal(interval, STR("0")) ? by_default
										 : as_period(interval, NANOSECONDS);
}

/* The JDK writes "20 ms". */
static int64
jdk_period(Str text)
{
	size_t digits = strspn(text.data, DIGITS);

	return as_period(
		(Str){text.data, digits},
		str_of(text.data + digits + strspn(text.data + digits, " ")));
}

static Sampling
read_jfr_settings(Str settings)
{
	Sampling sampling = {json_member_text(settings, STR("event"))};
	Str interval = json_member_text(settings, STR("interval"));
	Str period = json_member_text(settings, STR("period"));

	sampling.wall_period = async_profiler_period(
		json_member_text(settings, WALL), DEFAULT_WALL_INTERVAL);
	/* With --jfrsync, the JDK's settings are there too, but not its samples. */
	if (period.data && !interval.data)
		sampling.period = jdk_period(period);
	else if (str_equal(sampling.event, WALL))
		sampling.period =
			async_profiler_period(interval, DEFAULT_WALL_INTERVAL);
	else if (sampling.event.len == 0 ||
			 title_meaning(sampling.event)->flags & IS_CLOCK)
		sampling.period = async_profiler_period(interval, DEFAULT_CPU_INTERVAL);
	else if (interval.len == 0 ||
			 !decimal_to_int64(interval, 0, &sampling.events, NULL))
		sampling.events = 0;
	return sampling;
}

Sampling
read_sampling(Str meta)
{
	Str settings = json_member(meta, STR("settings"));
	Str period;
	Str unit;

	if (str_starts_with(settings, STR("{")))
		return read_jfr_settings(settings);
	period = json_member_text(meta, STR("period"));
	unit = json_member_text(meta, STR("period_unit"));
	return (Sampling){.event = json_member_text(meta, STR("period_type")),
					  .period = as_period(period, unit),
					  .counts_all = str_equal(period, STR("1")) &&
									str_equal(unit, COUNT)};
}
