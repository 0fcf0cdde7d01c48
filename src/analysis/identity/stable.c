/*
 * stable.c
 *		A function's name, file and module, less what changes between builds.
 */
#include "analysis/identity/stable.h"

#include "analysis/identity/origin.h"
#include "base/java_class.h"
#include "base/slices.h"
#include "model/unnamed.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

#define RUST_HASH_DIGITS 16
#define SHORTEST_HASH 7		/* as git abbreviates a commit */
#define SHORTEST_DIGEST 20	/* of any letters and digits, as in Nix's store */
#define BUNDLE_HASH_CHARS 8 /* as Vite, Rollup and esbuild write it */

/* What LLVM and GCC put before a number, to name their copies of a function. */
static const char copy_suffixes[] =
	".llvm. .__uniq. .specialized. .isra. .constprop. .part. .cold. "
	".lto_priv. ";

/*
 * Below these directories, a library's path is the same in every installation.
 */
static const char library_roots[] =
	"site-packages dist-packages node_modules gems rustc ";

static bool
is_made_of(Str text, const char *characters)
{
	return text.len > 0 && slice_while(text, characters).len == text.len;
}

static bool
has_any_of(Str text, const char *characters)
{
	return slice_before(text, characters).len < text.len;
}

/* Names */

static Str
without_last_suffix(Str name)
{
	Str number = slice_after_last(name, ".");
	Str rest = slice_less(name, number.len);
	Str bracket = slice_after_last(name, "[(");
	Str hash = slice_after_last(name, "h");

	/* "parse.isra.0" */
	if (is_made_of(number, DIGITS) &&
		any_word(rest, str_ends_with, copy_suffixes))
		return slice_less(rest,
						  slice_after_last(slice_less(rest, 1), ".").len + 2);

	/* The same, demangled: "parse [clone .cold]" or "parse (.llvm.123)". */
	if (name.len > bracket.len + 2 &&
		name.data[name.len - bracket.len - 2] == ' ' &&
		(str_starts_with(bracket, STR("clone .")) ||
		 any_word(bracket, str_starts_with, copy_suffixes)))
		return slice_less(name, bracket.len + 2);

	/* "shop::parse::h5e0c6d1f8a3b9c27" */
	if (hash.len == RUST_HASH_DIGITS && is_made_of(hash, HEX_DIGITS) &&
		str_ends_with(slice_less(name, hash.len), STR("::h")))
		return slice_less(name, hash.len + strlen("::h"));
	return name;
}

/* Compilers stack a few, as in "parse.constprop.0.isra.0". */
static Str
without_suffixes(Str name)
{
	for (int i = 0; i < 8; i++)
	{
		Str shorter = without_last_suffix(name);

		if (shorter.len == name.len || shorter.len == 0)
			break;
		name = shorter;
	}
	return name;
}

/* Rust's newer mangling gives each crate a hash: "shop[5e0c6d1f8a3b9c27]::". */
static void
append_without_crate_hashes(StringInfo out, Str name)
{
	while (name.len > 0)
	{
		Str text = slice_before(name, "[");
		Str hash;

		append_str(out, text);
		if (text.len == name.len)
			return;
		name = slice_from(name, text.len + 1);
		hash = slice_while(name, HEX_DIGITS);
		if (hash.len > RUST_HASH_DIGITS / 2 &&
			str_starts_with(slice_from(name, hash.len), STR("]::")))
			name = slice_from(name, hash.len + 1);
		else
			appendStringInfoChar(out, '[');
	}
}

/* Writes the name of a method of a class that the JVM made, if it is one. */
static bool
set_generated_method(StringInfo out, Str name)
{
	Str method = slice_after_last(name, ".");
	Str class;

	if (method.len == name.len ||
		!any_word(name, slice_contains, "$ Generated "))
		return false;
	class = slice_less(name, method.len + 1);
	set_java_class_name(out, class);
	if (out->len == class.len)
		return false;
	appendStringInfoChar(out, '.');
	append_str(out, method);
	return true;
}

/*
 * Pyroscope's agent for Node.js names a frame "./app.js:tick:4", or
 * "./app.js:(anonymous:L#4:C#21):4".  This cuts off the line and column.
 */
static Str
without_node_position(Str name)
{
	Str line = slice_after_last(name, ":");
	Str anonymous = STR(":(anonymous:L#");
	const char *found;

	if (name.data == NULL || !is_made_of(line, DIGITS) ||
		!(str_starts_with(name, STR("node:")) ||
		  any_word(name, slice_contains, ".js: .mjs: .cjs: .jsx: .ts: .tsx: ")))
		return name;
	found = memmem(name.data, name.len, anonymous.data, anonymous.len);
	if (found)
		return (Str){name.data, found - name.data + strlen(":(anonymous")};
	return slice_less(name, line.len + 1);
}

