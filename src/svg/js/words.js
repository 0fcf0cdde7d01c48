/*
 * words.js
 *		Weights in units that people read, and tooltips, as in text.c and scene.c.
 */
import { OTHER, selfOf } from "./scene.js";
/** @import { Box, Scene, Unit } from "./scene.js" */

export const MINUS = "\u2212";

/** @param {number} value */
export const integer = (value) => Math.round(value).toLocaleString("en-US");

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${integer(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @param {Unit} unit
 * @param {number} weight
 */
export const prefixOf = (unit, weight) => unit.findLast(([size]) => size <= weight) ?? unit[0];

/** @param {number} value */
export function rounded(value) {
	const unit = value < 10 ? 100 : 10;
	return value >= 100 ? integer(value) : String(Math.round(value * unit) / unit);
}

/**
 * @param {Unit} unit
 * @param {number} weight
 */
export function amount(unit, weight) {
	const [size, symbol] = prefixOf(unit, Math.abs(weight));
	return `${rounded(weight / size)} ${symbol}`.replace(/^1 samples$/, "1 sample");
}

/**
 * @param {Unit} unit
 * @param {number} position
 */
function instant(unit, position) {
	const [size, symbol] = prefixOf(unit, position);
	if (size < 1000) return amount(unit, position);
	return `${Math.floor(position / (size / 1000)) / 1000} ${symbol}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
	const fraction = part && part / whole;
	return fraction > 0 && fraction < 0.0001 ? "<0.01%" : `${rounded(100 * fraction)}%`;
}

/**
 * A weight and its share of that side: "12 ms (3.4%)".
 * @param {Scene} scene
 * @param {number} weight
 * @param {"a" | "b"} side
 */
export function figure(scene, weight, side) {
	const shown = amount(scene.unit, weight / scene.divisors[side]);
	return weight ? `${shown} (${percent(weight, scene.root[side])})` : "0";
}

/**
 * @param {Scene} scene
 * @param {NonNullable<Scene["diff"]>} scale
 * @param {Box} box
 */
function describeChange({ unit, divisors }, scale, { a, b }) {
	if (a === 0 || b === 0) return a === 0 ? "added" : "removed";
	if (scale.a === 0) return "unknown, for want of a scale";
	const delta = (b * scale.a - a * scale.b) / scale.a;
	if (delta === 0) return "none";
	const sign = delta > 0 ? "+" : MINUS;
	const change = sign + amount(unit, Math.round(Math.abs(delta)) / divisors.b);
	if (b - delta <= 0) return change;
	const note = scale.scaled ? " after scaling" : "";
	return `${change} (${sign}${percent(Math.abs(delta), b - delta)})${note}`;
}

/**
 * The figures that a box has, by name.  The first row of an inverted graph
 * has its functions' self weights, and the rows below divide those among the callers.
 * @param {Scene} scene
 * @param {Box} box
 * @param {"a" | "b"} side
 */
function figuresOf(scene, box, side) {
	const total = figure(scene, box[side], side);
	if (box.face.kind === OTHER || scene.cutsAtLeaf || (scene.inverted && box.depth > 1))
		return [["total", total]];
	if (scene.inverted && box.depth === 1) return [["self", total]];
	return [
		["total", total],
		["self", figure(scene, selfOf(box, side), side)],
	];
}

/**
 * The lines of a box's tooltip.  The second is its place, and may be empty.
 * @param {Scene} scene
 * @param {Box} box
 */
export function describeBox(scene, box) {
	const { kind, name, file, module, lines } = box.face;
	const place =
		kind === OTHER ? "frames too light to be kept in this picture" : (file || module) + lines;
	if (scene.diff) {
		const sides = /** @type {const} */ (["a", "b"]);
		const [before, after] = sides.map((side) =>
			figuresOf(scene, box, side)
				.map((pair) => pair.join(" "))
				.join(", "),
		);
		const change = describeChange(scene, scene.diff, box);
		return [name, place, `before  ${before}`, `after   ${after}`, `change  ${change}`];
	}
	const figures = figuresOf(scene, box, "a");
	if (scene.axis && scene.timed && box.depth > 1) {
		const length = amount(scene.axis, box.end - box.start);
		figures.unshift(["start", `${instant(scene.axis, box.start)}, for ${length}`]);
	}
	return [name, place, ...figures.map(([label, text]) => label.padEnd(7) + text)];
}
