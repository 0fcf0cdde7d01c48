/*
 * labels.js
 *		The labels of samples, as filters and as the chart's series.
 *
 * A tag chooses whole profiles, and a label some samples of each.  Only rows have labels.
 */
import { percent } from "../../../../svg/js/words.js";
import { readTags, showValue, writeTags } from "./address.js";
import { rangeArguments } from "./time.js";
/** @import { Tags } from "./address.js" */
/** @import { Ask } from "./api.js" */
/** @import { Context } from "./context.js" */
/** @import { Offer } from "./offers.js" */

/**
 * The heaviest values of each label in a sample of the chart's profiles.
 * @param {Ask} ask
 * @param {Context} context
 * @returns {Promise<{key: string, value: unknown, share: number | null}[]>}
 */
export const askLabels = (ask, { source: { service, kind }, metric, whole }) =>
	ask("labels", {
		service,
		kind,
		metric: metric.name,
		...rangeArguments(whole.range),
		tags: JSON.stringify(whole.tags),
		labels: writeTags(whole.labels) || undefined,
	});

/**
 * @param {Context} context
 * @param {string} stateKey where the labels are kept
 * @param {string} key
 * @param {unknown} value
 * @returns {Offer}
 */
export const labelOffer = ({ state }, stateKey, key, value) => ({
	key,
	value: showValue(value),
	note: "label",
	changes: { [stateKey]: writeTags({ ...readTags(state[stateKey]), [key]: value }), profile: "" },
});

/**
 * @param {Ask} ask
 * @param {Context} context
 * @param {string} stateKey
 * @returns {Promise<Offer[]>}
 */
export const labelOffers = async (ask, context, stateKey) =>
	(await askLabels(ask, context)).map(({ key, value, share }) => ({
		...labelOffer(context, stateKey, key, value),
		note: `label, ${percent(share ?? 0, 1)}`,
	}));

/**
 * The arguments that choose a side's samples.  If the other side is only some samples of a profile,
 * this one keeps the rest of it.
 * @param {Tags} labels
 * @param {Tags} otherLabels
 */
export function labelArguments(labels, otherLabels = {}) {
	const others = Object.entries(otherLabels).filter(
		([key, value]) => JSON.stringify(labels[key]) !== JSON.stringify(value),
	);
	return others.length > 0
		? { labels: JSON.stringify(labels), except_labels: writeTags(Object.fromEntries(others)) }
		: { labels: writeTags(labels) || undefined, except_labels: undefined };
}
