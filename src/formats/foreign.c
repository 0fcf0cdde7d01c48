/*
 * foreign.c
 *		The signatures of archives, and of other profilers' files.
 */
#include "formats/foreign.h"

#include "base/protobuf.h"
#include "formats/pprof/schema.h"

#define TAR_MAGIC_OFFSET 257

/* Fields of Perfetto's Trace and TracePacket. */
#define PERFETTO_PACKET 1
#define PERFETTO_SEQUENCE_ID 10
#define PACKETS_TO_JUDGE 2

/*
 * A foreign file begins with the sign, or has it as a key if it is JSON.  Where
 * that is weak evidence, the marker must also follow soon after.
 */
struct Foreign
{
	Str sign;
	const char *marker;
	const char *what;
	const char *remedy;
};

#define ZLIB "compressed with zlib (HTTP's \"deflate\")"
#define UNPACK "Unpack it, and read each file in it by itself."
#define DECOMPRESS "Decompress it first; only gzip is undone."
#define VIA_SPEEDSCOPE "Open it in speedscope, and export it from there."
#define RAW_STACKPROF "Record with \"raw: true\", which keeps the stacks, and "
#define STACKPROF_JSON "the JSON of Ruby's stackprof"
#define FROM_STACKPROF_JSON                                                    \
	RAW_STACKPROF "open it in speedscope and export it from there."
#define GO_BINARY "Fetch it without \"debug\" in the URL."
#define VIA_PPROF "Convert it with \"go tool pprof -proto\"."
#define CALLS_ONLY                                                             \
	"It has callers and callees, but no stacks. Record with a sampling "       \
	"profiler, such as "
#define PICTURE "Load the file from which it was made."

static const Foreign files[] = {
	{STR_INIT("PK\x03\x04"), NULL, "a zip archive", UNPACK},
	{STR_INIT("PK\x05\x06"), NULL, "an empty zip archive", UNPACK},
	{STR_INIT("7z\xbc\xaf\x27\x1c"), NULL, "a 7z archive", UNPACK},
	{STR_INIT("\x28\xb5\x2f\xfd"), NULL, "compressed with zstd", DECOMPRESS},
	{STR_INIT("\xfd"
			  "7zXZ\0"),
	 NULL, "compressed with xz", DECOMPRESS},
	{STR_INIT("BZh"), "1AY&SY", "compressed with bzip2", DECOMPRESS},
	{STR_INIT("\x04\x22\x4d\x18"), NULL, "compressed with LZ4", DECOMPRESS},
	{STR_INIT("\x78\x01"), NULL, ZLIB, DECOMPRESS},
	{STR_INIT("\x78\x9c"), NULL, ZLIB, DECOMPRESS},
	{STR_INIT("\x78\xda"), NULL, ZLIB, DECOMPRESS},
	{STR_INIT("\x7f"
			  "ELF"),
	 NULL, "a program or a core dump",
	 "Run the program under a profiler, and load what that writes."},
	{STR_INIT("version https://git-lfs."), NULL, "a Git LFS pointer",
	 "Get the file itself with \"git lfs pull\"."},

	{STR_INIT("goroutine profile: total "), NULL, "a Go profile in text",
	 GO_BINARY},
	{STR_INIT("threadcreate profile: total "), NULL, "a Go profile in text",
	 GO_BINARY},
	{STR_INIT("goroutineleak profile: total "), NULL, "a Go profile in text",
	 GO_BINARY},
	{STR_INIT("goroutine "), "]:\n", "a dump of Go's goroutines", GO_BINARY},
	{STR_INIT("--- contention:"), NULL, "a Go profile in text", GO_BINARY},
	{STR_INIT("--- mutex:"), NULL, "a Go profile in text", GO_BINARY},
	{STR_INIT("heap profile: "), " @ heap",
	 "a heap profile of Go or gperftools in text", VIA_PPROF},
	{STR_INIT("heap_v2/"), "t*:", "a heap profile of jemalloc",
	 "Convert it with \"jeprof --collapsed PROGRAM FILE\", and load the result "
	 "into a store with \"--unit inuse_space\"."},
	{STR_INIT("\0\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0"), NULL,
	 "a CPU profile of gperftools", VIA_PPROF},
	{STR_INIT("go 1."), " trace", "a Go execution trace",
	 "Take a profile from it with \"go tool trace -pprof=sched\"."},

	{STR_INIT("\n0"), "]: event: ", "a raw dump of perf's events",
	 "Run \"perf script\" without -D."},
	{STR_INIT("CPU   THREAD "), " ENA ", "a table of perf stat's counters",
	 "It has no stacks. Record with \"perf record -g\" instead."},

	{STR_INIT("# callgrind format"), NULL, "in callgrind's format",
	 CALLS_ONLY "perf."},
	{STR_INIT("version: "), "\ncreator: ", "in callgrind's format",
	 CALLS_ONLY "perf."},
	{STR_INIT("version: "), "\nevents: ", "in callgrind's format",
	 CALLS_ONLY "perf."},
	{STR_INIT("desc: "), "\nevents: ", "in callgrind's format",
	 CALLS_ONLY "perf."},
	{STR_INIT("events: "), "\nfn=", "in callgrind's format",
	 CALLS_ONLY "perf."},
	{STR_INIT("event: "), "\nevents: ", "in callgrind's format",
	 CALLS_ONLY "perf."},
	{STR_INIT("gmon\x01\0\0\0"), NULL, "gprof's gmon.out", CALLS_ONLY "perf."},
	{STR_INIT("\xfb\xa9\x03"), NULL, "a file of Python's cProfile",
	 CALLS_ONLY "py-spy."},
	{STR_INIT("\xfb\x29\x03"), NULL, "a file of Python's cProfile",
	 CALLS_ONLY "py-spy."},

	{STR_INIT("Nettrace"), "!FastSerialization", "a .NET trace",
	 "Convert it with \"dotnet-trace convert --format speedscope\"."},
	{STR_INIT("\x04\x08{"), NULL, "a dump of Ruby's stackprof",
	 RAW_STACKPROF "convert it with \"stackprof --stackcollapse\"."},
	{STR_INIT("Attaching "), "\n@[", "the output of bpftrace",
	 "Convert it with FlameGraph's \"stackcollapse-bpftrace.pl\"."},
	{STR_INIT("v8-version,"), NULL, "V8's log, from \"node --prof\"",
	 "Record with \"node --cpu-prof\" instead."},
	{STR_INIT("JAVA PROFILE 1."), NULL, "a Java heap dump",
	 "Record with JFR or async-profiler instead."},
	{STR_INIT("*version\n"), "*threads", "an Android method trace",
	 "Open it in the Firefox Profiler, and download it from there."},
	{STR_INIT("SIMPLEPERF\x01"), NULL, "a file of Android's simpleperf",
	 "Open it in the Firefox Profiler, and download it from there."},
	{STR_INIT("<!DOCTYPE html"), NULL, "a web page", PICTURE},
	{STR_INIT("<!doctype html"), NULL, "a web page", PICTURE},
	{STR_INIT("<?xml "), "<svg", "an SVG picture", PICTURE},
	{STR_INIT("<svg "), "xmlns", "an SVG picture", PICTURE},
};

