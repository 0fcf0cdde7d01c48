/*
 * metric.js
 *		Which metric to show first, and its unit.
 */
import { html } from "../../../../svg/js/dom.js";
import { amount, rounded } from "../../../../svg/js/words.js";
import { link } from "./address.js";
/** @import { Unit } from "../../../../svg/js/scene.js" */

/**
 * A row of the query "metrics".
 * @typedef {object} Metric
 * @property {string} name
 * @property {string | null} unit
 * @property {boolean} has_other_units that cannot be converted to this one
 * @property {boolean} is_default
 * @property {boolean} has_weight
 * @property {boolean} is_in_all whether every profile of the range has it
 * @property {boolean} is_in_any
 * @property {string} last_seen
 * @property {boolean} is_snapshot whether it is averaged over profiles, and never summed
 */

// Each is a thousand of the one before, as in svg/text.c.
const FAMILIES = [
	{ nanoseconds: "ns", microseconds: "\u00b5s", milliseconds: "ms", seconds: "s" },
	{ bytes: "B", kilobytes: "kB", megabytes: "MB", gigabytes: "GB", terabytes: "TB" },
];

/**
 * @param {Pick<Metric, "name" | "unit">} metric
 * @returns {Unit}
 */
export function unitOf({ name, unit }) {
	for (const family of FAMILIES) {
		const first = Object.keys(family).indexOf(unit ?? "");
		if (first >= 0)
			return Object.values(family)
				.slice(first)
				.map((symbol, i) => [1000 ** i, symbol]);
	}
	return [[1, unit && unit !== "count" ? unit : name]];
}

/**
 * For a narrow column, which has room for "ms" but not for "alloc_objects".
 * @param {Unit} unit
 * @param {number} weight
 */
export const briefAmount = (unit, weight) =>
	unit[0][1].length > 2 ? rounded(weight) : amount(unit, weight);

/**
 * The profiles' default, but a time where that says the same as their samples.  If their
 * defaults differ, one that all of them have leaves no gap in the chart, and else the latest counts.
 * @param {Metric[]} metrics
 */
export function firstMetric(metrics) {
	const present = metrics.filter((metric) => metric.is_in_any);
	const weighty = (present.length > 0 ? present : metrics).filter((metric) => metric.has_weight);
	const defaults = weighty
		.filter((metric) => metric.is_default)
		.sort((a, b) => Date.parse(b.last_seen) - Date.parse(a.last_seen));
	const usual = defaults.find((one) => one.is_in_all) ?? defaults[0] ?? weighty[0] ?? metrics[0];
	const time = weighty.find(
		(metric) => metric.unit === "nanoseconds" && (metric.is_in_all || !usual.is_in_all),
	);
	return usual.name === "samples" && weighty.length === 2 && time ? time : usual;
}

/**
 * Points out a metric that the profiles had only at another time, as with another profiler.
 * @param {{metric: Metric, metrics: Metric[]}} context
 */
export function describeAbsentMetric({ metric, metrics }) {
	const other = firstMetric(metrics);
	return (
		!metric.is_in_any &&
		other.is_in_any &&
		html(
			"p",
			{ class: "notice" },
			`No profile of this time has the metric ${metric.name}. `,
			link({ metric: other.name }, "", `Show ${other.name}`),
		)
	);
}
