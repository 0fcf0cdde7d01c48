/*
 * chart.js
 *		Lines over time, on which the pointer or the keyboard selects a range.
 */
import { fill, html, svg } from "../../../../svg/js/dom.js";
import { allowDragging } from "../../../../svg/js/drag.js";
import { roundStep } from "../../../../svg/js/draw.js";
import { amount, counted } from "../../../../svg/js/words.js";
import { showRange, timeTicks } from "./time.js";
/** @import { Unit } from "../../../../svg/js/scene.js" */
/** @import { Range } from "./time.js" */

/** @typedef {{time: number, value: number, profiles: number}} Point */
/** @typedef {{name: string, points: Point[]}} Series */
/** @typedef {{range: Range, name: string}} Band */

/**
 * @typedef {object} Plot
 * @property {Series[]} series
 * @property {Range} range
 * @property {number} step each point stands for so long from its time
 * @property {Unit} unit
 */

// In pixels
const HEIGHT = 104,
	TICK_SPACING = 110;

/**
 * Splits points where profiles stopped coming, which a line must not bridge.
 * @template {{time: number}} P
 * @param {P[]} points
 */
export function unbrokenRuns(points) {
	const gaps = points.slice(1).map(({ time }, i) => time - points[i].time);
	const usual = [...gaps].sort((a, b) => a - b)[gaps.length >> 1];
	/** @type {P[][]} */
	const runs = [];
	points.forEach((point, i) => {
		if (i === 0 || gaps[i - 1] > 3 * usual) runs.push([]);
		runs[runs.length - 1].push(point);
	});
	return runs;
}

/**
 * @param {number} index
 * @param {string} name
 */
export const seriesKey = (index, name) =>
	html("span", { class: `key series${index}` }, html("i"), name);

export class Chart {
	#plot;
	#select;
	#canvas = svg("svg", { width: "100%", height: HEIGHT });
	#scale = html("div", { class: "scale" });
	#times = html("div", { class: "times" });
	#bands = html("div");
	#marker = html("div", { class: "marker", hidden: true });
	#tooltip = html("div", { class: "hint", role: "status", hidden: true });

	// The times of the steps that the keyboard is on, and began to select from
	#cursor;
	#anchor;

	/**
	 * @param {Plot} plot
	 * @param {(range: Range) => void} select
	 */
	constructor(plot, select) {
		this.#plot = plot;
		this.#select = select;
		this.#cursor = this.#anchor = this.#stepAt(1);

		/** @type {HTMLElement} */
		const area = html(
			"div",
			{
				class: "area",
				tabindex: 0,
				role: "application",
				"aria-label": "Chart. Arrow keys move, with Shift they select, and Enter chooses.",
				pointermove: (event) => {
					const { left, width } = area.getBoundingClientRect();
					this.#cursor = this.#anchor = this.#stepAt((event.clientX - left) / width);
					this.#point(true);
				},
				pointerleave: () => this.#point(false),
				blur: () => this.#point(false),
				keydown: (event) => this.#onKey(event),
			},
			this.#bands,
			this.#canvas,
			this.#marker,
			this.#tooltip,
		);
		allowDragging(area, (from, to) =>
			select(this.#between(this.#stepAt(from), this.#stepAt(to))),
		);
		this.element = html("div", { class: "plot" }, this.#scale, area, this.#times);
		new ResizeObserver(() => this.#draw(area.clientWidth)).observe(area);
	}

	/** @param {Band[]} bands */
	showBands(bands) {
		fill(
			this.#bands,
			bands.map(({ range, name }) =>
				this.#place(html("div", { class: `chosen ${name.toLowerCase()}` }, name), range),
			),
		);
	}

	/** @param {number} time */
	#fractionAt(time) {
		const { from, to } = this.#plot.range;
		return Math.max(0, Math.min(1, (time - from) / (to - from)));
	}

	/** @param {number} fraction */
	#stepAt(fraction) {
		const {
			range: { from, to },
			step,
		} = this.#plot;
		return (
			Math.floor(Math.min(from + Math.max(fraction, 0) * (to - from), to - 1) / step) * step
		);
	}

	/**
	 * The range of two steps and all between.
	 * @param {number} one
	 * @param {number} other
	 */
	#between(one, other) {
		const {
			range: { from, to },
			step,
		} = this.#plot;
		return {
			from: Math.max(from, Math.min(one, other)),
			to: Math.min(to, Math.max(one, other) + step),
		};
	}

