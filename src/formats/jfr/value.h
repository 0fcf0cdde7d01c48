/*
 * jfr/value.h
 *		Reads a value by the types and constants that its chunk declares.
 *
 * Nothing is decoded until it is asked for, by name:
 *
 *		JfrValue thread = jfr_member(chunk, event, STR("sampledThread"));
 *		Str name = jfr_text_member(chunk, thread, STR("osName"));
 *
 * A value may be absent, as Java's null is, and then so are its members.
 */
#ifndef PROFILE_JFR_VALUE_H
#define PROFILE_JFR_VALUE_H

#include "base/intern.h"
#include "base/span.h"

typedef enum JfrKind
{
	JFR_RECORD,
	JFR_STRING,
	JFR_BYTE,
	JFR_INT, /* a varint of which 32 bits count */
	JFR_LONG,
	JFR_FLOAT,
	JFR_DOUBLE
} JfrKind;

typedef struct JfrType
{
	Str name;
	JfrKind kind;
	VECTOR(struct JfrField) fields;
	IdMap constants; /* by key, their offsets in the file */
} JfrType;

typedef struct JfrField
{
	Str name;
	int64 type_id;
	const JfrType *type;
	bool is_pooled;
	bool is_array;
} JfrField;

typedef struct JfrValue
{
	const JfrType *type; /* NULL if the value is absent */
	Span in;			 /* from where it begins */
} JfrValue;

/* What is counted over all chunks of a file. */
typedef struct JfrTally
{
	/*
	 * Values stepped over and bytes of text decoded.  Many small keys can name
	 * one large constant, so this has a limit.
	 */
	uint64 work;
	uint64 work_limit;

	/* Keys that no pool has.  The JDK writes some, and reads them as null. */
	int64 missing_constants;

	int64 repaired_strings;
} JfrTally;

typedef struct JfrChunk
{
	Span whole;
	Span events;
	int64 start_nanos;
	int64 duration_nanos;
	int64 start_ticks;
	int64 ticks_per_second;
	bool in_progress; /* the JDK had flushed it, but not closed it */

	VECTOR(JfrType) types;
	IdMap type_numbers; /* by id */
	StringInfoData text;
	JfrTally *tally;
} JfrChunk;

extern JfrValue jfr_member(JfrChunk *chunk, JfrValue record, Str name);

/* An absent value gives 0. */
extern int64 jfr_integer(JfrValue value);

/*
 * A string, or a record that wraps one, in UTF-8 and valid until the next call.
 * An absent value gives an empty string.
 */
extern Str jfr_text(JfrChunk *chunk, JfrValue value);

static inline int64
jfr_integer_member(JfrChunk *chunk, JfrValue record, Str name)
{
	return jfr_integer(jfr_member(chunk, record, name));
}

static inline Str
jfr_text_member(JfrChunk *chunk, JfrValue record, Str name)
{
	return jfr_text(chunk, jfr_member(chunk, record, name));
}

typedef struct JfrArray
{
	const JfrField *field;
	Span in;
	uint32 left;
} JfrArray;

/* A member that is an array.  An absent one is empty. */
extern JfrArray jfr_array(JfrChunk *chunk, JfrValue record, Str name);
extern bool jfr_next_element(JfrChunk *chunk, JfrArray *array,
							 JfrValue *element);

/* The rest is for chunk.c. */

extern uint64 jfr_read_varint(Span *in);

/* A count of things that take a byte or more each, so it cannot be absurd. */
extern uint32 jfr_read_count(Span *in);

/* Moves past a value that is written in place. */
extern void jfr_skip(JfrChunk *chunk, const JfrType *type, Span *in);

#endif
