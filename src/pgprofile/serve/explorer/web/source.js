/*
 * source.js
 *		Links to lines of source code, from the server's --source-url and --source-root.
 */
import { html } from "../../../../svg/js/dom.js";
import { argumentsOf, periodOf } from "./context.js";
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
 * What makes the links of one side, which lead to its latest release.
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
	const [latest] = /\{(release|version)\}/.test(settings.url)
		? await ask("release", { ...args, period, split: "release" })
		: [];
	/** @type {string | undefined} */
	const release = latest?.release;
	const version = release?.replace(/^.*@/, "");
	const roots = settings.roots.map(rootPattern);

	return (place) => {
		const [file, line] = [pathInRepository(place, roots), String(place.line ?? 1)];
		const href = fillIn(settings.url, { file, line, release, version, service });
		if (!href) return undefined;
		const title = release ? `The source of release ${release}` : "The source";
		return html("a", { class: "source", href, title, target: "_blank", rel: "noreferrer" });
	};
}
