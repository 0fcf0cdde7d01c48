/*
 * otlp/attributes.h
 *		OTLP's attributes, as JSON.
 *
 * Bytes become hex, as ids do, and a double that is not finite a string.
 */
#ifndef PROFILE_OTLP_ATTRIBUTES_H
#define PROFILE_OTLP_ATTRIBUTES_H

#include "formats/otlp/dictionary.h"
#include "json/object.h"

typedef struct OtlpAttribute
{
	StringInfoData key;
	StringInfoData value; /* JSON */
	StringInfoData unit;
} OtlpAttribute;

/*
 * Reads an attribute of the dictionary.  Initialize the result with zeros; it
 * can be reused.
 */
extern void otlp_read_attribute(OtlpDictionary *d, uint64 index, Span place,
								OtlpAttribute *attribute);

/* Adds it to an object, unless it is the entry that stands for none. */
extern void otlp_add_attribute(const OtlpAttribute *attribute,
							   JsonObject *object);

/* Adds the dictionary's attributes that a repeated field lists. */
extern void otlp_add_listed(OtlpDictionary *d, ProtobufField *indexes,
							OtlpAttribute *scratch, JsonObject *object);

/* The object of a message's KeyValue fields of this number, or NO_STR. */
extern Str otlp_inline_attributes(OtlpDictionary *d, Span message, int number);

#endif