	/**
	 * @param {HTMLElement} element
	 * @param {Range} range
	 */
	#place(element, { from, to }) {
		element.style.left = `${100 * this.#fractionAt(from)}%`;
		element.style.width = `${100 * (this.#fractionAt(to) - this.#fractionAt(from))}%`;
		return element;
	}

	/** @param {number} width */
	#draw(width) {
		const { series, range, step, unit } = this.#plot;
		const highest =
			Math.max(...series.flatMap(({ points }) => points.map(({ value }) => value))) || 1;
		const rung = roundStep(Math.abs(highest) / 3);
		const rungs = Math.max(1, Math.ceil((highest * 1.02) / rung));
		/** @param {Point} point */
		const xOf = ({ time }) => width * this.#fractionAt(time + step / 2);
		/** @param {number} value */
		const yOf = (value) => HEIGHT * (1 - Math.max(value, 0) / (rungs * rung));

		const levels = Array.from({ length: rungs + 1 }, (_, i) => (rungs - i) * rung);
		const lines = series.map(({ points }, index) =>
			svg(
				"g",
				{ class: `series${index}` },
				...unbrokenRuns(points).flatMap((run) => {
					const line = run.map((point) => `${xOf(point)},${yOf(point.value)}`).join(" ");
					const feet = `${xOf(run[run.length - 1])},${HEIGHT} ${xOf(run[0])},${HEIGHT}`;
					const dots = run.length === 1 || points.length < 30 ? run : [];
					return [
						svg("polygon", { points: `${line} ${feet}` }),
						svg("polyline", { points: line }),
						...dots.map((point) =>
							svg("circle", { cx: xOf(point), cy: yOf(point.value), r: 2.5 }),
						),
					];
				}),
			),
		);
		fill(this.#canvas, [
			...levels.map((level) => svg("line", { x2: width, y1: yOf(level), y2: yOf(level) })),
			...lines,
		]);
		fill(
			this.#scale,
			levels.map((level) => html("span", {}, level ? amount(unit, level) : "0")),
		);
		fill(
			this.#times,
			timeTicks(range, width / TICK_SPACING).map(({ time, label }) => {
				const tick = html("span", {}, label);
				tick.style.left = `${100 * this.#fractionAt(time)}%`;
				return this.#fractionAt(time) * width < width - 30 && tick;
			}),
		);
	}

	/** @param {boolean} isShown */
	#point(isShown) {
		const { series, unit } = this.#plot;
		this.#marker.hidden = this.#tooltip.hidden = !isShown;
		this.#place(this.#marker, this.#between(this.#anchor, this.#cursor));

		const lines = series.flatMap(({ name, points }, index) =>
			points
				.filter(({ time }) => time === this.#cursor)
				.map(({ value, profiles }) =>
					html(
						"div",
						{},
						seriesKey(index, name),
						html("b", {}, amount(unit, value)),
						html("small", {}, counted(profiles, "profile")),
					),
				),
		);
		fill(this.#tooltip, [
			html("small", {}, showRange(this.#between(this.#cursor, this.#cursor))),
			...lines,
			lines.length === 0 && html("div", {}, "No profiles"),
		]);
		const at = this.#fractionAt(this.#cursor);
		this.#tooltip.style.left = at < 0.6 ? `calc(${100 * at}% + 24px)` : "";
		this.#tooltip.style.right = at < 0.6 ? "" : `calc(${100 - 100 * at}% + 12px)`;
	}

	/** @param {KeyboardEvent} event */
	#onKey(event) {
		const { step } = this.#plot;
		const move = { ArrowLeft: -step, ArrowRight: step, Home: -Infinity, End: Infinity }[
			event.key
		];
		if (event.key === "Enter") this.#select(this.#between(this.#anchor, this.#cursor));
		if (!move || event.altKey) return;
		event.preventDefault();
		this.#cursor = Math.max(this.#stepAt(0), Math.min(this.#cursor + move, this.#stepAt(1)));
		if (!event.shiftKey) this.#anchor = this.#cursor;
		this.#point(true);
	}
}
