/*
 * dom.js
 *		Makes elements.  A string is always a text node, never markup.
 */

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * A function is a listener, under its event's name.  False leaves one out.
 * @typedef {Record<string, string | number | boolean | ((event: any) => unknown)>} Attributes
 */

/**
 * @param {string} namespace
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function createElement(namespace, tag, attributes, children) {
	const element = document.createElementNS(namespace, tag);
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function") element.addEventListener(name, value);
		else if (value !== false) element.setAttribute(name, value === true ? "" : String(value));
	}
	return fill(element, children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, children) {
	element.replaceChildren();
	for (const child of children) if (child) element.append(child);
	return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
	const element = createElement("http://www.w3.org/1999/xhtml", tag, attributes, children);
	return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
	const element = createElement("http://www.w3.org/2000/svg", tag, attributes, children);
	return /** @type {SVGElementTagNameMap[Tag]} */ (element);
}

/**
 * Makes style sheets dark or light, whatever the system prefers.  Each must end
 * with its rule for the dark theme.
 * @param {Iterable<CSSStyleSheet>} sheets
 * @param {boolean} dark
 */
export function setTheme(sheets, dark) {
	for (const { cssRules } of sheets) {
		const last = cssRules[cssRules.length - 1];
		if (last instanceof CSSMediaRule) last.media.mediaText = dark ? "all" : "not all";
	}
}

/** @param {Element} element */
export const isDark = (element) => getComputedStyle(element).colorScheme === "dark";
