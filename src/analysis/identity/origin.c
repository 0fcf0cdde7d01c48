/*
 * origin.c
 *		Whether a frame is the application's own, or a library's or runtime's.
 */
#include "analysis/identity/origin.h"

#include "base/slices.h"

/* Each list is of words that end with a space. */

/*
 * Where package managers and systems install code.  These are matched as
 * substrings of a file or module.
 */
static const char library_places[] =
	"site-packages dist-packages node_modules /vendor/ /gems/ /pkg/mod/ "
	"cargo/registry/ cargo/git/ /rustc/ /rust/deps/ /rustlib/ /lib/python "
	"/lib/ruby/ /usr/lib/ /usr/include/ /usr/local/include/ /lib64/ "
	"-linux-gnu/ /System/Library/ "
	"\\System32\\ $GOROOT/ ";

/* How a runtime's own files and modules begin, less their directory. */
static const char runtime_modules[] =
	"[kernel [vdso] [vsyscall] [unknown] vmlinux ld-linux ld-musl libc.so "
	"libc- libm.so libpthread libgcc_s libstdc++ libc++ libz.so libssl. "
	"libcrypto. libsystem_ libjvm. libjava. libjli. libjimage. libnio. "
	"libnet. libzip. libasyncProfiler. libpython libruby libnode. ntdll. ";

/* How the sources that are built into a runtime begin. */
static const char runtime_files[] =
	"node: <frozen <internal: chrome:// chrome-extension:// ";

/*
 * Prefixes of names in standard libraries, and in the commonest other libraries
 * of the JVM.
 */
static const char library_names[] =
	"java. javax. jakarta. jdk. sun. com.sun. kotlin. kotlinx. scala. "
	"clojure. groovy. android. androidx. com.android. org.springframework. "
	"org.apache. org.eclipse. org.hibernate. org.slf4j. ch.qos.logback. "
	"io.netty. io.grpc. com.fasterxml. com.google.common. "
	"com.google.protobuf. System. Microsoft. std:: core:: alloc:: "
	"hashbrown:: __gnu_cxx:: v8:: node:: RegExp: ";

/*
 * More prefixes, used only for frames without a file: the names that C
 * reserves, and the parts of Go's "io" and "net" that no Java package is named
 * after.
 */
static const char bare_library_names[] =
	"__ _int_ _IO_ _dl_ [unknown] (garbage (program) (idle) I2C/C2I io.( "
	"io.Copy io.copy io.Read net.( net/http net/url. net/textproto. "
	"g1_pre_barrier g1_post_barrier break_deopt break_stack_range "
	"resolve_static_call resolve_virtual_call "
	"resolve_opt_virtual_call _new_ _rethrow_ _complete_monitor_ ";

/*
 * Whole names of such frames: what HotSpot generates and async-profiler cannot
 * walk, and Node's native bindings, many of which are named as in libc.
 */
static const char bare_library_functions[] =
	"Interpreter InlineCacheBuffer DeoptimizationBlob ExceptionBlob "
	"SafepointBlob UncommonTrapBlob unknown unknown_Java not_walkable_Java "
	"not_walkable_not_Java no_Java_frame GC_active "
	"access close compileFunction compileFunctionForCJSLoader consoleCall "
	"existsSync fstat fsync internalModuleReadJSON internalModuleStat lstat "
	"mkdir open openFileHandle read readFileUtf8 readdir readlink realpath "
	"rmdir runMicrotasks stat unlink utf8Slice utf8Write writeBuffer "
	"writeFileUtf8 writeLatin1String writeString writeUtf8String writev ";

/*
 * Suffixes of such names: the linker's stubs, the kernel, and the JVM's stubs.
 */
static const char bare_library_endings[] = "@plt _[k] _stub _arraycopy ";

/* The first elements of the import paths of Go's standard library. */
static const char go_packages[] =
	"archive bufio bytes cmp compress container context crypto database "
	"debug embed encoding errors expvar flag fmt go hash html image index "
	"internal io iter log maps math mime net os path plugin reflect regexp "
	"runtime slices sort strconv strings sync syscall testing text time "
	"unicode unique vendor weak ";

/* The modules of Python's standard library in which programs spend time. */
static const char python_modules[] =
	"_collections_abc _strptime _weakrefset abc argparse ast asyncio base64 "
	"bisect calendar codecs collections concurrent configparser contextlib "
	"copy copyreg csv ctypes dataclasses datetime decimal difflib email "
	"encodings enum fnmatch fractions functools genericpath gettext glob "
	"gzip hashlib heapq hmac html http importlib inspect ipaddress json "
	"linecache locale logging mimetypes multiprocessing os pathlib pickle "
	"posixpath pprint queue random re runpy selectors shutil socket "
	"socketserver sqlite3 sre_compile sre_parse ssl statistics string "
	"subprocess tarfile tempfile textwrap threading tokenize traceback "
	"typing urllib uuid warnings weakref wsgiref xml zipfile zoneinfo ";

/* A slash matches a dot, since the JVM writes its packages both ways. */
static bool
begins_with(Str text, Str prefix)
{
	if (text.len < prefix.len)
		return false;
	for (size_t i = 0; i < prefix.len; i++)
		if (text.data[i] != prefix.data[i] &&
			!(text.data[i] == '/' && prefix.data[i] == '.'))
			return false;
	return true;
}

static bool
is_library_path(Str path)
{
	return any_word(path, slice_contains, library_places) ||
		   any_word(path, str_starts_with, runtime_files);
}

