/*
 * overlap.js
 *		Keeps the sides of a comparison apart, so that no sample is on both.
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
 * A tag or label has one value, but an array or an object can match two filters.
 * @param {Tags} a
 * @param {Tags} b
 */
const agree = (a, b) =>
	Object.entries(a).every(
		([key, value]) => !Object.hasOwn(b, key) || typeof value === "object" || value === b[key],
	);

/**
 * @param {Side} a
 * @param {Side} b
 */
const mayOverlap = (a, b) =>
	a.range.from < b.range.to &&
	b.range.from < a.range.to &&
	agree(a.tags, b.tags) &&
	agree(a.labels, b.labels);

/**
 * @param {Side} inner
 * @param {Side} outer
 */
const isWithin = (inner, outer) =>
	contains(inner.tags, outer.tags) &&
	contains(inner.labels, outer.labels) &&
	outer.range.from <= inner.range.from &&
	inner.range.to <= outer.range.to;

/**
 * The samples that both sides have are After's, unless that would leave Before with none.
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
