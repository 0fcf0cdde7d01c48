/*
 * detail.js
 *		Fills in what a picture pruned, from a picture of fewer stacks.
 *
 * Keeping only the stacks that have a few of the names on the way to a box
 * keeps all of that box, and little else.  So all the room goes to it.
 */
import { OTHER, descendants, pathTo, weightOf } from "../../svg/js/scene.js";
/** @import { Box, Scene } from "../../svg/js/scene.js" */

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
 * Gives a box the descendants that its twin has in a more detailed scene.
 * @param {Box} box
 * @param {Scene} detail
 * @param {boolean} keepsColors false where those are relative to the whole scene
 */
export function graft(box, detail, keepsColors) {
	let twins = [detail.root];
	for (const { face } of pathTo(box).slice(1))
		twins = twins.flatMap(({ children }) =>
			children.filter((child) => child.face.name === face.name),
		);
	const twin = twins.find(({ a, b }) => a === box.a && b === box.b);

	// Profiles have arrived since, and the two no longer add up.
	if (!twin) return false;

	const colors = new Map(descendants(box).map(({ key, color }) => [key, color]));
	const shift = box.start - twin.start;
	box.children = twin.children;
	for (const child of box.children) child.parent = box;
	for (const grafted of descendants(box).slice(1)) {
		grafted.start += shift;
		grafted.end += shift;
		if (!keepsColors) grafted.color = colors.get(grafted.key) ?? "plain";
	}
	return true;
}
