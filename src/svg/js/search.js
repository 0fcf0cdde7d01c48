/*
 * search.js
 *		Finds the frames whose name, file or module matches what the user typed.
 *
 * Names are full of punctuation, so text counts as itself as well as a regular
 * expression.  One of those may backtrack for hours, so it runs in a worker.
 */
import { FRAME, OTHER, descendants, weightOf } from "./scene.js";
import { percent } from "./words.js";
/** @import { Box, Face, Scene } from "./scene.js" */

const PATIENCE_MS = 2000;

/**
 * @typedef {object} Matches
 * @property {Set<Face>} faces
 * @property {Box[]} boxes the heaviest first
 * @property {Set<Box>} holders those boxes and their ancestors
 * @property {string} summary
 */

/* The whole of the worker, which gets this function as text. */
function matchInWorker() {
	addEventListener("message", ({ data: { pattern, texts } }) => {
		postMessage("started");
		postMessage(texts.filter((/** @type {string} */ text) => pattern.test(text)));
	});
}

/**
 * The texts that match, or undefined if that took too long or was called off.
 * @param {RegExp} pattern
 * @param {string[]} texts
 * @param {AbortSignal} signal
 * @returns {Promise<string[] | undefined>}
 */
function matchPattern(pattern, texts, signal) {
	const url = URL.createObjectURL(
		new Blob([`(${matchInWorker})()`], { type: "text/javascript" }),
	);
	const worker = new Worker(url);
	return new Promise((resolve) => {
		const giveUp = () => resolve(undefined);
		signal.addEventListener("abort", giveUp);
		worker.addEventListener("error", giveUp);
		worker.addEventListener("message", ({ data }) =>
			data === "started" ? setTimeout(giveUp, PATIENCE_MS) : resolve(data),
		);
		worker.postMessage({ pattern, texts });
	}).finally(() => {
		worker.terminate();
		URL.revokeObjectURL(url);
	});
}

/** @param {string} text */
function asPattern(text) {
	try {
		return /[\\^$.*+?()[\]{}|]/.test(text) ? new RegExp(text, "i") : undefined;
	} catch {
		return undefined;
	}
}

/**
 * A stack counts once, however many of its frames match.
 * @param {Scene} scene
 * @param {Set<Face>} faces
 */
function describeShare(scene, faces) {
	let a = 0,
		b = 0,
		unsure = false;
	for (const box of descendants(scene.root, ({ face }) => !faces.has(face))) {
		unsure ||= box.face.kind === OTHER;
		if (faces.has(box.face)) {
			a += box.a;
			b += box.b;
		}
	}
	if (a + b === 0) return unsure ? "No match among the frames kept" : "No match";
	const share = scene.diff
		? `${percent(a, scene.root.a)} before, ${percent(b, scene.root.b)} after`
		: percent(a, scene.root.a);
	return `Matched ${unsure ? "at least " : ""}${share}`;
}

/**
 * @param {Scene} scene
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {Promise<Matches>}
 */
export async function findMatches(scene, text, signal) {
	/** @param {Face} face */
	const textsOf = ({ name, file, module }) => [name, file, module].filter(Boolean);

	const frames = descendants(scene.root).filter(({ face }) => face.kind === FRAME);
	const allFaces = [...new Set(frames.map(({ face }) => face))];
	const texts = [...new Set(allFaces.flatMap(textsOf))];
	const pattern = asPattern(text);
	const byPattern = pattern ? await matchPattern(pattern, texts, signal) : [];
	const literally = texts.filter((one) => one.toLowerCase().includes(text.toLowerCase()));
	const matched = new Set(literally.concat(byPattern ?? []));

	const faces = new Set(allFaces.filter((face) => textsOf(face).some((one) => matched.has(one))));
	const boxes = frames.filter(({ face }) => faces.has(face));
	const holders = new Set(boxes);
	for (const { parent } of holders) if (parent) holders.add(parent);
	boxes.sort((x, y) => weightOf(y) - weightOf(x));
	const summary = byPattern ? describeShare(scene, faces) : "Too slow a pattern: make it simpler";
	return { faces, boxes, holders, summary };
}
