/*
 * viewer.js
 *		A flame graph that zooms, folds and searches, for a file or a page.
 *
 * All that the user has done to it is its view, a few short strings that its
 * host keeps in the address.
 */
import { openSlivers, placeBars } from "./bars.js";
import { Board } from "./board.js";
import { fill, html, svg } from "./dom.js";
import { allowDragging } from "./drag.js";
import { ROW, describeBar, drawAxis, drawBar, drawSwatch, rulerFor } from "./draw.js";
import { closedFolds, findFolds } from "./folds.js";
import { THREAD, descendants } from "./scene.js";
import { findMatches } from "./search.js";
import { integer } from "./words.js";
/** @import { Bar, Zoom } from "./bars.js" */
/** @import { Box, Scene } from "./scene.js" */
/** @import { Matches } from "./search.js" */

/**
 * @typedef {object} View
 * @property {string} zoom a box's key, and maybe a part of it: "k3x9", "k3x9.120.480"
 * @property {string} open the keys of the folds that are open, or "all"
 * @property {string} search
 */

/** @type {View} */
export const WHOLE_VIEW = { zoom: "", open: "", search: "" };

// A low graph leaves room for a tooltip.
const MIN_ROWS = 8;

// As in svg.c
const HIGHLIGHTS_HEADING = "Largest changes (untested: profile_changes tells which are significant)";

/** @param {Box} box */
export const keyOf = (box) => box.key.toString(36);

/**
 * @param {Box} box
 * @returns {Zoom}
 */
const wholeOf = (box) => ({ focus: box, from: box.start, to: box.end });

export class Viewer {
	#scene;
	#onChange;
	#view = WHOLE_VIEW;
	#zoom;
	/** @type {Map<Box, Box[]>} */
	#folds = new Map();
	/** @type {Map<string, Box>} */
	#byKey = new Map();
	/** @type {Matches | undefined} */
	#matches;
	#searching = new AbortController();
	#searched = Promise.resolve();
	#width = 0;
	#rows = 0;
	#focusRow = 0;