static StringId
stable_name(Profile *p, Str name, StringInfo buffer)
{
	name = without_suffixes(without_node_position(name));
	if (!set_generated_method(buffer, name))
	{
		resetStringInfo(buffer);
		append_without_crate_hashes(buffer, name);
		if (str_ends_with(name, STR(":(anonymous")))
			appendStringInfoChar(buffer, ')');
	}
	return profile_name(p, str_of_buffer(buffer));
}

/* Files */

/* A commit, a digest, a date or a build's long number. */
static bool
is_hash(Str word)
{
	size_t digits = 0;

	for (size_t i = 0; i < word.len; i++)
		digits += strchr(DIGITS, word.data[i]) != NULL;
	if (is_made_of(word, HEX_DIGITS))
		return word.len >= SHORTEST_HASH && digits > 0;
	return word.len >= SHORTEST_DIGEST && digits >= 3 &&
		   is_made_of(word, DIGITS LOWER UPPER);
}

/* The length of the version that the text begins with: "1.2", "v3.6.0". */
static size_t
version_length(Str text)
{
	size_t v = str_starts_with(text, STR("v"));
	Str version = slice_from(text, v);

	if (slice_while(version, DIGITS).len == 0)
		return 0;
	version = slice_while(version, DIGITS ".");
	if (str_ends_with(version, STR(".")))
		version.len--;
	return has_any_of(version, ".") ? v + version.len : 0;
}

/*
 * Replaces the first version or hash in a directory's name, and all that
 * follows it, by "*": "serde-*", "python*".
 */
static void
append_directory(StringInfo out, Str name)
{
	size_t at = 0;

	while (at < name.len)
	{
		Str rest = slice_from(name, at);
		Str word = slice_while(rest, DIGITS LOWER UPPER);
		size_t letters = slice_while(word, LOWER).len;

		if (is_hash(word) || version_length(rest) > 0)
			break;
		if (letters > 0 && version_length(slice_from(rest, letters)) > 0)
		{
			at += letters;
			break;
		}
		at += Max(word.len, 1);
	}

	/* Two versions of an API, such as "v1.0" and "v2.0", live side by side. */
	if (name.len == strlen("v1.0") && name.data[0] == 'v')
		at = name.len;
	append_str(out, (Str){name.data, at});
	appendStringInfoString(out, at < name.len ? "*/" : "/");
}

/*
 * Tells "BxK3d9aZ" from "UserInfo" and "sha256": in words, a capital has two
 * small letters after it, and a number comes last.
 */
static bool
is_random(Str text)
{
	for (size_t i = 0; i < text.len; i++)
	{
		Str rest = slice_from(text, i + 1);

		if (strchr(UPPER, text.data[i]) && slice_while(rest, LOWER).len < 2)
			return true;
		if (strchr(DIGITS, text.data[i]) && has_any_of(rest, LOWER UPPER))
			return true;
	}
	return false;
}

/* The length of the content hash or version that the text begins with. */
static size_t
bundle_hash_length(Str text)
{
	Str word = slice_before(text, ".-_");
	Str part = slice_before(text, ".");

	if (is_hash(word) ||
		(word.len >= BUNDLE_HASH_CHARS && is_made_of(word, HEX_DIGITS)))
		return word.len;
	if (part.len == BUNDLE_HASH_CHARS &&
		is_made_of(part, DIGITS LOWER UPPER "-_") && is_random(part))
		return part.len;
	return version_length(text);
}

/* "main.3f2a9c1b.js" is "main.*.js", and "index-BxK3d9aZ.js" "index-*.js". */
static void
append_bundle(StringInfo out, Str name)
{
	for (bool first = true; name.len > 0; first = false)
	{
		/*
		 * Only a prefix is examined, since a long name would otherwise take
		 * quadratic time.
		 */
		size_t hash = bundle_hash_length((Str){name.data, Min(name.len, 128)});
		size_t word = slice_before(name, ".-").len;

		if (first ? is_hash((Str){name.data, word}) : hash > 0)
		{
			appendStringInfoChar(out, '*');
			name = slice_from(name, first ? word : hash);
			word = 0;
		}
		word = Min(word + 1, name.len);
		append_str(out, (Str){name.data, word});
		name = slice_from(name, word);
	}
}

/* Removes the scheme and host from a URL, and the drive from a Windows path. */
static Str
without_host(Str file)
{
	if (str_starts_with(file, STR("file://")))
		file = slice_from(file, strlen("file://"));
	else if (any_word(file, str_starts_with, "http:// https:// "))
	{
		Str url = slice_from(file, slice_before(file, "/").len + strlen("//"));
		Str path = slice_before(url, "?#");
		size_t host = slice_before(path, "/").len;

		return host + 1 < path.len ? slice_from(path, host + 1) : path;
	}
	if (file.len > 2 && file.data[1] == ':' && strchr("/\\", file.data[2]))
		return slice_from(file, 2);
	return file;
}

/* Whether a library's path goes on from this directory, given its parent. */
static bool
is_library_root(Str parent, Str directory)
{
	return any_word(directory, str_equal, library_roots) ||
		   (any_word(parent, str_equal, "lib lib64 ") &&
			str_starts_with(directory, STR("python")));
}