static const Foreign tar = {.what = "a tar archive", .remedy = UNPACK};

static const Foreign perfetto = {
	.what = "a trace of Perfetto",
	.remedy =
		"Convert it with \"traceconv profile --perf\", which writes pprof, "
		"or one of Chrome's with \"traceconv json\"."};

static const Foreign documents[] = {
	{STR_INIT("resourceProfiles"), NULL, "OTLP in JSON",
	 "Have the exporter write protobuf."},
	{STR_INIT("resourceSpans"), NULL, "OpenTelemetry's traces",
	 "Send its profiles, in protobuf."},
	{STR_INIT("stacks"), "\"frameId\"", "a trace of the JS Self-Profiling API",
	 "Send it through Sentry's browser SDK, which converts it."},
	{STR_INIT("frames"), "\"total_samples\"", STACKPROF_JSON,
	 FROM_STACKPROF_JSON},
	{STR_INIT("mode"), "\"frames\"", STACKPROF_JSON, FROM_STACKPROF_JSON},
	{STR_INIT("gc_samples"), NULL, STACKPROF_JSON, FROM_STACKPROF_JSON},
	{STR_INIT("raw_timestamp_deltas"), NULL, STACKPROF_JSON,
	 FROM_STACKPROF_JSON},
	{STR_INIT("cost_centres"), NULL, "the JSON of GHC's profiler",
	 VIA_SPEEDSCOPE},
	{STR_INIT("recording"), "\"displayName\"", "a timeline of Safari",
	 VIA_SPEEDSCOPE},
	{STR_INIT("ticks"), "\"tm\"", "V8's log, from \"node --prof\"",
	 "Record with \"node --cpu-prof\" instead."},
	{STR_INIT("snapshot"), "\"node_fields\"", "a heap snapshot of V8",
	 "It has objects, not stacks. Record a CPU profile instead."},
	{STR_INIT("root_frame"), NULL, "the JSON of pyinstrument",
	 "Run it with \"--renderer speedscope\"."},
	{STR_INIT("frame_records"), "\\u0000", "a session of pyinstrument",
	 "Convert it with \"pyinstrument --load FILE --renderer speedscope\"."},
	{STR_INIT("max_footprint_mb"), NULL, "the JSON of Scalene",
	 "Record with py-spy instead."},
	{STR_INIT("flamebearer"), NULL, "a flame graph of Pyroscope",
	 "Export it from there as pprof."},
	{STR_INIT("dataForRoots"), NULL, "a profile of React's DevTools",
	 "It has renders, not stacks. Record in the Performance panel instead."},
};

