/*
 * compare.js
 *		The view of two selections: the causes of their difference, and the diff.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { MINUS, counted, integer, percent } from "../../../../svg/js/words.js";
import { asBefore } from "./api.js";
import { argumentsOf } from "./context.js";
import { Graph } from "./graph.js";
import { briefAmount } from "./metric.js";
import { directionSwitcher } from "./overview.js";
import { Panel } from "./panel.js";
import { FunctionTable, functionCell, meter } from "./table.js";
import { choice, message, nothingToCompare } from "./widgets.js";
/** @import { Arguments, Ask } from "./api.js" */
/** @import { Context } from "./context.js" */
/** @import { Column } from "./table.js" */

// The values of scale_by
const SCALES = { profiles: "per profile", duration: "per second recorded", total: "as shares" };

// More would take longer, and find only changes too small to matter.
const MAX_TESTED = 1000;

const MAX_CAUSES = 8;
const MAX_RENAMED = 3;

/** @typedef {(weight: number) => string} Wording */

/**
 * @param {number} delta
 * @param {Wording} show
 */
const signed = (delta, show) =>
	delta ? `${delta > 0 ? "+" : MINUS}${show(Math.abs(delta))}` : "0";

/**
 * @param {Wording} show
 * @param {any[]} rows
 * @param {"Self" | "Total"} name
 * @param {string} title
 * @returns {Column}
 */
function changeColumn(show, rows, name, title) {
	const keys = ["before", "after"].map((side) => `${name.toLowerCase()}_${side}`);
	/** @param {any} row */
	const value = (row) => row[keys[1]] - row[keys[0]];
	const most = Math.max(...rows.map((row) => Math.abs(value(row))));
	return {
		name,
		title,
		value,
		cell: (row) => [
			meter(signed(value(row), show), value(row) / most, value(row) > 0 ? "up" : "down"),
			html("small", {}, `was ${row[keys[0]] ? show(row[keys[0]]) : "0"}`),
		],
	};
}

/**
 * @param {Wording} show
 * @param {any[]} rows of the query "functions_diff" or "lines_diff"
 */
export const changeColumns = (show, rows) => [
	changeColumn(show, rows, "Self", "The change in its own code"),
	changeColumn(show, rows, "Total", "The change with all that it calls"),
];

/**
 * A comparison's scale, the arguments of its queries, and how to word their weights.
 * @param {Context} context
 */
export function comparing(context) {
	const { state, unit, metric } = context;
	const scales = Object.entries(SCALES).filter(
		([name]) => name === "profiles" || !metric.is_snapshot,
	);

	// One tenant weighs less than all others, which says nothing about where its time goes.
	const usual = state["before.labels"] === state["after.labels"] ? "profiles" : "total";
	const [scale, scaleName] = scales.find(([name]) => name === (state.scale || usual)) ?? scales[0];
	const before = argumentsOf(context, context.before ?? context.whole);
	const after = { ...argumentsOf(context, context.chosen), scale };
	/** @type {Wording} */
	const show = (weight) =>
		scale === "total"
			? percent(weight, 1)
			: briefAmount(unit, weight) + (scale === "duration" ? "/s" : "");
	const scaleChoice = () => choice("Compare", scales, scale, (chosen) => ({ scale: chosen }));
	const both = { ...after, ...asBefore(before) };
	return { scale, scaleName, scaleChoice, before, after, both, show };
}

/**
 * @param {any} cause a row of profile_changes
 * @param {Wording} show
 * @param {number} most the largest change
 * @param {boolean} isSnapshot
 */
function causeRow(cause, show, most, isSnapshot) {
	const { total_a: before, total_b: after, delta, ci_low: low, ci_high: high } = cause;
	const direction = delta > 0 ? "up" : "down";
	const size =
		before === 0
			? "new"
			: after === 0
				? "gone"
				: signed(delta, (part) => percent(part, before));
	const isWhole = cause.name === "all" && !cause.file && !cause.module;
	return html(
		"li",
		{},
		html("b", { class: `badge ${direction}` }, size),
		isWhole
			? html(
					"div",
					{},
					"Everything alike",
					html(
						"small",
						{},
						isSnapshot
							? "The change is spread over all that is held"
							: "This may be the load or the machine",
					),
				)
			: functionCell(cause, after === 0),
		html(
			"div",
			{ class: "figures" },
			`${before ? show(before) : "0"} \u2192 ${after ? show(after) : "0"}`,
			html(
				"small",
				{ title: "95% confidence interval" },
				low === null ? "" : `likely ${signed(low, show)} to ${signed(high, show)}`,
			),
		),
		meter(signed(delta, show), delta / most, direction),
	);
}

