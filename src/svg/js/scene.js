/*
 * scene.js
 *		Reads the scene that scene_json.c writes, as a tree of boxes.
 *
 * Texts are given by their number.  A face is what the boxes of a function
 * share: [kind, name, characters that its short name skips, file, module,
 * lines, colour].  The boxes come depth-first, each as one of these:
 *
 *		[face, depth, total]
 *		[face, depth, before, after, colour]	in a diff
 *		[face, depth, total, gap, length]		in call order
 *		face									all else is as in the box before, its parent
 *
 * The gap is from the previous sibling's end, or else from the parent's start.
 */

const SCENE_VERSION = 1;

// BoxKind, in boxes.h
export const FRAME = 0,
	THREAD = 2,
	OTHER = 3;

/** @typedef {[size: number, symbol: string][]} Unit */

/**
 * @typedef {object} Face
 * @property {number} kind
 * @property {string} name
 * @property {string} shortName
 * @property {string} file
 * @property {string} module
 * @property {string} lines
 * @property {string} color
 * @property {number} hash
 */

/**
 * @typedef {object} Box
 * @property {Face} face
 * @property {Box | undefined} parent
 * @property {Box[]} children
 * @property {number} depth
 * @property {number} start
 * @property {number} end
 * @property {number} a the total, or in a diff that before
 * @property {number} b that after, or 0
 * @property {string} color
 * @property {number} key names its stack, and stays when the weights change
 */

/**
 * @typedef {object} Scene
 * @property {Box} root
 * @property {string} summary
 * @property {string} note on what was pruned
 * @property {boolean} inverted
 * @property {boolean} [cutsAtLeaf] whether leaves have lost their callees, so that a self is a total
 * @property {boolean} timed whether starts and ends are nanoseconds
 * @property {Unit} unit
 * @property {Unit} [axis] in call order alone
 * @property {[color: string, label: string][]} legend
 * @property {{scaled: boolean, a: number, b: number}} [diff] the scale
 * @property {{a: number, b: number}} divisors by which to show each side's weights as means
 * @property {{box: Box, color: string, change: string}[]} highlights
 */

/**
 * A step of a hash like FNV-1a, over a whole word.
 * @param {number} hash
 * @param {number} word
 */
function mix(hash, word) {
	const product = Math.imul(hash ^ word, 16777619);
	return (product ^ (product >>> 15)) >>> 0;
}

/** @param {string} text */
function hashText(text) {
	let hash = 2166136261;
	for (let i = 0; i < text.length; i++) hash = mix(hash, text.charCodeAt(i));
	return hash;
}

/**
 * @param {number[]} fields
 * @param {string[]} texts
 * @returns {Face}
 */
function readFace([kind, nameId, skipped, ...rest], texts) {
	const name = texts[nameId];
	const [file, module, lines, color] = rest.map((id) => texts[id]);
	const shortName = [...name].slice(skipped).join("");
	return { kind, name, shortName, file, module, lines, color, hash: hashText(`${name} ${file}`) };
}

/**
 * Siblings may look alike: two calls in call order, or two lines of a function.
 * @param {Box} box
 * @param {Map<number, number>} uses by key, how many boxes have had it
 */
function assignKey(box, uses) {
	const key = mix(box.parent?.key ?? 0, box.face.hash);
	const used = uses.get(key) ?? 0;
	uses.set(key, used + 1);
	box.key = used === 0 ? key : mix(key, hashText(String(used)));
}

/**
 * @param {string} json
 * @returns {Scene}
 */
export function readScene(json) {
	const data = JSON.parse(json);
	if (data.version !== SCENE_VERSION)
		throw new Error("The extension and pgprofile are of different releases. Install the same.");

	/** @type {Face[]} */
	const faces = data.faces.map((/** @type {number[]} */ face) => readFace(face, data.texts));
	/** @type {Box[]} */
	const boxes = [];
	/** @type {Box[]} */
	const path = [];
	const uses = new Map();
	for (const item of data.boxes) {
		let box;
		if (typeof item === "number") {
			const parent = boxes[boxes.length - 1];
			box = { ...parent, face: faces[item], parent, children: [], depth: parent.depth + 1 };
		} else {
			const [face, depth, a, ...rest] = item;
			const [b, color] = data.diff ? rest : [0];
			const [gap, length] = data.axis ? rest : [0, a + b];
			const parent = path[depth - 1];
			const start = gap + (parent?.children.at(-1)?.end ?? parent?.start ?? 0);
			box = {
				face: faces[face],
				parent,
				children: [],
				depth,
				start,
				end: start + length,
				a,
				b,
				color: data.texts[color],
				key: 0,
			};
		}
		if (!data.diff || box.face.kind === OTHER) box.color = box.face.color;
		assignKey(box, uses);
		box.parent?.children.push(box);
		boxes.push((path[box.depth] = box));
	}

	/** @type {[number, string, string][]} */
	const listed = data.diff?.highlights ?? [];
	const highlights = listed.map(([box, color, change]) => ({ box: boxes[box], color, change }));
	const { summary, note, inverted, timed, unit, axis, legend, diff } = data;
	return {
		root: boxes[0],
		summary,
		note,
		inverted,
		timed,
		unit,
		axis,
		legend,
		diff,
		highlights,
		divisors: { a: 1, b: 1 },
	};
}

/**
 * A box and its descendants, depth-first.  Stacks are too deep for recursion.
 * @param {Box} top
 * @param {(box: Box) => boolean} enters whether to go on below a box
 */
export function descendants(top, enters = () => true) {
	const found = [];
	const pending = [top];
	for (let box; (box = pending.pop()); ) {
		found.push(box);
		for (let i = enters(box) ? box.children.length : 0; i-- > 0; )
			pending.push(box.children[i]);
	}
	return found;
}

/**
 * The boxes from the root down to this one.
 * @param {Box} last
 */
export function pathTo(last) {
	const path = [last];
	for (let box = last.parent; box; box = box.parent) path.push(box);
	return path.reverse();
}

/**
 * @param {Box} box
 * @param {"a" | "b"} side
 */
export const selfOf = (box, side) =>
	Math.max(
		0,
		box.children.reduce((rest, child) => rest - child[side], box[side]),
	);

/** @param {Box} box */
export const weightOf = (box) => box.a + box.b;
