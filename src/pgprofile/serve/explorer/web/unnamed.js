/*
 * unnamed.js
 *		The builds and bundles whose frames lack names, and how to upload their debug files.
 */
import { html } from "../../../../svg/js/dom.js";
import { integer, percent } from "../../../../svg/js/words.js";
import { QueryError } from "./api.js";
import { Panel } from "./panel.js";
import { rangeArguments } from "./time.js";
import { copyButton } from "./widgets.js";
/** @import { Arguments, Ask } from "./api.js" */
/** @import { Context } from "./context.js" */

/**
 * A row of the query "unnamed".
 * @typedef {object} Missing
 * @property {"native" | "source map"} type
 * @property {string | null} id
 * @property {string | null} path
 * @property {string | null} release of a bundle that has no id
 * @property {string} metric
 * @property {number | null} share
 * @property {number} builds how many there are in all
 * @property {string | null} store null on a coordinator, whose shards keep the files
 */

/** @param {string} word for a POSIX shell */
const quoted = (word) => (/^[\w@+.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @param {Missing} missing */
function describeRemedy({ type, id, release, store }) {
	if (type !== "native" && !id && !release)
		return [html("small", {}, "Its profiles need the tag release, or the bundle a debug id.")];
	const command = [
		`pgprofile upload --store=${quoted(store ?? "STORE-OF-EACH-SHARD")}`,
		...(release ? [`--release=${quoted(release)}`] : []),
		type === "native" ? "DEBUG-FILE" : "DIRECTORY-OF-MAPS",
	].join(" ");
	return [html("code", {}, command), copyButton("Copy", () => command)];
}

/** @param {Missing} missing */
function describeMissing(missing) {
	const { type, id, path, release, metric, share } = missing;
	return html(
		"li",
		{},
		html("b", {}, path ?? "(no path)"),
		share !== null && html("span", {}, `in ${percent(share, 1)} of ${metric}`),
		html("small", {}, id ? `${type === "native" ? "build" : "debug"} id ${id}` : release),
		...describeRemedy(missing),
	);
}

/**
 * Undefined if all have names.
 * @param {Ask} ask
 * @param {Arguments} args
 */
async function describeUnnamed(ask, args) {
	/** @type {Missing[]} */
	const builds = await ask("unnamed", args).catch((error) => {
		// A store of version 1 keeps no debug files.
		if (error instanceof QueryError && /missing_parts" does not exist/.test(error.message))
			return [];
		throw error;
	});
	if (builds.length === 0) return undefined;
	const more = builds[0].builds - builds.length;
	return [
		html("ol", {}, ...builds.map(describeMissing)),
		html(
			"small",
			{},
			more > 0 && `${integer(more)} more are in the view missing_debug_files. `,
			builds[0].share !== null && "Shares are of whole hours, without filters.",
		),
	];
}

export class Unnamed {
	panel = new Panel("unnamed", "Frames without names");

	/** @param {Context} context */
	show({ source: { service, kind }, chosen }) {
		const args = { service, kind, ...rangeArguments(chosen.range) };
		this.panel.loadIfAny(args, (ask) => describeUnnamed(ask, args));
	}
}
