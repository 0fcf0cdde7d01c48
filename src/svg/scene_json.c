/*
 * scene_json.c
 *		The scene as compact data.  js/scene.js describes the form.
 */
#include "svg/scene.h"

#include "mb/pg_wchar.h"

#include "json/writer.h"
#include "svg/trim.h"

/*
 * The explorer may be of another release than the extension, and checks this.
 */
#define SCENE_VERSION 1

static void
write_text_id(StringInfo out, Dict *texts, Str text)
{
	json_write_integer(out, dict_add(texts, text.data, text.len));
}

static void
write_unit(StringInfo out, Str key, const SvgUnit *unit)
{
	json_begin_array_member(out, key);
	for (int i = 0; i < unit->count; i++)
	{
		json_begin_array(out);
		json_write_integer(out, unit->prefixes[i].size);
		json_write_string(out, str_of(unit->prefixes[i].symbol));
		json_end_array(out);
	}
	json_end_array(out);
}

static int
count_characters(const char *from, const char *to)
{
	int count = 0;

	for (; from < to; count++)
		from += pg_utf_mblen((const unsigned char *) from);
	return count;
}

/* Returns the number of each group's face, from 1. */
static uint32 *
write_faces(StringInfo out, const Scene *scene, Dict *texts)
{
	const FlameGraph *graph = scene->graph;
	uint32 *numbers = new_array(uint32, graph->tree->groups.count);
	uint32 count = 0;

	json_begin_array_member(out, STR("faces"));
	for (uint32 i = 0; i < graph->boxes.count; i++)
	{
		const Box *box = &graph->boxes.items[i];
		const Face *face = scene_face(scene, i);

		CHECK_FOR_INTERRUPTS();
		if (numbers[box->group] > 0)
			continue;
		numbers[box->group] = ++count;
		json_begin_array(out);
		json_write_integer(out, box->kind);
		write_text_id(out, texts, face->name);
		json_write_integer(
			out, count_characters(face->name.data, face->short_name.data));
		write_text_id(out, texts, face->file);
		write_text_id(out, texts, face->module);
		write_text_id(out, texts, face->lines);
		write_text_id(out, texts, str_of(face->color));
		json_end_array(out);
	}
	json_end_array(out);
	return numbers;
}

static void
write_boxes(StringInfo out, const Scene *scene, Dict *texts)
{
	const FlameGraph *graph = scene->graph;
	const Box *boxes = graph->boxes.items;
	const uint32 *faces = write_faces(out, scene, texts);
	int64 *filled = new_array(int64, graph->boxes.count);

	json_begin_array_member(out, STR("boxes"));
	for (uint32 i = 0; i < graph->boxes.count; i++)
	{
		const Box *box = &boxes[i];

		CHECK_FOR_INTERRUPTS();
		if (svg_continues_parent(boxes, i))
			json_write_integer(out, faces[box->group] - 1);
		else
		{
			json_begin_array(out);
			json_write_integer(out, faces[box->group] - 1);
			json_write_integer(out, box->depth);
			json_write_integer(out, box->total.side[SIDE_A]);
			if (scene->diff)
			{
				json_write_integer(out, box->total.side[SIDE_B]);
				write_text_id(out, texts, str_of(scene_color(scene, i)));
			}
			else if (graph->options.layout == LAYOUT_CALL_ORDER)
			{
				json_write_integer(out, box->start - filled[box->parent]);
				json_write_integer(out, box->end - box->start);
			}
			json_end_array(out);
		}
		filled[box->parent] = box->end;
		filled[i] = box->start;
	}
	json_end_array(out);
}

static void
write_legend(StringInfo out, const Swatch *swatch)
{
	json_begin_array_member(out, STR("legend"));
	for (; swatch && swatch->color; swatch++)
	{
		json_begin_array(out);
		json_write_string(out, str_of(swatch->color));
		json_write_string(out, str_of(swatch->label));
		json_end_array(out);
	}
	json_end_array(out);
}

static void
write_diff(StringInfo out, const Scene *scene)
{
	const Diff *diff = scene->diff;

	json_begin_object_member(out, STR("diff"));
	json_write_bool_member(out, STR("scaled"), diff->scale_by != SCALE_BY_NONE);
	json_write_integer_member(out, STR("a"), diff->scale.side[SIDE_A]);
	json_write_integer_member(out, STR("b"), diff->scale.side[SIDE_B]);
	json_begin_array_member(out, STR("highlights"));
	for (int i = 0; i < scene->highlight_count; i++)
	{
		json_begin_array(out);
		json_write_integer(out, scene->highlights[i].box);
		json_write_string(out, str_of(scene->highlights[i].color));
		json_write_string(out, scene->highlights[i].change);
		json_end_array(out);
	}
	json_end_array(out);
	json_end_object(out);
}

void
scene_append_json(StringInfo out, const Scene *scene)
{
	const FlameGraph *graph = scene->graph;
	Dict texts = {0};

	json_begin_object(out);
	json_write_integer_member(out, STR("version"), SCENE_VERSION);
	json_write_string_member(out, STR("summary"), scene->summary);
	json_write_string_member(out, STR("note"), scene->note);
	json_write_bool_member(out, STR("inverted"), graph->options.inverted);
	json_write_bool_member(out, STR("timed"), graph->is_timed);
	write_unit(out, STR("unit"), &scene->unit);
	if (graph->options.layout == LAYOUT_CALL_ORDER)
		write_unit(out, STR("axis"), &scene->axis_unit);
	write_legend(out, scene->legend);
	if (scene->diff)
		write_diff(out, scene);
	write_boxes(out, scene, &texts);

	json_begin_array_member(out, STR("texts"));
	for (uint32 i = 0; i < texts.keys.count; i++)
		json_write_string(out, texts.keys.items[i]);
	json_end_array(out);
	json_end_object(out);
}
