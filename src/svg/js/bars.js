/*
 * bars.js
 *		Where the boxes go at one zoom: the bars that there is room to draw.
 */
import { pathTo } from "./scene.js";
/** @import { Box, Scene } from "./scene.js" */

// In pixels, as in svg.c
const MIN_BOX = 1;

// Rows drawn below the box that is zoomed to
const MAX_ROWS = 500;

// Among several threads, narrow stacks are cut short, so that the next thread stays in sight.
const SHALLOW_ROWS = 12,
	MIN_DEEP_BOX = 12;

/**
 * The box that is zoomed to, and the part of it that fills the width.
 * @typedef {{focus: Box, from: number, to: number}} Zoom
 */

/**
 * One box, a folded chain, or adjoining siblings too narrow or deep to draw.
 * @typedef {object} Bar
 * @property {"box" | "fold" | "slivers"} kind
 * @property {Box[]} boxes
 * @property {Bar | undefined} above
 * @property {number} row
 * @property {number} x
 * @property {number} width
 */

/**
 * The bars, depth-first.  In call order, each thread gets rows of its own.
 * @param {Scene} scene
 * @param {Zoom} zoom
 * @param {number} width in pixels
 * @param {Map<Box, Box[]>} folds those that the user has not opened
 */
export function placeBars(scene, { focus, from, to }, width, folds) {
	const scale = width / (to - from);
	const path = pathTo(focus);
	const sharesRows = scene.axis && focus === scene.root && focus.children.length > 1;

	/**
	 * @param {Bar["kind"]} kind
	 * @param {Box[]} boxes
	 * @param {Bar | undefined} above
	 * @returns {Bar}
	 */
	function makeBar(kind, boxes, above) {
		const start = Math.max(boxes[0].start, from);
		const end = Math.min(boxes[kind === "slivers" ? boxes.length - 1 : 0].end, to);
		const pixels = Math.max((end - start) * scale, MIN_BOX);
		return { kind, boxes, above, row: 0, x: (start - from) * scale, width: pixels };
	}

	/**
	 * A fold opens if it would hide the box that is zoomed to.
	 * @param {Box} box
	 */
	function closedFoldAt(box) {
		const fold = folds.get(box);
		const last = fold?.at(-1);
		const hides = last && path[box.depth] === box && path[last.depth + 1]?.parent !== last;
		return hides ? undefined : fold;
	}

	/**
	 * @param {Bar} bar
	 * @param {number} rowsDown from the box that is zoomed to, or from its thread
	 */
	function barsBelow(bar, rowsDown) {
		const parent = bar.boxes[bar.boxes.length - 1];
		const onPath = path[parent.depth + 1];
		const minBox = sharesRows && rowsDown > SHALLOW_ROWS ? MIN_DEEP_BOX : MIN_BOX;
		/** @type {[Bar["kind"], Box[]][]} */
		const groups = [];
		for (const box of onPath ? [onPath] : parent.children) {
			if (box.end <= from || box.start >= to) continue;
			const [kind, boxes] = groups.at(-1) ?? [];
			const fold = closedFoldAt(box);
			if ((box.end - box.start) * scale >= minBox && rowsDown < MAX_ROWS)
				groups.push(fold ? ["fold", fold] : ["box", [box]]);
			else if (
				kind === "slivers" &&
				boxes &&
				(box.start - boxes[boxes.length - 1].end) * scale < MIN_BOX
			)
				boxes.push(box);
			else groups.push(["slivers", [box]]);
		}
		return groups.map(([kind, boxes]) => makeBar(kind, boxes, bar));
	}

	const bars = [];
	const pending = [makeBar("box", [scene.root], undefined)];
	let rows = 0,
		focusRow = Infinity;
	for (let bar; (bar = pending.pop()); ) {
		const [box] = bar.boxes;
		if (bar.above) bar.row = scene.axis && box.depth === 1 ? rows : bar.above.row + 1;
		if (box === focus || (scene.axis && box.depth === 1 && focus === scene.root))
			focusRow = bar.row;
		rows = Math.max(rows, bar.row + 1);
		bars.push(bar);
		if (bar.kind !== "slivers")
			for (const below of barsBelow(bar, bar.row + 1 - focusRow).reverse())
				pending.push(below);
	}
	return bars;
}

/**
 * The zoom that opens a bar of slivers.  If they would still be too narrow to
 * see, it takes only those around the pointer.
 * @param {Bar} bar
 * @param {Zoom} zoom the present one
 * @param {number} width in pixels
 * @param {number} x of the pointer
 * @returns {Zoom}
 */
export function openSlivers({ boxes }, zoom, width, x) {
	const [first] = boxes;
	if (boxes.length === 1 || !first.parent)
		return { focus: first, from: first.start, to: first.end };

	const start = Math.max(first.start, zoom.from);
	const end = Math.min(boxes[boxes.length - 1].end, zoom.to);
	const at = zoom.from + ((zoom.to - zoom.from) * x) / width;
	const pointed = boxes.find((box) => box.end > at) ?? first;
	const length = Math.min(end - start, ((pointed.end - pointed.start) * width) / MIN_DEEP_BOX);
	const from = Math.max(start, Math.min(Math.floor(at - length / 2), end - length));
	return { focus: first.parent, from, to: from + length };
}
