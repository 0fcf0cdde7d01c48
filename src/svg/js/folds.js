/*
 * folds.js
 *		Finds the chains of frames that only pass a call on, such as middleware.
 *
 * A chain's first and last frames stay in sight, and those between fold into
 * one row.  It ends where the application calls a library, or the reverse.
 */
import { FRAME, descendants, weightOf } from "./scene.js";
/** @import { Box, Scene } from "./scene.js" */

// In a merge, a stray sample branches off almost every frame.
const MIN_PASSED_ON = 0.98;
const MIN_FOLDED = 3;

// In call order every lone sample is a chain, and a fold puts neighbours' rows
// out of line.  So only a library's long chains fold there, if they last a while.
const IN_CALL_ORDER = { minFolded: 10, minShare: 0.005 };

/** @param {Box} box */
const originOf = (box) => box.face.color.replace(/\d+$/, "");

/**
 * @param {Box} first
 * @param {Set<Box>} listed boxes that must stay in sight
 */
function chainFrom(first, listed) {
	/** @param {Box} box */
	const isLink = (box) =>
		box.face.kind === FRAME &&
		originOf(box) === originOf(first) &&
		weightOf(box) >= MIN_PASSED_ON * weightOf(first);

	const chain = [first];
	for (let box = first.children.find(isLink); box; box = box.children.find(isLink)) {
		chain.push(box);
		if (listed.has(box)) break;
	}
	return chain;
}

/**
 * The boxes of each fold, by the first of them.
 * @param {Scene} scene
 */
export function findFolds(scene) {
	/** @type {Map<Box, Box[]>} */
	const folds = new Map();
	const listed = new Set(scene.highlights.map(({ box }) => box));
	const chained = new Set();
	for (const box of descendants(scene.root)) {
		if (box.face.kind !== FRAME || chained.has(box)) continue;
		const chain = chainFrom(box, listed);
		chain.forEach((link) => chained.add(link));
		const between = chain.slice(1, -1);
		const isWorthIt =
			!scene.axis ||
			(between.length >= IN_CALL_ORDER.minFolded &&
				originOf(box) === "lib" &&
				box.end - box.start >= IN_CALL_ORDER.minShare * scene.root.end);
		if (between.length >= MIN_FOLDED && isWorthIt) folds.set(between[0], between);
	}
	return folds;
}

/**
 * The folds that the user has not opened.  An inverted graph is read for who calls
 * a function, so the caller of its first row, or of the box zoomed to, stays in sight.
 * @param {Scene} scene
 * @param {Map<Box, Box[]>} folds
 * @param {Box} focus
 * @param {(box: Box) => boolean} wasOpened whether a fold that began at this box was
 */
export function closedFolds({ inverted }, folds, focus, wasOpened) {
	const closed = [...folds.values()]
		.filter(([first, second]) => !wasOpened(first) && !wasOpened(second))
		.map((fold) => {
			const hidesCaller = inverted && (fold[0].depth === 2 || fold[0].parent === focus);
			return hidesCaller ? fold.slice(1) : fold;
		});
	return new Map(closed.map((fold) => [fold[0], fold]));
}