	#board = new Board(
		(bar) => describeBar(this.#scene, bar),
		(bar, x) => this.#choose(bar, x),
	);
	#axis = svg("svg", { class: "axis", width: "100%", height: ROW });
	#result = html("output");
	/** @type {HTMLInputElement} */
	#input = html("input", {
		type: "search",
		placeholder: "Search ( / )",
		"aria-label": "Search",
		spellcheck: "false",
		input: () => this.#change({ search: this.#input.value }, this.#view.search === ""),
		keydown: (event) => event.key === "Enter" && this.#nextMatch(event.shiftKey ? -1 : 1),
	});
	#reset = html(
		"button",
		{
			class: "reset",
			title: "Escape",
			click: () => this.#change({ zoom: "" }),
		},
		"Reset zoom",
	);
	#unfold = html("button", {
		class: "unfold",
		title: "Chains of frames that only pass a call on",
		click: () => this.#change({ open: this.#view.open ? "" : "all" }),
	});

	/**
	 * Put its element in the document, and then call show().
	 * @param {Scene} scene
	 * @param {(view: View, isStep: boolean) => void} onChange is told what the user
	 *		did, and whether it is a step for the Back button to undo
	 * @param {Element[]} extraTools
	 */
	constructor(scene, onChange, extraTools) {
		this.#scene = scene;
		this.#onChange = onChange;
		this.#zoom = wholeOf(scene.root);
		this.#index();

		const legend = scene.legend.map(([color, label]) =>
			html("span", {}, drawSwatch(color), label),
		);
		const clock = html("div", { class: "clock", title: "Drag to zoom" }, this.#axis);
		allowDragging(clock, (from, to) => this.#zoomToFractions(from, to));

		/** What the host should keep in sight as the window scrolls. */
		this.header = html(
			"div",
			{ class: "header" },
			html(
				"div",
				{ class: "tools" },
				html("div", { class: "legend" }, ...legend),
				html(
					"div",
					{ class: "controls" },
					this.#result,
					this.#input,
					this.#reset,
					this.#unfold,
					...extraTools,
				),
			),
			scene.axis && clock,
		);
		this.element = html(
			"div",
			{ class: scene.diff ? "viewer diff" : "viewer" },
			html("p", { class: "summary" }, scene.summary),
			scene.note && html("p", { class: "note" }, scene.note),
			this.#listHighlights(),
			this.header,
			this.#board.element,
		);
	}

	get zoom() {
		return this.#zoom;
	}

	/** @param {View} view */
	show(view) {
		const isNewSearch = view.search !== this.#view.search;
		this.#view = view;
		this.#zoom = this.#readZoom(view.zoom);
		if (isNewSearch) this.#searched = this.#search();
		this.draw();
	}

	/** Call this after giving the scene more boxes. */
	refresh() {
		this.#index();
		this.#searched = this.#search();
		this.show(this.#view);
	}

	/** Call this when the width has changed. */
	draw() {
		const scene = this.#scene,
			zoom = this.#zoom;
		const open = new Set(this.#view.open.split("."));
		/** @param {Box} box */
		const wasOpened = (box) => open.has("all") || open.has(keyOf(box));
		const closed = closedFolds(scene, this.#folds, zoom.focus, wasOpened);
		const measure = rulerFor(this.#board.element);
		this.#width = this.#board.element.getBoundingClientRect().width;

		const bars = placeBars(scene, zoom, this.#width, closed);
		const focusBar = bars.find(({ boxes }) => boxes[0] === zoom.focus);
		const listed = new Set(scene.highlights.map(({ box }) => box));
		const drawn = new Map(
			bars.map((bar) => [
				drawBar(
					bar,
					[
						this.#isMatch(bar) && "match",
						bar.boxes[0].depth < zoom.focus.depth && "ancestor",
						bar.kind === "box" && listed.has(bar.boxes[0]) && "listed",
					],
					measure,
				),
				bar,
			]),
		);

		// A zoom takes no rows away, which would scroll the window.
		const fewest = this.#view.zoom ? this.#rows : MIN_ROWS;
		this.#rows = bars.reduce((rows, { row }) => Math.max(rows, row + 1), fewest);
		this.#focusRow = focusBar?.row ?? 0;
		this.#board.show(drawn, focusBar, this.#rows);
		if (scene.axis) fill(this.#axis, drawAxis(scene.axis, zoom, this.#width, measure));

		this.element.classList.toggle("searching", Boolean(this.#matches));
		if (!this.#view.zoom && document.activeElement === this.#reset) this.focus();
		this.#reset.hidden = !this.#view.zoom;
		this.#unfold.hidden = this.#folds.size === 0;
		this.#unfold.textContent = this.#view.open ? "Fold" : "Unfold";
	}

	/** Gives the keyboard to the boxes. */
	focus() {
		this.#board.element.focus({ preventScroll: true });
	}

	/** Scrolls the box that is zoomed to into sight, or else the top of the graph. */
	reveal() {
		const { top } = this.element.getBoundingClientRect();
		if (this.#zoom.focus.parent) this.#board.reveal(this.#focusRow, this.header.offsetHeight);
		else if (top < 0) scrollBy(0, top - innerHeight / 3);
	}

	/**
	 * The host passes on the keys that are pressed anywhere in it.
	 * @param {KeyboardEvent} event
	 */
	onKey(event) {
		const asked = event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey));
		if (event.key === "Escape" && (this.#view.search || this.#view.zoom)) {
			event.preventDefault();
			this.#change(this.#view.search ? { search: "" } : { zoom: "" });
		} else if (asked && !(event.target instanceof HTMLInputElement)) {
			event.preventDefault();
			this.#input.focus({ preventScroll: true });
			this.#input.select();
		}
	}

	/**
	 * @param {Zoom} zoom
	 * @param {boolean} isStep
	 */
	#zoomTo({ focus, from, to }, isStep = true) {
		const isWhole = from <= focus.start && to >= focus.end;
		const part = [Math.floor(from - focus.start), Math.ceil(to - focus.start)];
		const zoom = isWhole ? focus.parent && keyOf(focus) : [keyOf(focus), ...part].join(".");
		this.#change({ zoom: zoom ?? "" }, isStep);
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	#zoomToFractions(from, to) {
		const { focus, from: start, to: end } = this.#zoom;
		if (from < to)
			this.#zoomTo({
				focus,
				from: start + from * (end - start),
				to: start + to * (end - start),
			});
	}

	/**
	 * What the address no longer has a box for gives the whole graph.
	 * @param {string} text
	 */
	#readZoom(text) {
		const [key, ...part] = text.split(".");
		const whole = wholeOf(this.#byKey.get(key) ?? this.#scene.root);
		const [from, to] = part.map((offset) => Math.min(whole.from + Number(offset), whole.to));
		return this.#byKey.has(key) && whole.from <= from && from < to
			? { ...whole, from, to }
			: whole;
	}

	#index() {
		this.#folds = findFolds(this.#scene);
		this.#byKey = new Map(descendants(this.#scene.root).map((box) => [keyOf(box), box]));
	}

	/**
	 * @param {Partial<View>} changes
	 * @param {boolean} isStep
	 */
	#change(changes, isStep = true) {
		this.show({ ...this.#view, ...changes });
		this.#onChange(this.#view, isStep);
		if ("zoom" in changes) this.reveal();
	}

	/**
	 * @param {Bar} bar
	 * @param {number} x
	 */
	#choose(bar, x) {
		const [box] = bar.boxes;
		if (bar.kind === "fold")
			this.#change({ open: [this.#view.open, keyOf(box)].filter(Boolean).join(".") });
		else if (bar.kind === "slivers") this.#zoomTo(openSlivers(bar, this.#zoom, this.#width, x));
		else if (box.face.kind === THREAD && this.#zoom.focus === box.parent)
			this.#zoomTo({ ...this.#zoom, focus: box });
		else this.#zoomTo(wholeOf(box));
	}

	#listHighlights() {
		const items = this.#scene.highlights.map(({ box, color, change }) =>
			html(
				"li",
				{},
				drawSwatch(color),
				html(
					"a",
					{
						href: `#zoom=${keyOf(box)}`,
						click: (event) => {
							event.preventDefault();
							this.#zoomTo(wholeOf(box));
						},
					},
					box.face.name,
				),
				html("span", {}, change),
			),
		);
		return (
			items.length > 0 &&
			html(
				"section",
				{ class: "highlights" },
				html("h2", {}, HIGHLIGHTS_HEADING),
				html("ol", {}, ...items),
			)
		);
	}

	/** @param {Bar} bar */
	#isMatch({ kind, boxes }) {
		const matches = this.#matches;
		return (
			matches &&
			boxes.some((box) =>
				kind === "slivers" ? matches.holders.has(box) : matches.faces.has(box.face),
			)
		);
	}

	async #search() {
		this.#searching.abort();
		const { signal } = (this.#searching = new AbortController());
		if (this.#input.value !== this.#view.search) this.#input.value = this.#view.search;
		const text = this.#view.search.trim();
		if (!text) {
			this.#matches = undefined;
			this.#result.textContent = "";
			return;
		}
		this.#result.textContent = "Searching\u2026";
		const matches = await findMatches(this.#scene, text, signal);
		if (signal.aborted) return;
		this.#matches = matches;
		this.#result.textContent = this.#result.title = matches.summary;
		this.draw();
	}

	/** @param {1 | -1} direction */
	async #nextMatch(direction) {
		await this.#searched;
		const { boxes, summary } = this.#matches ?? {};
		if (!boxes?.length) return;
		const present = boxes.indexOf(this.#zoom.focus);
		const next = (Math.max(present + direction, -1) + boxes.length) % boxes.length;
		this.#zoomTo(wholeOf(boxes[next]), present < 0);
		this.#result.textContent = `${summary} \u00b7 ${integer(next + 1)} of ${integer(boxes.length)}`;
	}
}
