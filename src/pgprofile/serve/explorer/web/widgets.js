/*
 * widgets.js
 *		Small controls that several parts of the page use.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { go, link, readState } from "./address.js";
/** @import { Child } from "../../../../svg/js/dom.js" */
/** @import { State } from "./address.js" */

/**
 * @param {string} label
 * @param {string[][]} options each a value and what to call it
 * @param {string} value
 * @param {(value: string) => State} changesFor
 */
export function choice(label, options, value, changesFor) {
	/** @type {HTMLSelectElement} */
	const select = html(
		"select",
		{ name: label, change: () => go(changesFor(select.value)) },
		...options.map(([option, name = option]) =>
			html("option", { value: option, selected: option === value }, name),
		),
	);
	return html("label", { class: "choice" }, html("span", {}, label), select);
}

/**
 * Links of which one is the present.
 * @param {string} className
 * @param {[name: string, changes: State, isCurrent: boolean][]} items
 */
export const switcher = (className, items) =>
	html(
		"nav",
		{ class: className },
		...items.map(([name, changes, isCurrent]) => {
			const item = link(changes, "", name);
			item.setAttribute("name", name);
			item.setAttribute("aria-current", String(isCurrent));
			return item;
		}),
	);

/**
 * Something that narrows the view, with a cross that removes it.
 * @param {string} key
 * @param {string} value
 * @param {State} removal
 */
export function chip(key, value, removal) {
	const cross = link(removal, "remove", "\u00d7");
	cross.setAttribute("aria-label", `Remove ${key} ${value}`);
	return html(
		"span",
		{ class: "chip", title: value },
		html("span", {}, key),
		html("b", {}, value),
		cross,
	);
}

/**
 * A button that opens a list, which is made each time.
 * @param {string} name
 * @param {Child[]} label
 * @param {() => Child[]} content
 */
export function menu(name, label, content) {
	const list = html("div", { class: "list" });
	const summary = html("summary", { class: "button", name }, ...label);
	const close = () => {
		details.open = false;
		summary.focus();
	};
	/** @type {HTMLDetailsElement} */
	const details = html(
		"details",
		{
			class: "menu",
			submit: close,
			toggle: () => {
				fill(list, details.open ? content() : []);
				list.classList.remove("leftward");
				list.classList.toggle("leftward", list.getBoundingClientRect().right > innerWidth);
				if (list.firstChild instanceof HTMLInputElement) list.firstChild.focus();
			},
			keydown: (/** @type {KeyboardEvent} */ event) => {
				if (event.key === "Escape" && details.open) {
					event.stopPropagation();
					close();
				}
			},
		},
		summary,
		list,
	);
	list.addEventListener("click", ({ target }) => {
		if (target instanceof Element && target.closest("a, .item")) close();
	});
	return details;
}

/**
 * Closes the menus that a click or the focus is not in.
 * @param {Event} event
 */
export function closeMenus(event) {
	for (const open of document.querySelectorAll(".menu[open]"))
		if (!event.composedPath().includes(open)) open.removeAttribute("open");
}

/**
 * Copying needs a secure context, so otherwise the text is offered selected.
 * @param {string} label
 * @param {() => string} text
 */
export function copyButton(label, text) {
	/** @type {HTMLButtonElement} */
	const button = html(
		"button",
		{
			class: "button",
			click: async () => {
				try {
					await navigator.clipboard.writeText(text());
					button.textContent = "Copied";
					setTimeout(() => {
						button.textContent = label;
					}, 1500);
				} catch {
					prompt("Copy this:", text());
				}
			},
		},
		label,
	);
	return button;
}

/**
 * What stands in place of an answer.
 * @param {string} heading
 * @param {Child[]} more
 */
export const message = (heading, ...more) =>
	html(
		"div",
		{ class: "message" },
		html("h3", {}, heading),
		...more.map((line) => line && html("p", {}, line)),
	);

export const nothingToCompare = () =>
	message(
		"Nothing to compare",
		"A side has no profiles, or none of the duration or weight by which it should be scaled.",
	);

export const nothingChosen = () =>
	message(
		"No profiles here",
		readState().trace
			? "Nothing of this kind was recorded for this trace at this time with these filters. " +
					"A request may go unprofiled, or end between two samples."
			: "Nothing was recorded at this time with these filters. Widen the time, or remove a filter.",
	);
