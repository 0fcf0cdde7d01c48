/*
 * draw.js
 *		Bars, axes and legends as elements.
 */
import { html, svg } from "./dom.js";
import { OTHER } from "./scene.js";
import { counted, describeBox, figure, integer, prefixOf } from "./words.js";
/** @import { Bar, Zoom } from "./bars.js" */
/** @import { Scene, Unit } from "./scene.js" */

// In pixels, as in svg.c
export const ROW = 18;
const BASELINE = 12,
	PADDING = 3,
	MIN_COLUMNS = 3,
	TICK_SPACING = 90;

const ELLIPSIS = "\u2026";
const MAX_NAMES_IN_TOOLTIP = 12;

/** @typedef {(text: string) => number} Ruler */

/**
 * Measures text in an element's font.
 * @param {Element} element
 * @returns {Ruler}
 */
export function rulerFor(element) {
	const context = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));
	const { fontSize, fontFamily } = getComputedStyle(element);
	context.font = `${fontSize} ${fontFamily}`;
	return (text) => context.measureText(text).width;
}

/**
 * The first of the labels that fits, else as much of the last as does.
 * @param {string[]} labels
 * @param {number} room
 * @param {Ruler} measure
 */
function fitLabel(labels, room, measure) {
	const whole = labels.find((label) => measure(label) <= room);
	if (whole) return whole;
	const kept = [...labels[labels.length - 1]].slice(0, Math.floor(room / measure("0")));
	while (kept.length > 0 && measure(kept.join("") + ELLIPSIS) > room) kept.pop();
	return kept.join("") + ELLIPSIS;
}

/** @param {Bar} bar */
function labelsOf({ kind, boxes }) {
	if (kind === "box") return [boxes[0].face.name, boxes[0].face.shortName];
	if (kind === "slivers") return [];
	const names = boxes.slice(0, MAX_NAMES_IN_TOOLTIP).map(({ face }) => face.shortName);
	const more = boxes.length > names.length ? [ELLIPSIS] : [];
	return [`+${counted(boxes.length, "frame")}: ${[...names, ...more].join(" \u203a ")}`];
}

/**
 * @param {Bar} bar
 * @param {(string | false | undefined)[]} states further classes
 * @param {Ruler} measure
 */
export function drawBar(bar, states, measure) {
	const { kind, x, width } = bar;
	const y = bar.row * ROW;
	const room = width - 2 * PADDING;
	const labels = room >= MIN_COLUMNS * measure("0") ? labelsOf(bar) : [];
	const classes = [kind === "box" ? bar.boxes[0].color : kind, ...states];
	return svg(
		"g",
		{ class: classes.filter(Boolean).join(" ") },
		svg("rect", { x, y, width: width - Math.min(1, width / 4), height: ROW - 1 }),
		labels.length > 0 &&
			svg("text", { x: x + PADDING, y: y + BASELINE }, fitLabel(labels, room, measure)),
	);
}

/**
 * The lines of a bar's tooltip.
 * @param {Scene} scene
 * @param {Bar} bar
 */
export function describeBar(scene, { kind, boxes }) {
	if (kind === "box" || boxes.length === 1) return describeBox(scene, boxes[0]);

	const named = boxes.filter(({ face }) => face.kind !== OTHER).slice(0, MAX_NAMES_IN_TOOLTIP);
	const names = [
		...named.map(({ face }) => face.name),
		boxes.length > named.length ? ELLIPSIS : "",
	];
	if (kind === "fold")
		return [`${counted(boxes.length, "frame")} in a chain`, "Click to unfold", ...names];
	/** @param {"a" | "b"} side */
	const total = (side) =>
		figure(
			scene,
			boxes.reduce((sum, box) => sum + box[side], 0),
			side,
		);
	return [
		`${integer(boxes.length)} narrow boxes`,
		"Click to open",
		...(scene.diff
			? [`before  ${total("a")}`, `after   ${total("b")}`]
			: [`total  ${total("a")}`]),
	];
}

/**
 * The least of 1, 2, 5, 10, 20 and so on that is at least this large.
 * @param {number} least
 */
export function roundStep(least) {
	const power = 10 ** Math.floor(Math.log10(least));
	return ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power;
}

/**
 * @param {Unit} unit
 * @param {Zoom} zoom
 * @param {number} width
 * @param {Ruler} measure
 */
export function drawAxis(unit, { from, to }, width, measure) {
	const scale = width / (to - from);
	const step = roundStep(Math.max(1, TICK_SPACING / scale));
	const [size, symbol] = prefixOf(unit, step);
	const ticks = [];
	for (let i = 0; i < width / TICK_SPACING; i++) {
		const at = (Math.ceil(from / step) + i) * step;
		const x = (at - from) * scale;
		const text = `${integer(at / size)} ${symbol}`;
		if (x + measure(text) + 2 * PADDING > width) break;
		ticks.push(
			svg("rect", { x, y: PADDING, width: 1, height: ROW - PADDING }),
			svg("text", { x: x + PADDING + 1, y: BASELINE }, text),
		);
	}
	return ticks;
}

/** @param {string} color */
export const drawSwatch = (color) =>
	svg(
		"svg",
		{ class: `swatch ${color}`, width: 12, height: 12 },
		svg("rect", { width: 12, height: 12, rx: 2 }),
	);

/** The fills of what a diff added and removed, as in svg.c. */
export const defineStripes = () =>
	svg(
		"defs",
		{},
		...Object.entries({ added: 45, removed: -45 }).map(([name, angle]) =>
			svg(
				"pattern",
				{
					id: `flamegraph-${name}`,
					width: 6,
					height: 6,
					patternUnits: "userSpaceOnUse",
					patternTransform: `rotate(${angle})`,
				},
				svg("path", { class: "ground", d: "M0 0h6v6H0z" }),
				svg("path", { class: "stripe", d: "M0 0h2v6H0z" }),
			),
		),
	);