static bool
is_library_module(Str module)
{
	/*
	 * An executable is not a library, even /usr/lib/postgresql/15/bin/postgres.
	 */
	return (is_library_path(module) && !slice_contains(module, STR("/bin/"))) ||
		   any_word(slice_after_last(module, "/\\"), str_starts_with,
					runtime_modules);
}

/* The crate that a Rust type or trait begins with, as "core::", if any. */
static Str
rust_crate(Str type)
{
	Str before = slice_before(type, ":<>");
	Str crate = slice_after_last(before, " &*[(");

	if (!str_starts_with(slice_from(type, before.len), STR("::")))
		return NO_STR;
	return (Str){crate.data, crate.len + 2};
}

/* The trait in "<Type as Trait>::method", or NO_STR. */
static Str
rust_trait(Str name)
{
	int depth = 1;

	for (size_t i = 1; i < name.len && depth > 0; i++)
	{
		if (depth == 1 && str_starts_with(slice_from(name, i), STR(" as ")))
			return slice_from(name, i + strlen(" as "));
		depth += name.data[i] == '<';

		/* Not the arrow in "fn(u32) -> u64", which perf may write as ".>". */
		depth -= name.data[i] == '>' && !strchr("-.", name.data[i - 1]);
	}
	return NO_STR;
}

/*
 * A Rust method is written in the crate of its type or in that of its trait,
 * so "<[u8] as shop::Digest>::digest" is the application's.
 */
static bool
is_rust_library_method(Str name)
{
	Str crates[] = {rust_crate(slice_from(name, 1)), NO_STR};
	Str trait = rust_trait(name);

	if (trait.len > 0)
		crates[1] = rust_crate(trait);
	for (int i = 0; i < lengthof(crates); i++)
		if (crates[i].len > 0 && !any_word(crates[i], str_equal, library_names))
			return false;
	return true;
}

static bool
is_go_library(Str name, Str file)
{
	Str package = slice_before(name, "./");

	/* With -trimpath, only a dependency's files have a version. */
	if (slice_contains(file, STR("@v")))
		return true;

	/* Assembly, such as memeqbody, has no package in its name. */
	if (package.len == name.len)
		return slice_contains(file, STR("runtime/")) ||
			   slice_contains(file, STR("internal/"));

	/* Not so go.uber.org/zap, whose first element goes on after the dot. */
	if (str_starts_with(slice_from(name, package.len), STR(".")) &&
		slice_contains(slice_before(name, "(["), STR("/")))
		return false;
	return any_word(package, str_equal, go_packages);
}

/* By its module, or by its file as it is imported: "json/encoder.py". */
static bool
is_python_library(Str file, Str module)
{
	return any_word(slice_before(module.len > 0 ? module : file, "./"),
					str_equal, python_modules);
}

static bool
is_bare_library_name(Str name)
{
	Str package = slice_before(name, "./");

	return any_word(name, str_starts_with, bare_library_names) ||
		   any_word(name, str_equal, bare_library_functions) ||
		   any_word(name, str_ends_with, bare_library_endings) ||
		   str_ends_with(name, STR(" stub")) ||
		   slice_contains(name, STR("@GLIBC_")) ||
		   (!str_equal(package, STR("io")) && !str_equal(package, STR("net")) &&
			is_go_library(name, NO_STR));
}

Str
file_in_name(Str name)
{
	Str place = slice_after_last(name, "(");
	Str line;

	if (!str_ends_with(name, STR(")")) ||
		!str_ends_with(slice_less(name, place.len), STR(" (")) ||
		!slice_contains(place, STR(".")))
		return NO_STR;
	place = slice_less(place, 1);
	line = slice_after_last(place, ":");
	if (line.len < place.len && slice_while(line, DIGITS).len == line.len)
		return slice_less(place, line.len + 1);
	return str_ends_with(place, STR(".py")) ? place : NO_STR;
}

static bool
looks_like_library(const Profile *p, const Frame *frame)
{
	Str name = string_at(p, frame->name);
	Str file = frame->file != NO_STRING ? string_at(p, frame->file)
										: file_in_name(name);

	if (is_library_path(file) ||
		is_library_path(string_at(p, frame->abs_path)) ||
		is_library_module(string_at(p, frame->module)))
		return true;
	if (str_ends_with(file, STR(".py")))
		return is_python_library(file, string_at(p, frame->module));
	if (str_ends_with(file, STR(".go")) || str_ends_with(file, STR(".s")))
		return is_go_library(name, file);
	if (str_starts_with(name, STR("<")) && slice_contains(name, STR(">::")))
		return is_rust_library_method(name);
	return any_word(name, begins_with, library_names) ||
		   (file.len == 0 && is_bare_library_name(name));
}

InApp
guess_in_app(const Profile *p, const Frame *frame)
{
	if (frame->in_app != IN_APP_UNKNOWN)
		return frame->in_app;
	return looks_like_library(p, frame) ? IN_APP_NO : IN_APP_YES;
}

/* Sentry's Python SDK marks the interpreter's frozen modules as in_app. */
static bool
is_marked_application(const Profile *p, const Frame *frame)
{
	return frame->in_app == IN_APP_YES &&
		   !str_starts_with(string_at(p, frame->file), STR("<frozen "));
}

bool
profile_marks_application(const Profile *p, const uint32 *group_of)
{
	for (uint32 i = 0; i < p->frames.keys.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (group_of[i] != NOT_FOUND &&
			is_marked_application(p, frame_at(p, i)))
			return true;
	}
	return false;
}

bool
frame_is_library(const Profile *p, const Frame *frame, bool app_is_marked)
{
	if (frame->in_app != IN_APP_UNKNOWN || app_is_marked)
		return !is_marked_application(p, frame);
	return looks_like_library(p, frame);
}
