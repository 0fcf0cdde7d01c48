/*
 * folded/write.c
 *		Writes folded stacks: a line for each distinct path of names.
 *
 * The format has no quoting, so a name that would break a line is changed: a
 * ";" becomes ":", a line break a space, and a leaf loses its trailing blanks.
 * Stacks are joined after that, so that no two lines have the same path.
 */
#include "formats/writer.h"

#include "formats/export.h"
#include "formats/folded/syntax.h"

/* The stacks by their names as written. */
typedef struct NamePaths
{
	Dict names;
	Tree tree;		/* its frames are names */
	int64 *weights; /* by node */
} NamePaths;

/* A frame's name inside a line, and at the end of one. */
typedef struct WrittenName
{
	uint32 caller;
	uint32 leaf;
} WrittenName;

static WrittenName
spell(NamePaths *paths, Str name, StringInfo buffer)
{
	WrittenName spelling;
	Str leaf;

	CHECK_FOR_INTERRUPTS();
	resetStringInfo(buffer);
	append_str(buffer, name);
	for (char *c = buffer->data; (c = strpbrk(c, ";\n\r")) != NULL; c++)
		*c = *c == ';' ? ':' : ' ';
	leaf = without_trailing_blanks(str_of_buffer(buffer));
	leaf = leaf.len > 0 ? leaf : ANONYMOUS;
	spelling.caller = dict_add(&paths->names, buffer->data, buffer->len);
	spelling.leaf = dict_add(&paths->names, leaf.data, leaf.len);
	return spelling;
}

static void
gather_paths(NamePaths *paths, const Profile *p, const int64 *weights)
{
	uint32 count = p->stacks.nodes.count;
	WrittenName *spellings = new_array(WrittenName, p->frames.keys.count);
	uint32 *as_caller = new_array(uint32, count);
	uint32 *as_leaf = new_array(uint32, count);
	StringInfoData buffer;

	initStringInfo(&buffer);
	for (uint32 f = 0; f < p->frames.keys.count; f++)
		spellings[f] =
			spell(paths, string_at(p, frame_at(p, f)->name), &buffer);

	tree_init(&paths->tree);
	for (uint32 n = 1; n < count; n++)
	{
		const TreeNode *node = &p->stacks.nodes.items[n];
		WrittenName name = spellings[node->frame];
		uint32 parent = as_caller[node->parent];

		CHECK_FOR_INTERRUPTS();
		as_caller[n] = tree_child(&paths->tree, parent, name.caller);
		as_leaf[n] = tree_child(&paths->tree, parent, name.leaf);
	}
	paths->weights = new_array(int64, paths->tree.nodes.count);
	for (uint32 n = 0; n < count; n++)
		paths->weights[as_leaf[n]] += weights[n];
}

static inline Str
name_of(const NamePaths *paths, uint32 node)
{
	return paths->names.keys.items[paths->tree.nodes.items[node].frame];
}

/* Refuses a file that the names alone would make too large. */
static void
check_size(const NamePaths *paths)
{
	const Tree *tree = &paths->tree;
	uint64 *lengths = new_array(uint64, tree->nodes.count);
	uint64 frames = 0;
	uint64 bytes = 0;

	for (uint32 n = 1; n < tree->nodes.count; n++)
	{
		lengths[n] =
			lengths[tree->nodes.items[n].parent] + name_of(paths, n).len + 1;
		if (paths->weights[n] != 0)
		{
			frames += tree->nodes.items[n].depth;
			bytes += lengths[n];
		}
	}
	check_export_frames(frames);
	check_export_bytes(bytes);
	pfree(lengths);
}

static bool
ends_in_count(Str name)
{
	return is_count(cut_last_word(&name));
}

/*
 * Whether a file that began with this line would be mistaken for JSON or a
 * bytea literal, or lose a byte-order mark.
 */
static bool
is_false_start(Str line)
{
	return str_starts_with(line, STR("{\"")) ||
		   str_starts_with(line, STR("[{")) ||
		   str_starts_with(line, STR("\\x")) ||
		   str_starts_with(line, STR("\xEF\xBB\xBF"));
}

static void
append_line(StringInfo out, const NamePaths *paths, uint32 node, uint32 *path)
{
	uint32 depth = tree_path(&paths->tree, node, path);

	for (uint32 i = 0; i < depth; i++)
	{
		Str name = paths->names.keys.items[path[i]];

		if (i > 0)
			appendStringInfoCharMacro(out, ';');
		else if (needs_comment_guard(name))
			appendStringInfoChar(out, ' ');
		append_str(out, name);
	}
	appendStringInfo(out, " %lld", (long long) paths->weights[node]);
	check_export_bytes(out->len);
}

static int
compare_lines(uint32 a, uint32 b, const void *lines)
{
	return str_compare(((const Str *) lines)[a], ((const Str *) lines)[b]);
}

void
write_folded(StringInfo out, const Profile *p, uint32 metric)
{
	NamePaths paths = {0};
	uint32 *path = new_array(uint32, MAX_STACK_DEPTH);
	VECTOR(Str) lines = {0};
	StringInfoData text;
	bool like_two_counts = true;
	uint32 *order;

	gather_paths(&paths, p, p->metrics.items[metric].stack_weights);
	check_size(&paths);

	initStringInfo(&text);
	for (uint32 n = 0; n < paths.tree.nodes.count; n++)
	{
		size_t start = text.len;

		CHECK_FOR_INTERRUPTS();
		if (paths.weights[n] == 0)
			continue;
		append_line(&text, &paths, n, path);
		appendStringInfoChar(&text, '\n');
		VECTOR_PUSH(lines) = (Str){NULL, text.len - start};
		like_two_counts &= n != ROOT && ends_in_count(name_of(&paths, n));
	}

	/* The buffer will not be reallocated now, so pointers into it are safe. */
	for (uint32 i = 0, start = 0; i < lines.count;
		 start += lines.items[i++].len)
		lines.items[i].data = text.data + start;
	order = sorted_ids(lines.count, compare_lines, lines.items);

	/*
	 * An empty stack of weight 0 changes no total.  But it makes the file be
	 * detected as folded, and stops the 7 of "worker 7" from being read as a
	 * count.
	 */
	if (lines.count > 0 &&
		(like_two_counts || is_false_start(lines.items[order[0]])))
		appendStringInfoString(out, " 0\n");
	for (uint32 i = 0; i < lines.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		append_str(out, lines.items[order[i]]);
	}
	pfree(text.data);
}
