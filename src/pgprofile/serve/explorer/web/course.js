/*
 * course.js
 *		The panel atop every view: the service's weight over time, or a function's.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { amount, percent } from "../../../../svg/js/words.js";
import { go, link, readState, showValue } from "./address.js";
import { Chart, seriesKey } from "./chart.js";
import { argumentsOf, chartStep, periodOf } from "./context.js";
import { NO_FUNCTION } from "./graph.js";
import { describeLoss } from "./kept.js";
import { askLabels } from "./labels.js";
import { showingTime } from "./latest.js";
import { Panel } from "./panel.js";
import { findShift } from "./shift.js";
import { MINUTE, SECOND, rounded, showRange, showStep, showTime, writeRange } from "./time.js";
import { chip, choice, nothingChosen } from "./widgets.js";
/** @import { State } from "./address.js" */
/** @import { Ask } from "./api.js" */
/** @import { Band, Point } from "./chart.js" */
/** @import { Context } from "./context.js" */
/** @import { Range } from "./time.js" */

/** @typedef {{time: string, series: unknown, profiles: number, weight: number}} Row */

// With one for the rest, as many as page.css has colours
const MAX_SERIES = 7;

// Tells labels from tags among the options of "Split by"
const OF_LABEL = "label:";

const COMPARING_ANEW = {
	...NO_FUNCTION,
	"view": "compare",
	"side": "",
	"before.": "",
	"after.": "",
};

/**
 * The commonest values of each tag in the chart's time.
 * @param {Ask} ask
 * @param {Context} context
 * @param {string} [find] a text that they must have
 */
export function askTags(ask, { source: { service, kind }, whole }, find) {
	return ask("tags", argumentsOf({ scope: { service, kind, find } }, { ...whole, labels: {} }));
}

/**
 * @param {Ask} ask
 * @param {Context} context
 * @param {{split?: string, series?: string}} splitting
 * @param {"chart" | "chart_by_label"} query
 * @returns {Promise<Row[]>}
 */
export function askCourse(ask, context, splitting = {}, query = "chart") {
	const { from, to } = context.whole.range;
	return ask(query, {
		...argumentsOf(context, context.whole),
		...context.func,
		...splitting,
		step: `${chartStep(context) / SECOND} seconds`,
		period: periodOf([chartStep(context), from, to]),
	});
}

/** @param {State} state */
const splitOf = ({ split, split_label: label }) => (label ? OF_LABEL + label : split);

/**
 * The chart's rows, split as the address says.
 * @param {Ask} ask
 * @param {Context} context
 * @param {Promise<{key: string, value: unknown}[]>} tags
 */
async function askSeries(ask, context, tags) {
	const { split: tag, split_label: label } = context.state;
	const split = label || tag;
	if (!split) return askCourse(ask, context);
	const values = (await (label ? askLabels(ask, context) : tags))
		.filter(({ key }) => key === split)
		.slice(0, MAX_SERIES)
		.map(({ value }) => value);
	const query = label ? "chart_by_label" : "chart";
	return askCourse(ask, context, { split, series: JSON.stringify(values) }, query);
}

/**
 * A point for each time in the rows.
 * @param {Row[]} rows
 * @param {boolean} isSum
 * @returns {Point[]}
 */
export function pointsOf(rows, isSum) {
	/** @type {Map<string, {weight: number, profiles: number}>} */
	const sums = new Map();
	for (const { time, weight, profiles } of rows) {
		const sum = sums.get(time) ?? { weight: 0, profiles: 0 };
		sums.set(time, { weight: sum.weight + weight, profiles: sum.profiles + profiles });
	}
	return [...sums].map(([time, { weight, profiles }]) => ({
		time: Date.parse(time),
		value: isSum ? weight : weight / profiles,
		profiles,
	}));
}

/** @param {Context} context */
const showsSums = ({ state, metric }) => state.chart === "sum" && !metric.is_snapshot;

/** @param {Range} range */
function select(range) {
	const { view, side } = readState();
	const key = view.startsWith("compare") && side === "before" ? "before.time" : "select";
	go({ [key]: writeRange(range), profile: "" });
}

/**
 * @param {Context} context
 * @returns {Band[]}
 */
function bandsOf({ state, before, chosen }) {
	return [
		...(before && state["before.time"] ? [{ range: before.range, name: "Before" }] : []),
		...(state.select ? [{ range: chosen.range, name: before ? "After" : "" }] : []),
	];
}

/**
 * The rows of the two latest releases, if there are two.
 * @param {any[]} tags
 */
export function latestReleases(tags) {
	const releases = tags
		.filter(({ key }) => key === "release")
		.sort((a, b) => Date.parse(a.first_at) - Date.parse(b.first_at));
	return releases.length >= 2 ? releases.slice(-2) : undefined;
}

/**
 * Points out a step in the chart, or else a new release.
 * @param {Context} context
 * @param {Point[]} points
 * @param {any[]} tags
 */
