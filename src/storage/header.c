/*
 * header.c
 *		The uncompressed front of a stored value: a fixed prefix, a summary of
 *		the content, and the table of sections.
 */
#include "storage/sections.h"

#define VERSION_OFFSET 0
#define FORMAT_OFFSET 1
#define DIGEST_OFFSET 2
#define HEADER_SIZE_OFFSET 10
#define FIXED_BYTES 14

/* No zstd block gives more than 128 kB, or takes fewer than 4 bytes. */
#define MAX_COMPRESSION_RATIO 32768

static void
put_little_endian(char *to, uint64 value, int bytes)
{
	for (int i = 0; i < bytes; i++)
		to[i] = (char) (value >> (8 * i));
}

static uint64
get_little_endian(const char *from, int bytes)
{
	uint64 value = 0;

	for (int i = 0; i < bytes; i++)
		value |= (uint64) (uint8) from[i] << (8 * i);
	return value;
}

void
put_summary(StringInfo out, const CanonicalOrder *order)
{
	const Profile *p = order->profile;

	check_limit((uint64) Max(order->nodes.count, p->samples.count) *
					order->metrics.count,
				MAX_WEIGHTS, "number of weights");
	put_uint(out, p->detail);
	put_time(out, p->extent.start);
	if (p->extent.start != NO_TIME)
		put_uint(out, p->extent.end - p->extent.start);
	put_uint(out, p->extent.duration);
	put_uint(out, p->extent.profiles);
	put_uint(out, order->frames.count);
	put_uint(out, order->nodes.count - 1);
	put_uint(out, order->stacks.count);
	put_uint(out, p->samples.count);
	put_uint(out, order->sampled_threads);
	put_uint(out, order->metrics.count);
	put_uint(out, order->metrics.ranks[p->default_metric]);
	for (uint32 i = 0; i < order->metrics.count; i++)
	{
		const Metric *metric = &p->metrics.items[order->metrics.ids[i]];

		put_str(out, string_at(p, metric->name));
		put_str(out, string_at(p, metric->unit));
		put_int(out, metric->total);
	}
}

void
put_value(StringInfo out, ProfileFormat format, uint64 digest, Str summary,
		  const Section *sections, Str body)
{
	int start = out->len;

	appendStringInfoSpaces(out, FIXED_BYTES);
	append_str(out, summary);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
	{
		if (sections[kind].size == 0)
			continue;
		put_uint(out, kind);
		put_uint(out, sections[kind].size);
		put_uint(out, sections[kind].unpacked_size);
	}

	out->data[start + VERSION_OFFSET] = STORED_VERSION;
	out->data[start + FORMAT_OFFSET] = (char) format;
	put_little_endian(out->data + start + DIGEST_OFFSET, digest, 8);
	put_little_endian(out->data + start + HEADER_SIZE_OFFSET, out->len - start,
					  4);
	check_limit((uint64) out->len - start + body.len, MAX_STORED_BYTES,
				"size in bytes of a profile");
	append_str(out, body);
}

void
from_newer_version(const char *what, uint64 number)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("stored profile has unknown %s %llu", what,
				   (unsigned long long) number),
			errhint("A newer version of the extension may have written it."));
}

size_t
stored_header_size(Str prefix)
{
	corrupt_unless(prefix.len >= FIXED_BYTES, "size");
	if (prefix.data[VERSION_OFFSET] != STORED_VERSION)
		from_newer_version("format version",
						   (uint8) prefix.data[VERSION_OFFSET]);
	return get_little_endian(prefix.data + HEADER_SIZE_OFFSET, 4);
}

static Extent
get_extent(ByteReader *in)
{
	Extent extent = {.start = get_time(in), .end = NO_TIME};

	if (extent.start != NO_TIME)
	{
		uint64 span = get_uint(in);

		corrupt_unless(span <= (uint64) (MAX_TIME - extent.start),
					   "time range");
		extent.end = extent.start + (int64) span;
	}
	extent.duration = (int64) get_uint(in);
	extent.profiles = (int64) get_uint(in);
	corrupt_unless(extent.duration >= 0, "duration");
	corrupt_unless(extent.profiles >= 1, "count of profiles");
	return extent;
}

