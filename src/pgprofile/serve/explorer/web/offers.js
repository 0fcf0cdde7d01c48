/*
 * offers.js
 *		A menu of values, which typing narrows.  Enter takes the first.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { link } from "./address.js";
import { askUntil } from "./api.js";
import { menu } from "./widgets.js";
/** @import { Child } from "../../../../svg/js/dom.js" */
/** @import { State } from "./address.js" */
/** @import { Ask } from "./api.js" */

/**
 * @typedef {object} Offer
 * @property {string} key
 * @property {string} value
 * @property {string} note
 * @property {State} changes
 * @property {boolean} [hasMore] whether rarer ones of its kind were left out
 */

const MAX_OFFERS = 60;

/**
 * The offers that have a text, with those that are just that first.
 * @param {Offer[]} offers
 * @param {string} text
 */
function findOffered(offers, text) {
	const lower = text.toLowerCase();
	/** @param {Offer} offer */
	const spellings = ({ key, value }) => [value, `${key} ${value}`, `${key}=${value}`];
	/** @param {Offer} offer */
	function distance(offer) {
		const isSame = spellings(offer).some((one) => one.toLowerCase() === lower);
		const rank = spellings(offer).includes(text) ? 0 : isSame ? 2 : 4;

		// Sentry's profiles also have an endpoint's name as the tag "transaction".
		return rank + (text && "endpoint" in offer.changes ? 0 : 1);
	}
	return offers
		.filter((offer) => spellings(offer).some((one) => one.toLowerCase().includes(lower)))
		.sort((a, b) => distance(a) - distance(b));
}

/** @param {Offer} offer */
export const offerItem = ({ key, value, note, changes }) =>
	link(changes, "item", html("span", {}, key), html("b", {}, value), html("small", {}, note));

/**
 * @param {string} label
 * @param {string} placeholder
 * @param {(ask: Ask, find?: string) => Promise<Offer[]>} findOffers gives the commonest.  If
 *		there are more, it is asked again with what is typed.
 * @param {(text: string) => Child[]} offerTyped gives items that are made of the text itself
 */
export function offerMenu(label, placeholder, findOffers, offerTyped) {
	return menu(label, [label], () => {
		const items = html("div", { class: "offers" }, html("small", {}, "Loading\u2026"));
		/** @type {HTMLInputElement} */
		const input = html("input", {
			type: "search",
			placeholder,
			"aria-label": placeholder,
			input: () => (narrowed = narrow()),
			keydown: ({ key }) =>
				key === "Enter" && narrowed.then(() => items.querySelector("a")?.click()),
		});

		/**
		 * @param {Offer[]} offers
		 * @param {string} text
		 * @param {string} [remark]
		 */
		function list(offers, text, remark) {
			const found = findOffered(offers, text);
			const isOffered = found.some(({ key, value }) => `${key}=${value}` === text);
			const typed = isOffered ? [] : offerTyped(text).filter(Boolean);
			if (found.length > MAX_OFFERS) remark ??= "Type to find the rest";
			if (found.length + typed.length === 0) remark ??= "Nothing to choose";
			fill(items, [
				...found.slice(0, MAX_OFFERS).map(offerItem),
				...typed,
				remark && html("small", {}, remark),
			]);
		}

		async function narrow() {
			typing.abort();
			typing = new AbortController();
			const signal = AbortSignal.any([typing.signal, leaving.signal]);
			const text = input.value.trim();
			try {
				let offers = await commonest;
				if (text && offers.some(({ hasMore }) => hasMore)) {
					list(offers, text, "Looking for more\u2026");
					offers = await findOffers(askUntil(signal), text);
				}
				list(offers, text);
			} catch (error) {
				if (!signal.aborted && error instanceof Error) list([], text, error.message);
			}
		}

		const leaving = new AbortController();
		addEventListener("popstate", () => leaving.abort(), { once: true });
		const commonest = findOffers(askUntil(leaving.signal));
		let typing = new AbortController();
		let narrowed = narrow();
		return [input, items];
	});
}
