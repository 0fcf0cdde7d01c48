/*
 * java_class.c
 *		The names of Java's classes, made the same in every run.
 *
 * A class that is generated at run time gets a counter, an address or a hash
 * into its name.  With those, two runs would share no stack below a lambda.
 */
#include "base/java_class.h"

/*
 * A name that ends in a stem, a separator and a number is cut after the stem.
 */
static const struct
{
	const char *stem;
	const char *separator;
	const char *digits;
} numbered_classes[] = {
	{"$$Lambda", "$", DIGITS},
	{".$Proxy", "", DIGITS},
	{".GeneratedMethodAccessor", "", DIGITS},
	{".GeneratedConstructorAccessor", "", DIGITS},
	{".GeneratedSerializationConstructorAccessor", "", DIGITS},
	{"CGLIB", "$$", HEX_DIGITS},
};

/* Cuts a separator and a number off the name's end, if it has both. */
static bool
cut_number(Str *name, const char *separator, const char *digits)
{
	Str rest = *name;

	while (rest.len > 0 && strchr(digits, rest.data[rest.len - 1]) != NULL)
		rest.len--;
	if (rest.len == name->len || !str_ends_with(rest, str_of(separator)))
		return false;
	name->len = rest.len - strlen(separator);
	return true;
}

static bool
cut_address(Str *name)
{
	return cut_number(name, "+0x", HEX_DIGITS) ||
		   cut_number(name, ".0x", HEX_DIGITS);
}

/*
 * Depending on the JDK's version, a hidden class's name ends in an address, a
 * hash, or both.  A number without an address counts as a hash only in a nested
 * class, since an obfuscator may call an ordinary class "a.b.1".
 */
static Str
without_hidden_suffix(Str name)
{
	Str rest = name;
	bool has_hash = cut_number(&rest, ".", DIGITS);

	if (cut_address(&rest) || (has_hash && memchr(rest.data, '$', rest.len)))
		return rest;
	return name;
}

static Str
without_counter(Str name)
{
	for (int i = 0; i < lengthof(numbered_classes); i++)
	{
		Str rest = name;

		if (cut_number(&rest, numbered_classes[i].separator,
					   numbered_classes[i].digits) &&
			str_ends_with(rest, str_of(numbered_classes[i].stem)))
			return rest;
	}
	return name;
}

/* Takes the bytes from start to end out of the buffer. */
static void
remove_bytes(StringInfo name, size_t start, size_t end)
{
	memmove(name->data + start, name->data + end, name->len - end + 1);
	name->len -= (int) (end - start);
}

void
set_java_class_name(StringInfo name, Str written)
{
	/* An array of objects is written "[La/B;". */
	size_t end = written.len - str_ends_with(written, STR(";"));
	Str proxies = STR("jdk.proxy");
	Str stable;

	resetStringInfo(name);
	append_str(name, written);
	for (char *c = name->data; (c = strchr(c, '/')) != NULL;)
		*c = '.';
	stable = without_counter(without_hidden_suffix((Str){name->data, end}));
	remove_bytes(name, stable.len, end);

	/* The JDK numbers the packages of proxies too. */
	if (str_starts_with(str_of_buffer(name), proxies))
		remove_bytes(name, proxies.len,
					 proxies.len + strspn(name->data + proxies.len, DIGITS));
}

/* A generated class may have more dots, after the "$" or "+" of its suffix. */
Str
java_package_of(const char *class_name)
{
	size_t len = strcspn(class_name, "$+");

	while (len > 0 && class_name[len] != '.')
		len--;
	return (Str){class_name, len};
}
