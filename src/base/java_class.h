/*
 * java_class.h
 *		The names of Java's classes, made the same in every run.
 */
#ifndef PROFILE_JAVA_CLASS_H
#define PROFILE_JAVA_CLASS_H

#include "base/base.h"

/*
 * Replaces the buffer's content with a class's name, with dots as Java spells
 * it, and without what the JVM or a library made up to keep it unique:
 *
 *		a/B$$Lambda$251+0x00007f3ef818b6e8/402405659	a.B$$Lambda
 *		jdk/proxy2/$Proxy17								jdk.proxy.$Proxy
 */
extern void set_java_class_name(StringInfo name, Str written);

/* The package of such a name, which must be null-terminated. */
extern Str java_package_of(const char *class_name);

#endif
