/*
 * downloads.js
 *		Saves what a panel shows as a file.
 */
import { html } from "../../../../svg/js/dom.js";
import { fetchAnswer } from "./api.js";
import { menu } from "./widgets.js";
/** @import { Child } from "../../../../svg/js/dom.js" */
/** @import { Arguments } from "./api.js" */

/**
 * Memory in use does not add up over time, so a picture or a file has the mean profile's.
 * @param {Arguments} args
 * @returns {Arguments}
 */
export const averaging = (args) => (args.id ? args : { ...args, mean: true });

/**
 * @param {string} name
 * @param {string | Uint8Array} content
 */
function save(name, content) {
	const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
	html("a", { href, download: name }).click();
	setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/**
 * @param {"pprof" | "speedscope"} format
 * @param {string} stem
 * @param {Arguments} args
 */
async function saveProfile(format, stem, args) {
	const {
		rows: [{ file }],
	} = await fetchAnswer(format, averaging(args), new AbortController().signal);
	if (file === null) throw new Error("There are no profiles to save.");
	if (format === "pprof")
		save(
			`${stem}.pb.gz`,
			Uint8Array.from(atob(file), (byte) => byte.charCodeAt(0)),
		);
	else save(`${stem}.speedscope.json`, file);
}

/**
 * @param {string} stem of the files' names
 * @param {() => string | undefined} picture gives the one that is shown, if any
 * @param {Record<string, Arguments>} sides by name; a lone one has the name ""
 * @param {Child[]} caveats how the files differ from what is shown
 */
export function downloadMenu(stem, picture, sides, caveats) {
	/**
	 * @param {string} label
	 * @param {() => Promise<void>} download
	 */
	const item = (label, download) =>
		html(
			"button",
			{ class: "item", click: () => download().catch((error) => alert(error.message)) },
			label,
		);
	const formats = /** @type {const} */ (["pprof", "speedscope"]);
	return menu("Download", ["Download"], () => {
		const svg = picture();
		return [
			svg && item("SVG", async () => save(`${stem}.svg`, svg)),
			...Object.entries(sides).flatMap(([side, args]) =>
				formats.map((format) =>
					item(side ? `${format}, ${side}` : format, () =>
						saveProfile(format, side ? `${stem}-${side}` : stem, args),
					),
				),
			),
			...caveats.map((caveat) => caveat && html("small", {}, caveat)),
		];
	});
}
