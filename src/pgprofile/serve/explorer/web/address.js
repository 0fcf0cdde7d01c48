/*
 * address.js
 *		The page's state, all of which is in the address.
 *
 * Nothing changes the page directly: it changes the address, and main.js then
 * shows what that says.  docs/reference/explorer.md lists the keys.
 */
import { html } from "../../../../svg/js/dom.js";
/** @import { Child } from "../../../../svg/js/dom.js" */

/**
 * An absent key is "" to the reader, and "" removes one.
 * @typedef {Record<string, string>} State
 */

/** @typedef {Record<string, unknown>} Tags */

/** @returns {State} */
export function readState() {
	const given = new URLSearchParams(location.search);
	return new Proxy({}, { get: (_, key) => given.get(String(key)) ?? "" });
}

/**
 * A key that ends in "." removes all that begin so.
 * @param {State} changes
 */
function addressWith(changes) {
	const state = new URLSearchParams(location.search);
	for (const [key, value] of Object.entries(changes)) {
		if (value) state.set(key, value);
		else
			[...state.keys()]
				.filter((old) => old === key || (key.endsWith(".") && old.startsWith(key)))
				.forEach((old) => state.delete(old));
	}
	return `?${String(state).replaceAll("%3A", ":").replaceAll("%2F", "/")}`;
}

/**
 * Notes what a default came to, so that the link will show the same tomorrow.
 * @param {State} changes
 */
export function settle(changes) {
	history.replaceState(null, "", addressWith(changes));
}

/**
 * @param {State} changes
 * @param {boolean} isStep whether Back should undo it
 */
export function go(changes, isStep = true) {
	if (addressWith(changes) === addressWith({})) return;
	history[isStep ? "pushState" : "replaceState"](null, "", addressWith(changes));
	dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * A link, which can also be copied or opened in a new tab.
 * @param {State} changes
 * @param {string} className
 * @param {Child[]} children
 */
export function link(changes, className, ...children) {
	const renew = () => element.setAttribute("href", addressWith(changes));
	/** @type {HTMLAnchorElement} */
	const element = html(
		"a",
		{
			class: className,
			href: addressWith(changes),
			pointerenter: renew,
			focus: renew,
			click: (/** @type {MouseEvent} */ event) => {
				if (event.ctrlKey || event.metaKey || event.shiftKey) return;
				event.preventDefault();
				go(changes);
			},
		},
		...children,
	);
	return element;
}

/**
 * @param {string} text which checkAddress() has let through
 * @returns {Tags}
 */
export const readTags = (text) => JSON.parse(text || "{}");

/** @param {Tags} tags */
export const writeTags = (tags) => (Object.keys(tags).length > 0 ? JSON.stringify(tags) : "");

/** @param {unknown} value of a tag, which may be any JSON */
export const showValue = (value) => (typeof value === "string" ? value : JSON.stringify(value));