static bool
has_marker(const Foreign *foreign, Str text)
{
	return foreign->marker == NULL ||
		   has_marker_near_start(text, foreign->marker);
}

static bool
has_sequence_id(Span packet)
{
	bool found = false;
	ProtobufField field;

	while (span_left(packet) > 0)
	{
		CHECK_FOR_INTERRUPTS();
		if (protobuf_try_field(&packet, &field) != NULL)
			return false;
		found |= field.number == PERFETTO_SEQUENCE_ID &&
				 field.wire_type == WIRE_VARINT;
	}
	return found;
}

/* pprof and OTLP begin with field 1 too, but have no field 10 within it. */
static bool
is_perfetto(Str data)
{
	BinaryFile file = {"perfetto", data};
	Span trace = span_of(&file);
	ProtobufField field;

	for (int i = 0; i < PACKETS_TO_JUDGE; i++)
	{
		if (protobuf_try_field(&trace, &field) != NULL ||
			field.number != PERFETTO_PACKET || field.wire_type != WIRE_BYTES ||
			!has_sequence_id(field.content))
			return false;
	}

	/*
	 * That field's tag is the byte of a line break, so plain text could pass
	 * the tests above.
	 */
	return str_valid_length(data) < data.len;
}

const Foreign *
find_foreign_file(Str data)
{
	for (size_t i = 0; i < lengthof(files); i++)
	{
		if (str_starts_with(data, files[i].sign) && has_marker(&files[i], data))
			return &files[i];
	}
	if (data.len > TAR_MAGIC_OFFSET &&
		data.data[TAR_MAGIC_OFFSET - 1] == '\0' &&
		str_starts_with(
			(Str){data.data + TAR_MAGIC_OFFSET, data.len - TAR_MAGIC_OFFSET},
			STR("ustar")))
		return &tar;
	return is_perfetto(data) ? &perfetto : NULL;
}

const Foreign *
find_foreign_json(Str key, Str value)
{
	for (size_t i = 0; i < lengthof(documents); i++)
	{
		if (str_equal(key, documents[i].sign) &&
			has_marker(&documents[i], value))
			return &documents[i];
	}
	return NULL;
}

void
refuse_foreign(const Foreign *foreign)
{
	ereport(
		ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		errmsg("cannot read the input as a profile: it is %s", foreign->what),
		errhint("%s", foreign->remedy));
}

/*
 * Concatenated pprof files parse as one protobuf message, whose indexes then
 * lead to the wrong strings.  They are recognized by repeats of what each file
 * has once: an empty string, its first sample type, and usually a time.
 */
void
refuse_joined_pprof(Str data)
{
	static const Foreign joined = {
		.what = "several pprof files joined into one",
		.remedy = "Read each by itself and use profile_merge(), or merge them "
				  "with \"go tool pprof -proto\"."};
	BinaryFile file = {"pprof", data};
	Span message = span_of(&file);
	Str first_type = NO_STR;
	bool repeats_type = false;
	uint32 empty_strings = 0;
	uint32 times = 0;
	ProtobufField field;

	while (span_left(message) > 0 &&
		   protobuf_try_field(&message, &field) == NULL)
	{
		Str content = span_as_str(field.content);

		CHECK_FOR_INTERRUPTS();
		empty_strings += field.number == PPROF_STRING && content.len == 0;
		times += field.number == PPROF_TIME_NANOS;
		if (field.number == PPROF_SAMPLE_TYPE && first_type.data == NULL)
			first_type = content;
		else if (field.number == PPROF_SAMPLE_TYPE)
			repeats_type |= str_equal(content, first_type);
	}
	if (empty_strings > 1 && (times > 1 || repeats_type))
		refuse_foreign(&joined);
}
