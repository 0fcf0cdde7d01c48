/*
 * overlap.js
 *		Keeps the sides of a comparison apart, so that no profile is on both.
 */
/** @import { Tags } from "./address.js" */
/** @import { Side } from "./context.js" */

/**
 * Whether the tags have each key of the part, with the same value.
 * @param {Tags} tags
 * @param {Tags} part
 */
const contains = (tags, part) =>
	Object.entries(part).every(
		([key, value]) => JSON.stringify(tags[key]) === JSON.stringify(value),
	);

/**
 * A tag has one value, but an array or an object can match two filters.
 * @param {Side} a
 * @param {Side} b
 */
const mayOverlap = (a, b) =>
	a.range.from < b.range.to &&
	b.range.from < a.range.to &&
	Object.entries(a.tags).every(
		([key, value]) =>
			!Object.hasOwn(b.tags, key) || typeof value === "object" || value === b.tags[key],
	);

/**
 * @param {Side} inner
 * @param {Side} outer
 */
const isWithin = (inner, outer) =>
	contains(inner.tags, outer.tags) &&
	outer.range.from <= inner.range.from &&
	inner.range.to <= outer.range.to;

/**
 * The profiles that both sides have are After's, unless that would leave Before with none.
 * @param {Side} before
 * @param {Side} after
 * @returns {Side | undefined} the side that gave them up
 */
export function setApart(before, after) {
	if (!mayOverlap(before, after)) return undefined;
	const [giving, taking] = isWithin(before, after) ? [after, before] : [before, after];
	giving.except = taking;
	return giving;
}
