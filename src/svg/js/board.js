/*
 * board.js
 *		The drawn bars under the pointer and the keyboard: a tooltip and a cursor.
 */
import { fill, html, svg } from "./dom.js";
import { ROW, defineStripes } from "./draw.js";
/** @import { Bar } from "./bars.js" */

// Between the pointer or the window's edge, and a tooltip
const CLEARANCE = 10;

/**
 * The bar that an arrow key leads to.
 * @param {Bar[]} bars
 * @param {Bar} from
 * @param {string} key
 */
function neighbour(bars, from, key) {
	const row = bars.filter((bar) => bar.row === from.row);
	const below = bars.filter((bar) => bar.above === from);
	switch (key) {
		case "ArrowUp":
			return from.above;
		case "ArrowDown":
			return (
				below.sort((x, y) => y.width - x.width)[0] ??
				bars.find((bar) => bar.row > from.row && bar.above === bars[0])
			);
		default:
			return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
	}
}

export class Board {
	/** @type {Map<Element, Bar>} */
	#bars = new Map();
	/** @type {Bar | undefined} */
	#cursor;
	/** @type {PointerEvent | undefined} where the pointer is, unless the keyboard was used since */
	#pointer;
	// Whether an arrow key was pressed since the last click
	#isKeyed = false;
	#describe;
	#choose;
	#layer = svg("g", { class: "boxes" });
	#canvas = svg("svg", { width: "100%" }, defineStripes(), this.#layer);
	#tooltip = html("div", { class: "tooltip", role: "status", hidden: true });

	/**
	 * @param {(bar: Bar) => string[]} describe gives the lines of a tooltip
	 * @param {(bar: Bar, x: number) => void} choose is told of a click, or of Enter
	 */
	constructor(describe, choose) {
		this.#describe = describe;
		this.#choose = choose;
		this.element = html(
			"div",
			{
				class: "board",
				tabindex: 0,
				role: "application",
				"aria-label": "Flame graph. Arrow keys move, Enter zooms, Escape goes back.",
				click: (event) => this.#onClick(event),
				keydown: (event) => this.#onKey(event),
				pointermove: (event) => this.#point(event),
				pointerleave: () => this.#point(undefined),
				blur: () => this.#explain(undefined, 0, 0),
			},
			this.#canvas,
			this.#tooltip,
		);
	}

	/**
	 * The cursor stays on its box, unless that is gone or above the one zoomed to.
	 * @param {Map<Element, Bar>} bars by the element that shows each
	 * @param {Bar | undefined} zoomed
	 * @param {number} rows
	 */
	show(bars, zoomed, rows) {
		const [box] = this.#cursor?.boxes ?? [];
		const same = box && [...bars.values()].find(({ boxes }) => boxes.includes(box));
		this.#bars = bars;
		this.#cursor = same && same.row >= (zoomed?.row ?? 0) ? same : zoomed;
		fill(this.#layer, [...bars.keys()]);
		this.#canvas.setAttribute("height", String(rows * ROW));
		this.#point(undefined);
		this.#showCursor();
	}

	/**
	 * Scrolls the window, if need be, so that a row and a few below it are in sight.
	 * @param {number} row
	 * @param {number} covered the height of what is pinned to the top of the window
	 */
	reveal(row, covered) {
		const y = this.element.getBoundingClientRect().top + row * ROW;
		if (y < covered || y + 4 * ROW > innerHeight)
			scrollBy(0, y - Math.max(covered, innerHeight / 3));
	}

	/** @param {PointerEvent | undefined} event */
	#point(event) {
		this.#pointer = event;
		if (event) addEventListener("scroll", this.#onScroll);
		else removeEventListener("scroll", this.#onScroll);
		this.#explain(event && this.#barOf(event.target), event?.clientX ?? 0, event?.clientY ?? 0);
	}

	// A scroll brings another bar under a pointer that has not moved.
	#onScroll = () => {
		const { clientX: x = 0, clientY: y = 0 } = this.#pointer ?? {};
		this.#explain(this.#barOf(document.elementFromPoint(x, y)), x, y);
	};

	/** Marks the cursor's bar, and explains it if the keyboard is in use. */
	#showCursor() {
		const cursor = this.#cursor;
		for (const [element, bar] of this.#bars) element.classList.toggle("cursor", bar === cursor);
		if (!cursor || !this.#isKeyed || document.activeElement !== this.element) return;
		const { left, top } = this.element.getBoundingClientRect();
		this.#explain(cursor, left + cursor.x, top + (cursor.row + 0.5) * ROW);
	}

	/** @param {EventTarget | null} target */
	#barOf(target) {
		const group = target instanceof Element && target.parentElement;
		return group ? this.#bars.get(group) : undefined;
	}

	/** @param {MouseEvent} event */
	#onClick(event) {
		const bar = this.#barOf(event.target);
		this.#isKeyed = false;
		if (bar) this.#choose(bar, event.clientX - this.element.getBoundingClientRect().left);
	}

	/** @param {KeyboardEvent} event */
	#onKey(event) {
		const from = this.#cursor;
		if (!from || event.altKey || event.ctrlKey || event.metaKey) return;
		if (event.key === "Enter") this.#choose(from, from.x + from.width / 2);
		if (!event.key.startsWith("Arrow")) return;
		event.preventDefault();

		this.#cursor = neighbour([...this.#bars.values()], from, event.key) ?? from;
		this.#isKeyed = true;
		this.#point(undefined);
		this.reveal(this.#cursor.row, 4 * ROW);
		this.#showCursor();
	}

	/**
	 * Shows a tooltip below a point of the window and to its right, unless that
	 * is out of sight.
	 * @param {Bar | undefined} bar
	 * @param {number} x
	 * @param {number} y
	 */
	#explain(bar, x, y) {
		const tooltip = this.#tooltip;
		tooltip.hidden = !bar;
		if (!bar) return;
		fill(
			tooltip,
			this.#describe(bar).map((line) => html("div", {}, line)),
		);

		const board = this.element.getBoundingClientRect();
		const { offsetWidth: width, offsetHeight: height } = tooltip;
		const fitsBelow = y + ROW + height <= Math.min(innerHeight, board.bottom);
		const left = Math.min(x + CLEARANCE, Math.min(innerWidth, board.right) - width);
		const top = fitsBelow ? y + ROW : Math.max(0, y - CLEARANCE - height);
		tooltip.style.left = `${Math.max(0, left - board.left)}px`;
		tooltip.style.top = `${top - board.top}px`;
	}
}
