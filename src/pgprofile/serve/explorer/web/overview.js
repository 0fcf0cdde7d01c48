/*
 * overview.js
 *		The first view: the chosen profiles as a table of functions and a flame graph.
 */
import { html } from "../../../../svg/js/dom.js";
import { percent } from "../../../../svg/js/words.js";
import { argumentsOf } from "./context.js";
import { Graph } from "./graph.js";
import { briefAmount } from "./metric.js";
import { FunctionTable, meter } from "./table.js";
import { Unnamed } from "./unnamed.js";
import { nothingChosen, switcher } from "./widgets.js";
/** @import { State } from "./address.js" */
/** @import { Context } from "./context.js" */
/** @import { Column } from "./table.js" */

/** @param {State} state */
export function directionSwitcher({ inverted }) {
	const anew = { "graph.zoom": "", "graph.open": "", "graph.detail": "" };
	return switcher("segments", [
		["Top down", { ...anew, inverted: "" }, !inverted],
		["Bottom up", { ...anew, inverted: "1" }, Boolean(inverted)],
	]);
}

/**
 * @param {Context} context
 * @param {string} name
 * @param {string} title
 * @returns {Column}
 */
function weightColumn(context, name, title) {
	const key = name.toLowerCase();
	return {
		name,
		title,
		value: (row) => row[key],
		cell: (row) => [
			meter(percent(row[`${key}_share`], 1), row[`${key}_share`]),
			html("small", {}, row[key] ? briefAmount(context.unit, row[key]) : ""),
		],
	};
}

export class Overview {
	#table = new FunctionTable(nothingChosen);
	#graph = new Graph("graph", "Flame graph");
	#unnamed = new Unnamed();
	graphs = [this.#graph];
	panels = [this.#table.panel, this.#graph.panel, this.#unnamed.panel];
	element = html(
		"div",
		{ class: "beside" },
		this.#table.panel.element,
		html("div", { class: "stack" }, this.#unnamed.panel.element, this.#graph.panel.element),
	);

	/** @param {Context} context */
	show(context) {
		const { state } = context;
		const args = argumentsOf(context, context.chosen);
		this.#graph.show(context, {
			query: "graph",
			args: { ...args, inverted: Boolean(state.inverted) },
			tools: [directionSwitcher(state)],
		});
		this.#unnamed.show(context);
		this.#table.show("functions", args, () => [
			weightColumn(context, "Self", "In the function's own code"),
			weightColumn(context, "Total", "In the function and all that it calls"),
		]);
	}
}
