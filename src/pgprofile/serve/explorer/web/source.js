/*
 * source.js
 *		Links to lines of source code, from the server's --source-url and --source-root.
 */
import { html } from "../../../../svg/js/dom.js";
import { argumentsOf, periodOf } from "./context.js";
import { fitToStore } from "./kept.js";
/** @import { Ask } from "./api.js" */
/** @import { Context, Side } from "./context.js" */

/** @typedef {{path: string | null, line: number | null, in_app: boolean | null}} Place */

/** @typedef {(place: Place) => HTMLAnchorElement | undefined} Linker */

/** @param {string} root in which * stands for any part of one directory's name */
function rootPattern(root) {
	const directory = root.replaceAll("\\", "/").replace(/\/$/, "");
	const literal = directory.replace(/[$^.+?()[\]{}|]/g, "\\$&");
	return new RegExp(`^${literal.replaceAll("*", "[^/]*")}/`);
}

/**
 * A file's path in the repository, or undefined if it seems to be from elsewhere.
 * @param {Place} place
 * @param {RegExp[]} roots
 */
function pathInRepository({ path, in_app }, roots) {
	if (!path) return undefined;
	const file = path.replaceAll("\\", "/").replace(/^\.\//, "");
	const root = roots.find((one) => one.test(file));
	if (/(^|\/)(site-packages|dist-packages|node_modules)\//.test(file)) return undefined;
	if (root) return file.replace(root, "");
	const isRelative = !/^(\/|<|[a-z][a-z\d+.-]*:)/i.test(file);
	return isRelative && in_app ? file : undefined;
}

/**
 * Values come from profiles, so none may add to the URL's syntax or climb out of its path.
 * @param {string} pattern
 * @param {Record<string, string | undefined>} values
 */
function fillIn(pattern, values) {
	const parts = pattern.split(/\{(\w+)\}/).map((part, i) => {
		if (i % 2 === 0) return part;
		const names = values[part]?.split("/");
		if (!names || names.some((name) => /^\.{0,2}$/.test(name))) return undefined;
		return names.map(encodeURIComponent).join("/");
	});
	const url = parts.join("");
	return !parts.includes(undefined) && /^https?:\/\//.test(url) ? url : undefined;
}

/**
 * The same for a line in every directory that it was deployed in.
 * @param {Place} place
 */
const keyOf = ({ path, line }) => `${path?.split(/[/\\]/).pop()}:${line}`;

/**
 * Lines move between releases, so each belongs to the release in which it weighs most.
 * @param {Ask} ask
 * @param {Context} context
 * @param {Side} side
 * @param {unknown[]} releases the latest first
 */
async function placeInReleases(ask, context, side, releases) {
	const answers = releases.map(async (release) => {
		const own = { ...side, tags: { ...side.tags, release } };
		await fitToStore(ask, own, (one) => argumentsOf(context, one));
		if (own.isLost) return [];
		const lines = await ask("lines", { ...argumentsOf(context, own), ...context.func });
		return lines.map((line) => ({ ...line, release }));
	});
	/** @type {Map<string, {total: number, release: unknown}>} */
	const heaviest = new Map();
	for (const row of (await Promise.all(answers)).flat())
		if (row.total > (heaviest.get(keyOf(row))?.total ?? 0)) heaviest.set(keyOf(row), row);
	return heaviest;
}

/**
 * What makes the links of one side's lines.
 * @param {Ask} ask
 * @param {Context} context
 * @param {Side} side
 * @returns {Promise<Linker>}
 */
export async function sourceLinker(ask, context, side) {
	const { service } = context.source;
	const [settings] = await ask("source", { service });
	if (!settings) return () => undefined;

	const args = argumentsOf(context, side);
	const period = side.except ? args.period : periodOf([side.range.from, side.range.to]);
	const rows = /\{(release|version)\}/.test(settings.url)
		? await ask("releases", { ...args, period, split: "release" })
		: [];
	const releases = rows.map(({ release }) => release);
	const placed =
		releases.length > 1 ? await placeInReleases(ask, context, side, releases) : undefined;
	const roots = settings.roots.map(rootPattern);

	return (place) => {
		const release = (placed ? placed.get(keyOf(place))?.release : releases[0])?.toString();
		const version = release?.replace(/^.*@/, "");
		const [file, line] = [pathInRepository(place, roots), String(place.line ?? 1)];
		const href = fillIn(settings.url, { file, line, release, version, service });
		if (!href) return undefined;
		const title = release ? `The source of release ${release}` : "The source";
		return html("a", { class: "source", href, title, target: "_blank", rel: "noreferrer" });
	};
}
