/*
 * keyboard.js
 *		Keeps the page usable by keyboard, however its parts are redrawn.
 *
 * A list of links is one stop for Tab, and the arrow keys move within it.  When the element that has
 * the focus is replaced, the focus goes to what replaced it, or else to a neighbour.
 */

const LISTS = ".scroller, .offers, .causes ol";
const CONTROLS = "a[href], button, input, select, summary, [tabindex]";

/** @param {Element} parent */
const controlsIn = (parent) =>
	[...parent.querySelectorAll(CONTROLS)].filter(
		/** @returns {one is HTMLElement} */
		(one) => one instanceof HTMLElement && one.checkVisibility(),
	);

/** @param {Element} control */
const identityOf = (control) =>
	`${control.tagName} ${control.className} ` +
	(control.getAttribute("name") ?? control.getAttribute("aria-label") ?? control.textContent);

/**
 * The control that had the focus last, with its place among the controls of each ancestor.
 * @type {{identity: string, places: {parent: Element, index: number}[]} | undefined}
 */
let last;

/** @param {HTMLElement} focused */
function remember(focused) {
	// What is in a menu goes when that closes.
	const control = focused.closest(".menu")?.querySelector("summary") ?? focused;
	last = { identity: identityOf(control), places: [] };
	for (let parent = control.parentElement; parent; parent = parent.parentElement)
		last.places.push({ parent, index: controlsIn(parent).indexOf(control) });
}

function restoreFocus() {
	if (!last || document.activeElement !== document.body) return;
	const { identity, places } = last;
	for (const { parent, index } of places) {
		// Another view has no neighbour to offer, and is read from its start.
		const view = parent.matches("main") && parent.lastElementChild;
		const controls = parent.isConnected ? controlsIn(view || parent) : [];
		const same = controls.find((one) => identityOf(one) === identity);
		const next = same ?? controls[view ? 0 : index] ?? controls.at(-1);
		if (next) {
			next.focus({ preventScroll: true });
			return;
		}
	}
}

/** @param {FocusEvent} event */
function onFocus({ target }) {
	if (!(target instanceof HTMLElement)) return;
	remember(target);
	if (target.matches("a"))
		for (const link of target.closest(LISTS)?.querySelectorAll("a") ?? [])
			link.tabIndex = link === target ? 0 : -1;
}

/**
 * The link that an arrow key leads to: that of the next row, or the next of the same row.
 * @param {Element} from
 * @param {string} key
 */
function linkBeside(from, key) {
	const step = key === "ArrowDown" || key === "ArrowRight" ? 1 : -1;
	const isVertical = key === "ArrowDown" || key === "ArrowUp";
	if (from.matches(".menu input"))
		return key === "ArrowDown" ? from.closest(".menu")?.querySelector(".offers a") : undefined;
	if (!from.matches("a") || !from.closest(LISTS)) return undefined;
	const links = [...(from.closest(isVertical ? LISTS : "tr, li")?.querySelectorAll("a") ?? [])];
	const line = links.filter((link) => !isVertical || link.className === from.className);
	return line[line.findIndex((link) => link === from) + step];
}

/** @param {KeyboardEvent} event */
function onKey(event) {
	const { target, key, altKey, ctrlKey, metaKey } = event;
	if (!(target instanceof Element) || !/^Arrow/.test(key) || altKey || ctrlKey || metaKey) return;
	const next = linkBeside(target, key);
	if (next instanceof HTMLElement) {
		event.preventDefault();
		next.focus();
	}
}

export function assistKeyboard() {
	addEventListener("focusin", onFocus);
	addEventListener("keydown", onKey);
	addEventListener("pointerdown", () => (last = undefined));
	new MutationObserver(restoreFocus).observe(document.body, { childList: true, subtree: true });
}
