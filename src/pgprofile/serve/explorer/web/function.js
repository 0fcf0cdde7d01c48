/*
 * function.js
 *		The view of one function: its lines, callers, callees and heaviest profiles.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { counted, percent } from "../../../../svg/js/words.js";
import { link } from "./address.js";
import { changeColumns, comparing } from "./compare.js";
import { argumentsOf } from "./context.js";
import { Durations } from "./durations.js";
import { Graph, NO_FUNCTION, showingFunction } from "./graph.js";
import { briefAmount } from "./metric.js";
import { briefName } from "./names.js";
import { Panel } from "./panel.js";
import { profileList } from "./profiles.js";
import { sourceLinker } from "./source.js";
import { meter } from "./table.js";
import { message, switcher } from "./widgets.js";
/** @import { Arguments, Ask } from "./api.js" */
/** @import { Context, Side } from "./context.js" */
/** @import { Linker } from "./source.js" */
/** @import { Column } from "./table.js" */

/**
 * In a comparison, the queries give weights in its scale.
 * @param {Context} context
 * @param {number} weight
 */
const showWeight = (context, weight) =>
	context.before ? comparing(context).show(weight) : briefAmount(context.unit, weight);

/**
 * A place in the code, as a link if there is one.
 * @param {HTMLElement | undefined} source
 * @param {string} className
 * @param {string} place
 */
function sourceLabel(source, className, place) {
	const label = source ?? html("span");
	label.classList.add(className);
	return fill(label, [html("bdi", {}, place)]);
}

/**
 * @param {string} heading
 * @param {any[]} lines
 * @param {Pick<Column, "name" | "cell">[]} columns
 * @param {(row: any) => ReturnType<Linker>} source
 */
function lineTable(heading, lines, columns, source) {
	const names = [heading, ...columns.map(({ name }) => name)];
	const rows = lines.map((row) => {
		const place = `${row.file ?? "(no file)"}:${row.line ?? "?"}`;
		const name = sourceLabel(source(row), "name", place);
		return html(
			"tr",
			{},
			html("td", {}, html("div", { class: "function", title: place }, name)),
			...columns.map(({ cell }) => html("td", {}, ...cell(row))),
		);
	});
	const head = html("tr", {}, ...names.map((name) => html("th", {}, name)));
	const table = html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows));
	return html("div", { class: "scroller" }, table);
}

/**
 * @param {Context} context
 * @param {any[]} lines
 * @param {Linker} source
 */
function weighLines(context, lines, source) {
	const sum = lines.reduce((total, line) => total + line.total, 0);
	/** @param {number} weight */
	const cell = (weight) => [meter(weight ? showWeight(context, weight) : "0", weight / sum)];
	/** @type {Pick<Column, "name" | "cell">[]} */
	const columns = [
		{ name: "Self", cell: ({ self }) => cell(self) },
		{ name: "Total", cell: ({ total }) => cell(total) },
	];
	return lineTable("Line", lines, columns, source);
}

/**
 * @param {Ask} ask
 * @param {Context} context
 * @param {Side} before
 */
async function compareLines(ask, context, before) {
	const { both, show, scaleName } = comparing(context);
	const lines = inFile(await ask("lines_diff", { ...both, ...context.func }), context);
	const [earlier, later] = await Promise.all(
		[before, context.chosen].map((side) => sourceLinker(ask, context, side)),
	);
	return (
		lines.length > 0 &&
		lineTable(`Change ${scaleName}`, lines, changeColumns(show, lines), (row) =>
			(row.total_after ? later : earlier)(row),
		)
	);
}

/**
 * The rows of the function itself, without its namesakes.
 * @param {any[]} rows
 * @param {Context} context
 */
const inFile = (rows, { func }) =>
	rows.filter(
		({ file, line }) =>
			(!func?.file || file === func.file) && (!func?.line || line === Number(func.line)),
	);

/**
 * @param {Ask} ask
 * @param {Context} context
 * @param {Arguments} args
 * @param {Side} side
 */
async function describeLines(ask, context, args, side) {
	const [namesakes, allLines, changes, source] = await Promise.all([
		ask("namesakes", { ...args, name: context.state.function }),
		ask("lines", args),
		context.before && compareLines(ask, context, context.before),
		sourceLinker(ask, context, side),
	]);
	const ownLines = allLines.filter(({ caller }) => !caller);
	const [functions, lines] = [namesakes, ownLines].map((rows) => inFile(rows, context));
	if (lines.length === 0)
		return [
			message("It did not run here", "No sample of the chosen profiles has this function."),
		];

	const [{ self, total, self_share, total_share }] = functions.length > 0 ? functions : namesakes;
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
			weight && args.scale !== "total" ? showWeight(context, weight) : "",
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
		changes || weighLines(context, lines, source),
	];
}

/**
 * @param {Context} context
 * @param {any[]} sites
 * @param {Linker} source
 */
function describeCallSites(context, sites, source) {
	if (sites.length === 0)
		return message("No caller", "No stack of the chosen profiles has a frame above it.");
	const isBefore = context.state.side === "before";
	const sum = sites.reduce((total, site) => total + site.total, 0);
	return html(
		"div",
		{ class: "scroller" },
		...sites.map(({ caller: name, file, line, in_app, total }) => {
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
								showingFunction({ name, file, line }, isBefore),
								"name",
								html("bdi", {}, briefName(name)),
							),
					sourceLabel(source({ path: file, line, in_app }), "place", place),
				),
				meter(showWeight(context, total), total / sum),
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
	#durations = new Durations();
	graphs = [this.#callers, this.#callees];
	panels = [
		this.#lines,
		this.#sites,
		this.#heaviest,
		this.#durations.panel,
		...this.graphs.map(({ panel }) => panel),
	];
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
		this.#durations.panel.element,
		html("div", { class: "halves" }, ...this.graphs.map(({ panel }) => panel.element)),
	);

	/** @param {Context} context */
	show(context) {
		const { state, func, before, chosen } = context;
		const isBefore = before && state.side === "before";
		const { scale, scaleChoice } = before ? comparing(context) : {};
		const side = isBefore ? before : chosen;
		const args = { ...argumentsOf(context, side), ...func, scale };
		const place = [state.file, state.line].filter(Boolean).join(":");

		fill(this.#title, [
			link({ ...NO_FUNCTION, side: "" }, "button", "\u2190 Back"),
			html("h1", {}, state.function, html("small", {}, place)),
			scaleChoice?.(),
			before &&
				switcher("segments", [
					["Before", { side: "before" }, Boolean(isBefore)],
					["After", { side: "" }, !isBefore],
				]),
		]);
		this.#lines.load([args, before && comparing(context).both], async (ask) => {
			fill(this.#lines.body, await describeLines(ask, context, args, side));
		});
		this.#sites.load(args, async (ask) => {
			const [lines, source] = await Promise.all([
				ask("lines", args),
				sourceLinker(ask, context, side),
			]);
			const sites = lines.filter(({ caller }) => caller);
			fill(this.#sites.body, [describeCallSites(context, sites, source)]);
		});
		this.#callers.show(context, { query: "callers", args });
		this.#callees.show(context, { query: "callees", args });
		this.#heaviest.load(args, async (ask) => {
			fill(this.#heaviest.body, [profileList(context, await ask("heaviest", args))]);
		});
		this.#durations.show(context, args);
	}
}
