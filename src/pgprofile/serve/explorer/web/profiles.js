/*
 * profiles.js
 *		The view of single profiles: a list of the heaviest, and one in call order.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { link, readState, settle, showValue } from "./address.js";
import { argumentsOf } from "./context.js";
import { Graph, NO_FUNCTION } from "./graph.js";
import { briefAmount } from "./metric.js";
import { Panel } from "./panel.js";
import { meter } from "./table.js";
import { showTime } from "./time.js";
import { message, nothingChosen } from "./widgets.js";
/** @import { Tags } from "./address.js" */
/** @import { Context } from "./context.js" */

/** @param {Tags} tags */
const showTags = (tags) =>
	Object.entries(tags)
		.map(([key, value]) => `${key}=${showValue(value)}`)
		.join(" ");

/**
 * The side whose profiles are listed.
 * @param {Context} context
 */
const sideOf = ({ state, before, chosen }) => (state.side === "before" && before) || chosen;

/**
 * Links to the rows of the query "heaviest".
 * @param {Context} context
 * @param {any[]} rows
 */
export function profileList({ unit, state, before }, rows) {
	if (rows.length === 0)
		return message(
			"No single profiles",
			"There are none here, or they are kept only as merges by now.",
		);

	// A function that led to the profile is marked in it.
	const marking = { "one.": "", "one.search": state.function };
	const opening = { view: before ? "compared-profiles" : "profiles", ...NO_FUNCTION, ...marking };
	return html(
		"div",
		{ class: "scroller" },
		...rows.map(({ id, at, tags, weight }) => {
			const described = showTags(tags);
			const item = link(
				{ ...opening, profile: id },
				"entry",
				html(
					"div",
					{ title: described },
					showTime(Date.parse(at)),
					html("small", {}, described),
				),
				meter(briefAmount(unit, weight), weight / rows[0].weight),
			);
			item.dataset.id = id;
			return item;
		}),
	);
}

export class Profiles {
	#list = new Panel("heaviest", "");
	#graph = new Graph("one", "Call order");
	graphs = [this.#graph];
	panels = [this.#list, this.#graph.panel];
	element = html("div", { class: "beside" }, ...this.panels.map(({ element }) => element));

	/** @param {Context} context */
	show(context) {
		const args = argumentsOf(context, sideOf(context));
		const ofSide = sideOf(context) === context.before ? " of Before" : " of After";
		fill(this.#list.heading, ["Heaviest profiles", context.before && ofSide]);
		this.#list.load(args, async (ask) => {
			const rows = await ask("heaviest", args);
			fill(this.#list.body, [profileList(context, rows)]);
			if (!readState().profile) this.#showOne(context, rows[0]?.id);
			this.#mark();
		});
		const first = this.#list.element.hasAttribute("aria-busy")
			? undefined
			: this.#entries()[0]?.dataset.id;
		this.#showOne(context, context.state.profile || first);
		this.#mark();
	}

	#entries() {
		return [...this.#list.body.querySelectorAll("a")];
	}

	#mark() {
		for (const entry of this.#entries())
			entry.setAttribute("aria-current", String(entry.dataset.id === readState().profile));
	}

	/**
	 * @param {Context} context
	 * @param {string | undefined} id
	 */
	#showOne(context, id) {
		if (id) {
			settle({ profile: id });
			const side = context.before ? sideOf(context) : context.whole;
			this.#graph.show(context, {
				query: "timeline",
				args: { ...argumentsOf(context, side), sample: undefined, id },
				heading: (row) => [
					`Profile ${id}`,
					row?.at && html("small", {}, `${showTime(Date.parse(row.at))} ${showTags(row.tags)}`),
				],
			});
		} else {
			this.#graph.panel.forget();
			fill(this.#graph.panel.heading, ["Call order"]);
			fill(this.#graph.panel.body, [
				!this.#list.element.hasAttribute("aria-busy") && nothingChosen(),
			]);
		}
	}
}