function describeEvent(context, points, tags) {
	const { whole, unit } = context;
	/** @param {string} select */
	const question = (select) => link({ ...COMPARING_ANEW, select }, "", "What changed?");

	// A step that the range cuts short has a smaller sum.
	/** @param {Point} point */
	const isWhole = ({ time }) =>
		time >= whole.range.from && time + chartStep(context) <= whole.range.to;
	const shift = findShift(showsSums(context) ? points.filter(isWhole) : points);
	if (shift) {
		const { time, before, after } = shift;
		const levels = [before, after].map((level) => (level ? amount(unit, level) : "0"));
		const size = before > 0 ? ` ${percent(Math.abs(after - before), before)}` : "";
		return html(
			"span",
			{ class: `event ${after > before ? "up" : "down"}` },
			html("b", {}, `${after > before ? "Rose" : "Fell"}${size}`),
			` around ${showTime(time)}, from ${levels.join(" to ")}. `,
			question(writeRange({ from: time, to: whole.range.to })),
		);
	}
	const [older, release] = latestReleases(tags) ?? [];
	const isNew =
		release &&
		Date.parse(release.first_at) - Date.parse(older.first_at) > 2 * chartStep(context);
	return !isNew
		? undefined
		: html(
				"span",
				{ class: "event" },
				html("b", {}, `Release ${showValue(release.value)}`),
				` arrived ${showTime(Math.floor(Date.parse(release.first_at) / MINUTE) * MINUTE)}. `,
				question(""),
			);
}

export class Course {
	panel = new Panel("course", "");
	#footer = html("footer");
	/** @type {Chart | undefined} */
	#chart;
	/** @type {string[]} */
	#tagKeys = [];
	/** @type {string[]} */
	#labelKeys = [];
	/** @type {HTMLElement | undefined} */
	#event;
	#legend = html("div", { class: "keys" });
	/** @type {Context | undefined} */
	#context;

	/** @param {Context} context */
	show(context) {
		const { state, func, whole } = (this.#context = context);
		const key = [argumentsOf(context, whole), func, splitOf(state), showsSums(context)];
		this.panel.load(key, async (ask) => {
			if (whole.isLost) {
				fill(this.panel.body, [describeLoss(whole)]);
				return;
			}
			const tagsAsked = askTags(ask, context);
			const [rows, tags] = await Promise.all([askSeries(ask, context, tagsAsked), tagsAsked]);
			this.#tagKeys = [...new Set(tags.map((tag) => tag.key))];
			this.#draw(context, rows, tags);
			this.#showControls();

			// The chart does not wait for this, which must open profiles.
			const labels = await askLabels(ask, context);
			this.#labelKeys = [...new Set(labels.map((label) => label.key))].sort();
			this.#showControls();
		});
		this.#showControls();
	}

	/**
	 * @param {Context} context
	 * @param {Row[]} rows
	 * @param {any[]} tags
	 */
	#draw(context, rows, tags) {
		const {
			state,
			whole: { range },
			unit,
		} = context;
		/** @param {Row} row */
		const nameOf = ({ series }) =>
			!splitOf(state) ? "" : series === null ? "(other)" : showValue(series);
		/** @param {Row} row */
		const isShown = ({ series, weight }) => !state.split_label || series !== null || weight !== 0;
		const series = [...new Set(rows.filter(isShown).map(nameOf))].map((name) => ({
			name,
			points: pointsOf(
				rows.filter((row) => nameOf(row) === name),
				showsSums(context),
			),
		}));

		this.#chart = new Chart({ series, range, step: chartStep(context), unit }, select);

		// Each series of a label is a part of the same profiles.
		const all = state.split_label
			? rows.map((row) => (row.series === null ? row : { ...row, profiles: 0 }))
			: rows;
		this.#event = describeEvent(context, pointsOf(all, showsSums(context)), tags);
		fill(this.#legend, splitOf(state) ? series.map(({ name }, i) => seriesKey(i, name)) : []);
		fill(
			this.panel.body,
			rows.length === 0 ? [nothingChosen()] : [this.#chart.element, this.#footer],
		);
	}

	#showControls() {
		if (!this.#context) return;
		const context = this.#context;
		const {
			state,
			source,
			metric,
			func,
			whole: { range },
			chosen,
			before,
		} = context;
		const per = showsSums(context) ? showStep(chartStep(context)) : "profile";
		fill(this.panel.heading, [
			func?.name ?? source.service,
			html("small", {}, `${metric.name} per ${per}`),
		]);

		const keys = [...new Set([...this.#tagKeys, state.split])].filter(Boolean);
		const labelKeys = [...new Set([...this.#labelKeys, state.split_label])].filter(Boolean);
		const half = (range.to - range.from) / 2;
		const wider = rounded({
			from: range.from - half,
			to: Math.max(range.to, Math.min(range.to + half, Date.now())),
		});
		fill(this.panel.tools, [
			!metric.is_snapshot &&
				choice(
					"Show",
					[
						["", "Mean"],
						["sum", "Sum"],
					],
					state.chart,
					(chart) => ({ chart }),
				),
			choice(
				"Split by",
				[
					["", "nothing"],
					...keys.map((key) => [key]),
					...labelKeys.map((key) => [OF_LABEL + key, `${key} (label)`]),
				],
				splitOf(state),
				(split) =>
					keys.includes(split)
						? { split, split_label: "" }
						: { split: "", split_label: split.slice(OF_LABEL.length) },
			),
			link({ time: writeRange(wider) }, "button", "Zoom out"),
		]);

		const selection = state.select &&
			!before && [
				chip("selected", showRange(chosen.range), { select: "" }),
				link(showingTime(chosen.range), "button", "Zoom in"),
				link(COMPARING_ANEW, "button primary", "Compare with before"),
			];
		const side = before ? ` ${state.side || "after"}` : "";
		const hint = html("small", {}, `Drag on the chart to choose the time${side}`);
		fill(this.#footer, [
			this.#legend,
			...(selection || [(!before || func) && this.#event, hint]),
		]);
		this.#chart?.showBands(bandsOf(context));
	}
}
