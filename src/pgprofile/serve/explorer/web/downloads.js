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
	} = await fetchAnswer(format, args, new AbortController().signal);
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
 * @param {() => string | undefined} picture
 * @param {Record<string, Arguments>} sides by name; a lone one has the name ""
 * @param {Child[]} caveats how the files differ from what is shown
 */
export function downloadMenu(stem, picture, sides, caveats) {
	/**
	 * @param {string} label
	 * @param {() => unknown} click
	 */
	const item = (label, click) => html("button", { class: "item", click }, label);
	const formats = /** @type {const} */ (["pprof", "speedscope"]);
	return menu("Download", ["Download"], () => {
		const svg = picture();
		return [
			svg && item("SVG", () => save(`${stem}.svg`, svg)),
			...Object.entries(sides).flatMap(([side, args]) =>
				formats.map((format) =>
					item(side ? `${format}, ${side}` : format, () =>
						saveProfile(format, side ? `${stem}-${side}` : stem, args).catch((error) =>
							alert(error.message),
						),
					),
				),
			),
			...caveats.map((caveat) => caveat && html("small", {}, caveat)),
		];
	});
}
