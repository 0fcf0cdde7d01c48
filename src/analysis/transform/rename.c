/*
 * rename.c
 *		The rules that rewrite a field of frames: a name, or in_app.
 *
 * A frame's attributes hold the keys of the source that its fields did not
 * take, such as "function": "", or a "package" beside a "module".  The text
 * form writes attributes next to the fields.  So when a field changes, any
 * attribute that would now clash with it, or be read in its place, is removed.
 */
#include "analysis/transform/transform.h"

#include "analysis/identity/origin.h"

/* A frame that gets a name of its own no longer has a stand-in for one. */
static void
set_name(Profile *p, Frame *frame, StringId name, JsonObject *scratch)
{
	if (frame->stand_ins & (NAME_IS_ADDRESS | NAME_IS_ABSENT))
	{
		json_object_add_others(scratch, string_at(p, frame->attributes),
							   STR("function"));
		if (frame->stand_ins & NAME_IS_ADDRESS)
			json_object_add_string(scratch, STR("instruction_addr"),
								   string_at(p, frame->name));
		frame->attributes = profile_object(p, scratch);
		frame->stand_ins &= ~(NAME_IS_ADDRESS | NAME_IS_ABSENT);
	}
	frame->name = name;
}

static void
set_file(Profile *p, Frame *frame, StringId file, JsonObject *scratch)
{
	frame->file = file;
	if (file != NO_STRING)
		return;
	frame->abs_path = NO_STRING;
	frame->stand_ins &= ~FILE_IS_ABS_PATH;
	profile_drop_attribute(p, frame, STR("file"), scratch);
}

static void
set_module(Profile *p, Frame *frame, StringId module, JsonObject *scratch)
{
	frame->module = module;
	if (module != NO_STRING)
		return;
	frame->stand_ins &= ~MODULE_IS_PACKAGE;
	profile_drop_attribute(p, frame, STR("package"), scratch);
}

typedef struct RenameRule
{
	FrameField field;
	Renamer rename;
	void *arg;
	Memo new_ids; /* by string: one more than what it becomes */
	JsonObject scratch;
} RenameRule;

static StringId
renamed(RenameRule *rule, Profile *p, StringId id)
{
	if (id == NO_STRING)
		return NO_STRING;
	if (memo_get(&rule->new_ids, id) == NOT_KNOWN)
	{
		Str text = rule->rename(string_at(p, id), rule->arg);

		if (text.len == 0 && rule->field == FIELD_NAME)
			text = ANONYMOUS;
		memo_set(&rule->new_ids, id, profile_name(p, text) + 1);
	}
	return memo_get(&rule->new_ids, id) - 1;
}

static uint32
rename_frame(Profile *p, Frame *frame, void *state)
{
	RenameRule *rule = state;
	const StringId fields[] = {[FIELD_NAME] = frame->name,
							   [FIELD_FILE] = frame->file,
							   [FIELD_MODULE] = frame->module};
	StringId id = renamed(rule, p, fields[rule->field]);

	if (id == fields[rule->field])
		return 0;
	if (rule->field == FIELD_NAME)
		set_name(p, frame, id, &rule->scratch);
	else if (rule->field == FIELD_FILE)
		set_file(p, frame, id, &rule->scratch);
	else
		set_module(p, frame, id, &rule->scratch);
	return 0;
}

StackRule
rename_rule(FrameField field, Renamer rename, void *arg)
{
	RenameRule *rule = new_array(RenameRule, 1);

	*rule = (RenameRule){field, rename, arg};
	return (StackRule){rename_frame, rule};
}

typedef struct SingleOutRule
{
	int32 line;
	Str name;
	JsonObject scratch;
} SingleOutRule;

static uint32
single_out_frame(Profile *p, Frame *frame, void *state)
{
	SingleOutRule *rule = state;

	if (frame->line == rule->line &&
		str_equal(string_at(p, frame->name), ANONYMOUS))
		set_name(p, frame, profile_name(p, rule->name), &rule->scratch);
	return 0;
}

StackRule
single_out_rule(int32 line, Str name)
{
	SingleOutRule *rule = new_array(SingleOutRule, 1);

	*rule = (SingleOutRule){line, copy_str(name.len > 0 ? name : ANONYMOUS)};
	return (StackRule){single_out_frame, rule};
}

typedef struct MarkRule
{
	Matcher matcher;
	JsonObject scratch;
} MarkRule;

static bool
field_matches(MarkRule *rule, const Profile *p, StringId field)
{
	return field != NO_STRING && matcher_matches(&rule->matcher, p, field);
}

static uint32
mark_frame(Profile *p, Frame *frame, void *state)
{
	MarkRule *rule = state;

	if (rule->matcher.test.matches == NULL)
		frame->in_app = guess_in_app(p, frame);
	else if (field_matches(rule, p, frame->name) ||
			 field_matches(rule, p, frame->file) ||
			 field_matches(rule, p, frame->module))
		frame->in_app = IN_APP_YES;
	else
		frame->in_app = IN_APP_NO;
	profile_drop_attribute(p, frame, STR("in_app"), &rule->scratch);
	return 0;
}

StackRule
mark_app_rule(StringTest test)
{
	MarkRule *rule = new_array(MarkRule, 1);

	rule->matcher.test = test;
	return (StackRule){mark_frame, rule};
}
