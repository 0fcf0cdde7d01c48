/*
 * detail.js
 *		Fills in what a picture pruned, from a picture of fewer stacks.
 *
 * Keeping only the stacks that have a few of the names on the way to a box
 * keeps all of that box, and little else.  So all the room goes to it.
 */
import { OTHER, descendants, pathTo, weightOf } from "../../../../svg/js/scene.js";
/** @import { Box, Scene } from "../../../../svg/js/scene.js" */

// As queries/parts/detail_in_focus.sql has
const PATTERNS = 3;

/**
 * @param {Box} top
 * @param {number} from
 * @param {number} to
 */
export const isPruned = (top, from, to) =>
	descendants(top).some(
		({ face, start, end }) => face.kind === OTHER && start < to && end > from,
	);

/**
 * A name may have lost a hash to group_by "stable", or its end to the picture,
 * so the pattern is its longest plain word, which surely is in the real name.
 * @param {Box} box
 */
const patternFor = ({ face }) =>
	(face.name.replace(/\\(x..|u....)/g, " ").match(/[\w./:]+/g) ?? [""]).reduce((longest, word) =>
		word.length > longest.length ? word : longest,
	);

/**
 * Patterns for the box, and for its callers where most weight went elsewhere.
 * @param {Box} box
 */
export function focusArguments(box) {
	/** @param {Box} one */
	const share = (one) => (one === box ? 0 : weightOf(one) / weightOf(one.parent ?? one));
	const telling = pathTo(box)
		.slice(1)
		.sort((a, b) => share(a) - share(b));
	const patterns = [...new Set(telling.map(patternFor).filter(Boolean))].slice(0, PATTERNS);
	return Object.fromEntries(patterns.map((pattern, i) => [`focus${i + 1}`, pattern]));
}

/**
 * Gives a box the descendants that its twin has in a more detailed scene.  If
 * profiles have arrived or gone in between, those are scaled to fit.
 * @param {Box} box
 * @param {Scene} detail
 * @returns {boolean} whether the two agreed
 */
export function graft(box, detail) {
	let twins = [detail.root];
	for (const { face } of pathTo(box).slice(1))
		twins = twins.flatMap(({ children }) =>
			children.filter((child) => child.face.name === face.name),
		);
	/** @param {Box} twin */
	const distance = ({ a, b }) => Math.abs(a - box.a) + Math.abs(b - box.b);
	const [twin] = twins.sort((one, other) => distance(one) - distance(other));
	if (!twin) return false;

	const [byA, byB] = [box.a / (twin.a || 1), box.b / (twin.b || 1)];
	box.children = twin.children;
	for (const parent of descendants(box)) {
		let { start } = parent;
		for (const child of parent.children) {
			const [a, b] = [child.a * byA, child.b * byB];
			Object.assign(child, { parent, a, b, start, end: start + a + b });
			start = child.end;
		}
	}
	return distance(twin) === 0;
}
