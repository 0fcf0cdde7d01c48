/*
 * function.js
 *		The view of one function: its lines, callers, callees and heaviest profiles.
 */
import { fill, html } from "../../svg/js/dom.js";
import { counted, percent } from "../../svg/js/words.js";
import { link } from "./address.js";
import { argumentsOf } from "./context.js";
import { Graph, showingFunction } from "./graph.js";
import { showWeight } from "./overview.js";
import { Panel } from "./panel.js";
import { profileList } from "./profiles.js";
import { meter } from "./table.js";
import { message, refill, switcher } from "./widgets.js";
/** @import { Arguments, Ask } from "./api.js" */
/** @import { Context } from "./context.js" */

/**
 * @param {Context} context
 * @param {any[]} lines
 * @param {number} profiles
 */
function lineTable(context, lines, profiles) {
	const sum = lines.reduce((total, line) => total + line.total, 0);
	return html(
		"div",
		{ class: "scroller" },
		html(
			"table",
			{},
			html(
				"thead",
				{},
				html("tr", {}, ...["Line", "Self", "Total"].map((name) => html("th", {}, name))),
			),
			html(
				"tbody",
				{},
				...lines.map(({ file, line, self, total }) =>
					html(
						"tr",
						{},
						html(
							"td",
							{},
							html(
								"div",
								{ class: "function", title: file ?? "" },
								html(
									"span",
									{ class: "name" },
									html("bdi", {}, `${file ?? "(no file)"}:${line ?? "?"}`),
								),
							),
						),
						...[self, total].map((weight) =>
							html(
								"td",
								{},
								meter(
									weight ? showWeight(context, weight, profiles) : "0",
									weight / sum,
								),
							),
						),
					),
				),
			),
		),
	);
}

/**
 * @param {Ask} ask
 * @param {Context} context
 * @param {Arguments} args
 */
async function describeLines(ask, context, args) {
	/** @param {{file: string | null}} row */
	const isOurs = ({ file }) => !args.file || file === args.file;
	const answers = await Promise.all([ask("namesakes", args), ask("lines", args)]);
	const [functions, lines] = answers.map((rows) => rows.filter(isOurs));
	if (lines.length === 0)
		return [
			message("It did not run here", "No sample of the chosen profiles has this function."),
		];

	const [{ self, total, self_share, total_share, profiles }] =
		functions.length > 0 ? functions : answers[0];
	/**
	 * @param {string} name
	 * @param {number} weight
	 * @param {number} share
	 */
	const figure = (name, weight, share) =>
		html(
			"div",
			{},
			html("small", {}, name),
			html("b", {}, percent(share, 1)),
			weight ? showWeight(context, weight, profiles) : "",
		);
	return [
		functions.length > 1
			? html(
					"p",
					{},
					`${counted(functions.length, "function")} have this name, and all are shown together.`,
				)
			: html(
					"div",
					{ class: "figures" },
					figure("In its own code", self, self_share),
					figure("With all that it calls", total, total_share),
				),
		lineTable(context, lines, profiles),
	];
}

/**
 * @param {Context} context
 * @param {any[]} sites
 */
function describeCallSites(context, sites) {
	if (sites.length === 0)
		return message("No caller", "No stack of the chosen profiles has a frame above it.");
	const sum = sites.reduce((total, site) => total + site.total, 0);
	return html(
		"div",
		{ class: "scroller" },
		...sites.map(({ name, file, line, total, profiles }) => {
			const place = [file, line].filter(Boolean).join(":");
			return html(
				"div",
				{ class: "entry" },
				html(
					"div",
					{ class: "function", title: `${name}\n${place}` },
					name === "(other)"
						? html("span", { class: "name" }, html("bdi", {}, name))
						: link(
								showingFunction({ name, file }, context.state.side === "before"),
								"name",
								html("bdi", {}, name),
							),
					html("small", {}, html("bdi", {}, place)),
				),
				meter(showWeight(context, total, profiles), total / sum),
			);
		}),
	);
}

export class FunctionView {
	#title = html("div", { class: "function-title" });
	#lines = new Panel("lines", "Its lines");
	#sites = new Panel("sites", "Called from");
	#heaviest = new Panel("heaviest", "Heaviest in");
	#callers = new Graph("callers", "Callers");
	#callees = new Graph("callees", "Callees");
	graphs = [this.#callers, this.#callees];
	panels = [this.#lines, this.#sites, this.#heaviest, this.#callers.panel, this.#callees.panel];
	element = html(
		"div",
		{ class: "stack" },
		this.#title,
		html(
			"div",
			{ class: "thirds" },
			this.#lines.element,
			this.#sites.element,
			this.#heaviest.element,
		),
		html("div", { class: "halves" }, ...this.graphs.map(({ panel }) => panel.element)),
	);

	/** @param {Context} context */
	show(context) {
		const { state, func, before, chosen } = context;
		const isBefore = before && state.side === "before";
		const args = { ...argumentsOf(context, isBefore ? before : chosen), ...func };

		refill(this.#title, [
			link(
				{ "function": "", "file": "", "side": "", "callers.": "", "callees.": "" },
				"button",
				"\u2190 Back",
			),
			html("h1", {}, state.function, html("small", {}, state.file)),
			before &&
				switcher("segments", [
					["Before", { side: "before" }, Boolean(isBefore)],
					["After", { side: "" }, !isBefore],
				]),
		]);
		this.#lines.load(args, async (ask) => {
			fill(this.#lines.body, await describeLines(ask, context, args));
		});
		this.#sites.load(args, async (ask) => {
			fill(this.#sites.body, [describeCallSites(context, await ask("call_sites", args))]);
		});
		this.#callers.show(context, { query: "callers", args });
		this.#callees.show(context, { query: "callees", args });
		this.#heaviest.load(args, async (ask) => {
			fill(this.#heaviest.body, [profileList(context, await ask("heaviest", args))]);
		});
	}
}
