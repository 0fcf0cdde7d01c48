/*
 * validity.js
 *		Refuses an address that cannot be followed, since a default in its place would mislead.
 */
import { readRange } from "./time.js";
/** @import { State } from "./address.js" */

export class BadAddress extends Error {
	/**
	 * @param {string} message
	 * @param {string} key of the parameter at fault
	 */
	constructor(message, key) {
		super(message);
		this.key = key;
	}
}

/** @param {string} text */
export const quoted = (text) => `\u201c${text}\u201d`;

/** @param {string} text */
function isObject(text) {
	try {
		const value = JSON.parse(text);
		return typeof value === "object" && value !== null && !Array.isArray(value);
	} catch {
		return false;
	}
}

/** @type {[keys: string[], isValid: (text: string) => unknown, expected: string][]} */
const RULES = [
	[["tags", "before.tags", "after.tags"], isObject, 'a JSON object, such as {"host": "web1"}'],
	[
		["labels", "before.labels", "after.labels"],
		isObject,
		'a JSON object, such as {"route": "/pay"}',
	],
	[["time", "select", "before.time"], readRange, "two times in order, with a slash between them"],
	[
		["view"],
		(text) => /^(compare|profiles|compared-profiles)$/.test(text),
		"compare, profiles or compared-profiles",
	],
	[["scale"], (text) => /^(profiles|duration|total)$/.test(text), "profiles, duration or total"],
	[["cost"], (text) => /^(cpu|wall)$/.test(text), "cpu or wall"],
	[["line"], (text) => /^\d{1,9}$/.test(text), "a number"],
];

/** @param {State} state */
export function checkAddress(state) {
	for (const [keys, isValid, expected] of RULES)
		for (const key of keys)
			if (state[key] && !isValid(state[key]))
				throw new BadAddress(
					`In this link, ${key} is ${quoted(state[key])}, but must be ${expected}.`,
					key,
				);
}
