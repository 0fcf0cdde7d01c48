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
/** @import { Context } from "./context.js" */

/**
 * Links to the rows of the query "heaviest".
 * @param {Context} context
 * @param {any[]} rows
 */
export function profileList({ unit, state }, rows) {
	if (rows.length === 0)
		return message(
			"No single profiles",
			"There are none here, or they are kept only as merges by now.",
		);

	// A function that led to the profile is marked in it.
	const marking = { "one.": "", "one.search": state.function };
	const opening = { view: "profiles", ...NO_FUNCTION, ...marking };
	return html(
		"div",
		{ class: "scroller" },
		...rows.map(({ id, at, tags, weight }) => {
			const described = Object.entries(tags)
				.map(([key, value]) => `${key}=${showValue(value)}`)
				.join(" ");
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
	#list = new Panel("heaviest", "Heaviest profiles");
	#graph = new Graph("one", "Call order");
	graphs = [this.#graph];
	panels = [this.#list, this.#graph.panel];
	element = html("div", { class: "beside" }, ...this.panels.map(({ element }) => element));

	/** @param {Context} context */
	show(context) {
		const args = argumentsOf(context, context.chosen);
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
			fill(this.#graph.panel.heading, [`Profile ${id}`]);
			this.#graph.show(context, {
				query: "timeline",
				args: { ...argumentsOf(context, context.whole), sample: undefined, id },
			});
		} else {
			this.#graph.panel.forget();
			fill(this.#graph.panel.body, [
				!this.#list.element.hasAttribute("aria-busy") && nothingChosen(),
			]);
		}
	}
}