/**
 * Sentences on what was taken as noise, and what was renamed.
 * @param {any[]} rows of the query "causes"
 */
function remarks(rows) {
	const sentences = [];
	const { producers_a: before, producers_b: after } = rows[0] ?? {};
	if (before)
		sentences.push(
			`Differences between hosts or processes count as noise: ` +
				`${integer(before)} before and ${integer(after)} after.`,
		);
	const renamed = rows.filter((row) => row.renamed_from);
	if (renamed.length > 0) {
		const pairs = renamed.slice(0, MAX_RENAMED).map((row) => `${row.renamed_from} to ${row.name}`);
		if (renamed.length > MAX_RENAMED) pairs.push(`and ${renamed.length - MAX_RENAMED} more`);
		sentences.push(`Renamed: ${pairs.join(", ")}.`);
	}
	return sentences;
}

/**
 * How large a rise could have been missed.
 * @param {any[]} rows of the query "causes"
 * @param {Wording} show
 * @param {boolean} isShare
 */
function describeDoubt(rows, show, isShare) {
	const unchanged = rows.find((row) => !row.verdict);
	if (!unchanged || unchanged.detectable === 0) return "";
	const { name, detectable, total_a: before } = unchanged;
	if (!Number.isFinite(detectable) || (isShare && detectable >= 1))
		return "A rise of any size could be hidden in the noise.";
	const share = before > 0 ? `, or ${percent(detectable, before)} of ${name},` : "";
	return `A rise of up to ${show(detectable)}${share} could be hidden in the noise.`;
}

/**
 * @param {Ask} ask
 * @param {Arguments} args
 * @param {Wording} show
 * @param {boolean} isSnapshot
 */
async function findCauses(ask, args, show, isSnapshot) {
	const [{ before, after }] = await ask("counts", args);
	if (Math.min(before, after) < 2)
		return [
			message(
				"Too few profiles to tell change from chance",
				`There are ${integer(before)} before and ${integer(after)} after. Each side needs two ` +
					`that have not expired${args.scale === "duration" ? " and have a duration" : ""}.`,
			),
		];

	const [oneBefore, oneAfter] = [before, after].map((count) => Math.ceil(count / MAX_TESTED));
	/** @type {any[]} */
	const found = await ask("causes", { ...args, "before.one_in": oneBefore, "one_in": oneAfter });
	const causes = found.filter((row) => row.is_cause);
	const sampled =
		Math.max(oneBefore, oneAfter) > 1
			? `a sample of about ${integer(MAX_TESTED)} a side, from `
			: "";
	const basis = [
		`Tested on ${sampled}${counted(before, "profile")} before and ${integer(after)} after.`,
		...remarks(found),
	].join(" ");
	const doubt = describeDoubt(found, show, args.scale === "total");
	if (causes.length === 0) return [message("No change stands out from chance", doubt, basis)];

	const most = Math.max(...causes.map(({ delta }) => Math.abs(delta)));
	const rows = causes.map((cause) => causeRow(cause, show, most, isSnapshot));
	const rest = rows.splice(MAX_CAUSES);
	return [
		html("ol", {}, ...rows),
		rest.length > 0 &&
			html(
				"details",
				{},
				html("summary", {}, `${rest.length} more`),
				html("ol", {}, ...rest),
			),
		html(
			"footer",
			{},
			html("small", {}, `${basis} ${doubt} Figures include what a function calls.`),
		),
	];
}

export class Comparison {
	#causes = new Panel("causes", "What changed");
	#table = new FunctionTable(nothingToCompare);
	#graph = new Graph("graph", "Difference");
	graphs = [this.#graph];
	panels = [this.#causes, this.#table.panel, this.#graph.panel];
	element = html(
		"div",
		{ class: "stack" },
		this.#causes.element,
		html("div", { class: "beside" }, this.#table.panel.element, this.#graph.panel.element),
	);

	/** @param {Context} context */
	show(context) {
		const { state, metric } = context;
		const { scaleChoice, before, after, both, show } = comparing(context);

		fill(this.#causes.tools, [scaleChoice()]);
		this.#causes.load(both, async (ask) => {
			fill(this.#causes.body, await findCauses(ask, both, show, metric.is_snapshot));
		});
		this.#graph.show(context, {
			query: "diff",
			args: { ...after, inverted: Boolean(state.inverted) },
			before,
			tools: [directionSwitcher(state)],
		});
		this.#table.show("functions_diff", both, (rows) => changeColumns(show, rows));
	}
}