static void
append_subdirectory(StringInfo out, Str parent, Str name)
{
	if (str_equal(parent, STR("releases")) && is_made_of(name, DIGITS))
		appendStringInfoString(out, "*/");
	else
		append_directory(out, name);
}

StringId
file_in_any_deployment(Profile *p, StringId file)
{
	Str path = string_at(p, file);
	Str parent = NO_STR;
	Str part;
	StringInfoData out;

	if (!str_starts_with(path, STR("/")))
		return file;
	initStringInfo(&out);

	/* Below these, a version is a library's or an interpreter's. */
	while ((part = slice_before(path, "/")).len < path.len &&
		   !any_word(part, str_equal, "lib lib64 pkg registry ") &&
		   !is_library_root(parent, part))
	{
		append_subdirectory(&out, parent, part);
		parent = part;
		path = slice_from(path, part.len + 1);
	}
	append_str(&out, path);
	file = profile_name(p, str_of_buffer(&out));
	pfree(out.data);
	return file;
}

static void
append_path(StringInfo out, Str path)
{
	Str parent = NO_STR;
	Str part;

	while ((part = slice_before(path, "/\\")).len < path.len)
	{
		if (is_library_root(parent, part))
			resetStringInfo(out);
		append_subdirectory(out, parent, part);
		parent = part;
		path = slice_from(path, part.len + 1);
	}

	/* A launcher, such as /opt/venv/bin/gunicorn, is seldom in the build. */
	if (str_equal(parent, STR("bin")) && !has_any_of(path, "."))
	{
		resetStringInfo(out);
		append_directory(out, parent);
	}
	if (any_word(path, str_ends_with, ".js .mjs .cjs .wasm "))
		append_bundle(out, path);
	else
		append_str(out, path);
}

/*
 * A name in Go or Rust includes its package, which makes the file's directories
 * redundant.
 */
static bool
name_has_package(Str name, Str file)
{
	if (str_ends_with(file, STR(".rs")))
		return str_starts_with(name, STR("<")) ||
			   slice_contains(slice_before(name, "<"), STR("::"));
	return str_ends_with(file, STR(".s")) ||
		   (str_ends_with(file, STR(".go")) && has_any_of(name, "."));
}

static StringId
stable_file(Profile *p, Str name, Str file, StringInfo buffer)
{
	if (name_has_package(name, file))
		return profile_name(p, slice_after_last(file, "/\\"));
	resetStringInfo(buffer);
	append_path(buffer, without_host(file));
	return profile_name(p, str_of_buffer(buffer));
}

/* Modules */

/* Such as "com.acme.Cart", and not "shop-1.2" or "shop.exe". */
static bool
is_namespace(Str module)
{
	return has_any_of(module, ".") && !has_any_of(module, "/\\-") &&
		   !str_ends_with(module, STR(".exe")) &&
		   !is_made_of(slice_after_last(module, "."), DIGITS);
}

/* A shared library keeps its bare name.  The program's own binary has none. */
static StringId
stable_module(Profile *p, Str module)
{
	Str name = slice_after_last(module, "/\\");

	if (any_word(name, str_ends_with, ".so .dylib .dll ") ||
		slice_contains(name, STR(".so.")))
	{
		Str stem = slice_before(name, ".");
		Str last = slice_after_last(stem, "-");

		/* "libc-2.31.so", "libstd-5e0c6d1f8a3b9c27.so" */
		if (last.len < stem.len && is_made_of(last, HEX_DIGITS))
			stem = slice_less(stem, last.len + 1);
		return profile_name(p, stem);
	}
	return is_namespace(module) ? profile_name(p, module) : NO_STRING;
}

Frame
stable_key(Profile *p, Frame key)
{
	Str name = string_at(p, key.name);
	Str file = string_at(p, key.file);
	StringInfoData buffer;
	BuildAddress place;

	/*
	 * An address means nothing in another build.  So all of a binary's code
	 * that lacks names is one function, which is called as perf calls it.
	 */
	if (parse_unnamed(name, file, &place))
	{
		name = STR("[unknown]");
		file = NO_STR;
		key.file = NO_STRING;
	}

	/* The line in such a name moves with each edit above it. */
	if (file.len == 0 && (file = file_in_name(name)).len > 0)
		name.len = file.data - name.data - strlen(" (");

	initStringInfo(&buffer);
	key.name = stable_name(p, name, &buffer);
	if (file.len > 0)
		key.file = stable_file(p, name, file, &buffer);
	key.module =
		file.len > 0 ? NO_STRING : stable_module(p, string_at(p, key.module));
	pfree(buffer.data);
	return key;
}

void
count_frame_text(int64 *bytes, const Profile *p, const Frame *frame)
{
	*bytes +=
		(int64) (string_at(p, frame->name).len + string_at(p, frame->file).len +
				 string_at(p, frame->module).len);
	check_limit(*bytes, MAX_INPUT_BYTES, "text of a profile's frames in bytes");
}