static Str
get_name(ByteReader *in)
{
	Str name = get_str(in);

	corrupt_unless(name.len == 0 || (name.len <= MAX_NAME_BYTES &&
									 str_valid_length(name) == name.len),
				   "metric name");
	return name;
}

static void
get_summary(ByteReader *in, Stored *stored)
{
	const uint8 *start = in->at;
	Str previous = NO_STR;

	stored->summary.detail =
		get_below(in, DETAIL_TIMELINE + 1, "level of detail");
	stored->summary.extent = get_extent(in);
	stored->frames = get_below(in, MAX_ITEMS + 1, "count of frames");
	stored->nodes = get_below(in, MAX_ITEMS + 1, "count of nodes");
	stored->stacks = get_below(in, stored->nodes + 2, "count of stacks");
	stored->samples = get_below(
		in, stored->summary.detail == DETAIL_STACKS ? 1 : MAX_ITEMS + 1,
		"count of samples");
	stored->threads = get_below(in, stored->samples + 1, "count of threads");
	stored->summary.metric_count =
		get_below(in, MAX_METRICS + 1, "count of metrics");
	stored->summary.default_metric =
		get_below(in, stored->summary.metric_count, "default metric");
	stored->summary.metrics =
		new_array(MetricTotal, stored->summary.metric_count);
	for (uint32 i = 0; i < stored->summary.metric_count; i++)
	{
		MetricTotal *metric = &stored->summary.metrics[i];

		metric->name = get_name(in);
		metric->unit = get_name(in);
		metric->total = get_int(in);
		corrupt_unless(str_compare(previous, metric->name) < 0,
					   "order of metrics");
		previous = metric->name;
	}
	stored->summary_bytes = (Str){(const char *) start, in->at - start};
}

/* It is inlined in stored_open(), which runs for every row. */
static inline Section
get_sizes(ByteReader *in, size_t offset, size_t size)
{
	Section section = {offset, get_below(in, size - offset + 1, "size")};

	section.unpacked_size = get_below(
		in, Min(section.size * MAX_COMPRESSION_RATIO, MAX_UNPACKED_BYTES) + 1,
		"section size");
	return section;
}

Section
get_section_sizes(ByteReader *in, size_t offset, size_t size)
{
	return get_sizes(in, offset, size);
}

static void
get_section_table(ByteReader *in, Stored *stored, size_t offset, size_t size)
{
	uint64 next_kind = 0;

	while (bytes_left(in) > 0)
	{
		uint64 kind = get_uint(in);

		if (kind >= SECTION_COUNT)
			from_newer_version("section", kind);
		corrupt_unless(kind >= next_kind, "order of sections");
		next_kind = kind + 1;

		stored->sections[kind] = get_sizes(in, offset, size);
		offset += stored->sections[kind].size;
	}
	corrupt_unless(offset == size, "size");
}

Stored *
stored_open(Str prefix, size_t size)
{
	size_t header_size = stored_header_size(prefix);
	Stored *stored = palloc0(sizeof(Stored));
	ByteReader in;

	corrupt_unless(header_size >= FIXED_BYTES && header_size <= prefix.len &&
					   prefix.len <= size && size <= MAX_STORED_BYTES,
				   "size");
	stored->bytes = prefix;
	stored->summary.format = (uint8) prefix.data[FORMAT_OFFSET];
	stored->digest = get_little_endian(prefix.data + DIGEST_OFFSET, 8);

	in = byte_reader(
		(Str){prefix.data + FIXED_BYTES, header_size - FIXED_BYTES});
	get_summary(&in, stored);
	get_section_table(&in, stored, header_size, size);
	return stored;
}

size_t
stored_size_through(const Stored *stored, SectionKind last)
{
	size_t size = stored_header_size(stored->bytes);

	for (int kind = 0; kind <= (int) last; kind++)
		size += stored->sections[kind].size;
	return size;
}
