/*
 * table.js
 *		A panel with a table of functions, which sorts and narrows.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { integer } from "../../../../svg/js/words.js";
import { go, link, readState } from "./address.js";
import { showingFunction } from "./graph.js";
import { briefName } from "./names.js";
import { Panel } from "./panel.js";
import { message } from "./widgets.js";
/** @import { Child } from "../../../../svg/js/dom.js" */
/** @import { Arguments } from "./api.js" */

/**
 * @typedef {object} Func
 * @property {string} name
 * @property {string | null} file
 * @property {number | null} [line] of an anonymous function
 * @property {string | null} module
 * @property {boolean | null} in_app
 */

/**
 * The first column is the one to sort by at first.
 * @typedef {object} Column
 * @property {string} name
 * @property {string} title what it means
 * @property {(row: any) => number} value
 * @property {(row: any) => Child[]} cell
 */

// As the queries have
const MAX_FUNCTIONS = 5000;
const PAGE = 100;

/**
 * A function's name, which opens it, above its place.
 * @param {Func} func
 * @param {boolean} isGone
 */
export function functionCell(func, isGone) {
	const place = [func.file ?? func.module, func.line].filter(Boolean).join(":");
	const locate = link({ "graph.search": func.name, "graph.zoom": "" }, "button locate", "Find");
	locate.title = "Mark it in the flame graph";
	return html(
		"div",
		{ class: `function ${func.in_app ? "app" : "library"}`, title: `${func.name}\n${place}` },
		link(showingFunction(func, isGone), "name", html("bdi", {}, briefName(func.name))),
		html("small", {}, html("bdi", {}, place)),
		locate,
	);
}

/**
 * A figure above a bar of its share.
 * @param {string} text
 * @param {number} share
 * @param {string} className
 */
export function meter(text, share, className = "") {
	const bar = html("i");
	bar.style.width = `${100 * Math.min(Math.abs(share), 1)}%`;
	return html("div", { class: `meter ${className}` }, text, html("span", {}, bar));
}

export class FunctionTable {
	panel = new Panel("functions", "Functions");
	/** @type {any[]} */
	#rows = [];
	/** @type {Column[]} */
	#columns = [];
	#describeEmptiness;
	#length = PAGE;
	#drawn = "";
	#head = html("tr");
	#body = html("tbody");
	#footer = html("footer");
	/** @type {HTMLInputElement} */
	#find = html("input", {
		type: "search",
		placeholder: "Name or file",
		"aria-label": "Find a function",
		input: () => go({ find: this.#find.value }, false),
	});
	/** @type {HTMLInputElement} */
	#own = html("input", {
		type: "checkbox",
		change: () => go({ own: this.#own.checked ? "1" : "" }),
	});

	/** @param {() => Child} describeEmptiness */
	constructor(describeEmptiness) {
		this.#describeEmptiness = describeEmptiness;
	}

	/**
	 * @param {string} query
	 * @param {Arguments} args
	 * @param {(rows: any[]) => Column[]} columnsFor
	 */
	show(query, args, columnsFor) {
		this.panel.load([query, args], async (ask) => {
			this.#rows = await ask(query, args);
			this.#columns = columnsFor(this.#rows);
			this.#drawn = "";
			fill(
				this.panel.body,
				this.#rows.length === 0
					? [this.#describeEmptiness()]
					: [
							html(
								"div",
								{ class: "narrow" },
								this.#find,
								html("label", {}, this.#own, "Only the application"),
							),
							html(
								"div",
								{ class: "scroller" },
								html("table", {}, html("thead", {}, this.#head), this.#body),
								this.#footer,
							),
						],
			);
			this.#follow();
		});
		this.#follow();
	}

	#follow() {
		const { sort, find, own } = readState();
		if (this.#drawn === JSON.stringify([sort, find, own]) || this.#columns.length === 0) return;
		this.#drawn = JSON.stringify([sort, find, own]);
		if (this.#find.value !== find) this.#find.value = find;
		this.#own.checked = own !== "";
		this.#length = PAGE;
		this.#draw();
	}

	/** In the address, "Self" sorts from the largest or from A, and "-Self" the other way. */
	#sorting() {
		const { sort } = readState();
		const names = [...this.#columns.map(({ name }) => name), "Function"];
		const by = names.find((name) => name === sort.replace(/^-/, ""));
		return { by: by ?? names[0], isReversed: by !== undefined && sort.startsWith("-") };
	}

	/**
	 * @param {string} name
	 * @param {string} title
	 */
	#heading(name, title) {
		const { by, isReversed } = this.#sorting();
		const order = isReversed === (name === "Function") ? "descending" : "ascending";
		const click = () => go({ sort: by === name && !isReversed ? `-${name}` : name });
		return html(
			"th",
			{ "aria-sort": by === name && order },
			html("button", { name, title, click }, name),
		);
	}

	#draw() {
		const { find, own } = readState();
		const { by, isReversed } = this.#sorting();
		const column = this.#columns.find(({ name }) => name === by);
		const rows = this.#rows.filter(
			({ name, file, module, in_app }) =>
				(in_app || !own) &&
				[name, file, module].join(" ").toLowerCase().includes(find.toLowerCase()),
		);
		rows.sort((a, b) =>
			column ? column.value(b) - column.value(a) : a.name.localeCompare(b.name),
		);
		if (isReversed) rows.reverse();

		fill(this.#head, [
			this.#heading("Function", "Orange marks the application's own"),
			...this.#columns.map(({ name, title }) => this.#heading(name, title)),
		]);
		fill(
			this.#body,
			rows
				.slice(0, this.#length)
				.map((row) =>
					html(
						"tr",
						{},
						html("td", {}, functionCell(row, "total_after" in row && !row.total_after)),
						...this.#columns.map(({ cell }) => html("td", {}, ...cell(row))),
					),
				),
		);

		const more = () => {
			this.#length += PAGE;
			this.#draw();
		};
		fill(this.#footer, [
			rows.length === 0 &&
				message(own && !find ? "All of these are libraries or the runtime" : "No such function"),
			rows.length > this.#length &&
				html(
					"button",
					{ class: "button", name: "more", click: more },
					`Show more of ${integer(rows.length)}`,
				),
			this.#rows.length === MAX_FUNCTIONS &&
				html(
					"small",
					{},
					`Only the ${integer(MAX_FUNCTIONS)} heaviest functions are listed.`,
				),
		]);
	}
}
