/*
 * missing.js
 *		Says which debug files a graph lacks, and how to upload them.
 */
import { html } from "../../../../svg/js/dom.js";
import { descendants } from "../../../../svg/js/scene.js";
import { QueryError } from "./api.js";
import { copyButton } from "./widgets.js";
/** @import { Scene } from "../../../../svg/js/scene.js" */
/** @import { Arguments, Ask } from "./api.js" */

const MAX_NAMED = 3;

/** @param {string} word */
const forShell = (word) => (/^[\w.@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** @param {Scene} scene */
const mayLackNames = (scene) =>
	descendants(scene.root).some(
		({ face }) =>
			face.name === "[unknown]" ||
			(face.module !== "[source map]" && /\.([cm]?js|(js)?bundle)\b/.test(face.file)),
	);

/** @param {{store: string, type: string, id: string | null, release: string | null}} file */
function uploadCommand({ store, type, id, release }) {
	const option = id ? "" : ` --release ${release ? forShell(release) : "RELEASE"}`;
	const operand = type === "native" ? "DEBUG_FILE" : "DIRECTORY_OF_MAPS";
	return `pgprofile upload --store ${forShell(store)}${option} ${operand}`;
}

/**
 * A notice, if any are missing.  The query reads rows, so other graphs are spared it.
 * @param {Ask} ask
 * @param {Scene} scene
 * @param {Arguments} args
 */
export async function describeMissingFiles(ask, scene, { service, kind, from, to }) {
	if (!mayLackNames(scene)) return undefined;

	// The graph is still right if the store has no such view yet, or the role may not read it.
	const files = await ask("missing", { service, kind, from, to }).catch((error) => {
		if (error instanceof QueryError) return [];
		throw error;
	});
	if (files.length === 0) return undefined;

	const names = files
		.slice(0, MAX_NAMED)
		.map(({ id, path }) => (path && id ? `${path} (${id})` : (path ?? id)));
	const command = uploadCommand(files[0]);
	const lacksRelease = !files[0].id && !files[0].release;
	return html(
		"p",
		{ class: "notice missing" },
		`Names are missing for ${names.join(", ")}${files.length > MAX_NAMED ? " and more" : ""}. `,
		lacksRelease ? "Tag the profiles with their release, and run " : "To name the first, run ",
		html("code", {}, command),
		" ",
		copyButton("Copy", () => command),
	);
}
