/*
 * search.js
 *		Finds the frames and threads that match what the user typed.
 *
 * Names are full of punctuation, so the text is first looked for as it is, in
 * names, files and modules.  Failing that, it is a place such as "views.py:22",
 * or else a regular expression.  One of those may backtrack for hours, so it
 * runs in a worker.
 */
import { FRAME, OTHER, THREAD, descendants, weightOf } from "./scene.js";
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

/**
 * A word in brackets, such as "[vdso]", is a name even if the picture lacks it.
 * @param {string} text
 */
function asPattern(text) {
	if (/^[[(][\w .:-]*[\])]?$/.test(text)) return undefined;
	try {
		return /[\\^$.*+?()[\]{}|]/.test(text) ? new RegExp(text, "i") : undefined;
	} catch {
		return undefined;
	}
}

/**
 * A scene has only the first and last line at which each function was sampled.
 * The path may be the end of a file's, or longer, as in a traceback.
 * @param {Face} face
 * @param {string} path in lower case
 * @param {number} line
 */
function spansLine({ file, lines }, path, line) {
	const [first, last = first] = lines.slice(":".length).split("-").map(Number);
	const own = file.toLowerCase();
	const isInFile = own.endsWith(path) || path.endsWith(`/${own}`);
	return lines !== "" && isInFile && first <= line && line <= last;
}

/**
 * The faces that match, and how the text was read.  Undefined if that took too long.
 * @param {Face[]} faces
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {Promise<{found: Face[], reading: string} | undefined>}
 */
async function matchFaces(faces, text, signal) {
	/** @param {Face} face */
	const textsOf = ({ name, file, module }) => [name, file, module].filter(Boolean);
	/** @param {(one: string) => boolean} matches */
	const having = (matches) => faces.filter((face) => textsOf(face).some(matches));

	const lower = text.toLowerCase();
	const literally = having((one) => one.toLowerCase().includes(lower));
	if (literally.length > 0) return { found: literally, reading: "" };

	const [, path, line] = /^(.+?):(\d+)(?:[-:]\d+)?$/.exec(lower) ?? [];
	const atLine = path ? faces.filter((face) => spansLine(face, path, Number(line))) : [];
	const pattern = asPattern(text);
	if (atLine.length > 0 || !pattern)
		return { found: atLine, reading: ` (the function around line ${line})` };

	const texts = await matchPattern(pattern, [...new Set(faces.flatMap(textsOf))], signal);
	const matched = new Set(texts);
	return texts && { found: having((one) => matched.has(one)), reading: " (as a pattern)" };
}

/**
 * A stack counts once, however many of its frames match.
 * @param {Scene} scene
 * @param {Set<Face>} faces
 * @param {string} reading
 */
function describeShare(scene, faces, reading) {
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
	return `Matched ${unsure ? "at least " : ""}${share}${reading}`;
}

/**
 * @param {Scene} scene
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {Promise<Matches>}
 */
export async function findMatches(scene, text, signal) {
	const named = descendants(scene.root).filter(({ face }) => [FRAME, THREAD].includes(face.kind));
	const match = await matchFaces([...new Set(named.map(({ face }) => face))], text, signal);
	const faces = new Set(match?.found);
	const boxes = named.filter(({ face }) => faces.has(face));
	const holders = new Set(boxes);
	for (const { parent } of holders) if (parent) holders.add(parent);
	boxes.sort((x, y) => weightOf(y) - weightOf(x));
	const summary = match
		? describeShare(scene, faces, match.reading)
		: "Too slow a pattern: make it simpler";
	return { faces, boxes, holders, summary };
}
