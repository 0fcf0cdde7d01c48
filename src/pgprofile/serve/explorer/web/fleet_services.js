/*
 * fleet_services.js
 *		The fleet's table of services, each with its CPU and memory over time.
 */
import { fill, html, svg } from "../../../../svg/js/dom.js";
import { amount, counted, integer, rounded } from "../../../../svg/js/words.js";
import { go, link, readState } from "./address.js";
import { unbrokenRuns } from "./chart.js";
import { OF_FLEET } from "./fleet.js";
import { unitOf } from "./metric.js";
import { Panel } from "./panel.js";
import { HOUR, rangeArguments, showStep, showTime } from "./time.js";
import { message } from "./widgets.js";
/** @import { Fleet } from "./fleet.js" */

/**
 * A row of the query "fleet".  Time is in nanoseconds per second, and memory in bytes.
 * @typedef {object} Measure
 * @property {string} service
 * @property {string} kind
 * @property {string} metric
 * @property {boolean} is_level
 * @property {number} mean
 * @property {string[] | null} times
 * @property {number[] | null} values
 */

/** @typedef {{name: string, lastSeen: number, measures: Measure[]}} Service */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} title
 * @property {(measure: Measure) => boolean} fits
 * @property {(value: number) => string} show
 */

/**
 * Nanoseconds per second, as the number of cores or threads that they keep busy.
 * @param {number} rate
 * @param {string} noun
 */
export function showRate(rate, noun) {
	const count = rate / 1e9;
	const text = count >= 0.1 || count === 0 ? rounded(count) : count.toPrecision(2);
	return `${count > 0 && count < 0.0001 ? "<0.0001" : text} ${noun}${text === "1" ? "" : "s"}`;
}

/** @type {Column[]} */
const COLUMNS = [
	{
		name: "CPU",
		title: "The CPU time that was recorded per second, in all processes together",
		fits: ({ metric }) => metric === "cpu",
		show: (rate) => showRate(rate, "core"),
	},
	{
		name: "Wall time",
		title: "The time per second that was recorded in threads, whether they ran or waited",
		fits: ({ metric }) => metric === "wall",
		show: (rate) => showRate(rate, "thread"),
	},
	{
		name: "Memory",
		title: "The memory in use of one process: the mean per profile",
		fits: ({ is_level }) => is_level,
		show: (bytes) => amount(unitOf({ name: "memory", unit: "bytes" }), bytes),
	},
];

/**
 * A small chart from zero to its own peak.
 * @param {Fleet} fleet
 * @param {Measure} measure
 */
function sparkline({ whole: { range }, step }, { times, values }) {
	const points = (values ?? []).map((value, i) => ({ time: Date.parse(times?.[i] ?? ""), value }));
	const peak = Math.max(...points.map(({ value }) => value)) || 1;
	/** @param {number} time */
	const x = (time) => (100 * (time - range.from)) / (range.to - range.from);
	const shapes = unbrokenRuns(points).flatMap((run) => {
		const [first, last] = [run[0], run[run.length - 1]];
		const [left, right] = [x(first.time), x(last.time + step)];
		const line = [
			[left, first.value],
			...run.map(({ time, value }) => [x(time + step / 2), value]),
			[right, last.value],
		].map(([at, value]) => `${at},${1 - value / peak}`);
		return [
			svg("polygon", { points: `${left},1 ${line.join(" ")} ${right},1` }),
			svg("polyline", { points: line.join(" ") }),
		];
	});
	return svg("svg", { viewBox: "0 0 100 1", preserveAspectRatio: "none" }, ...shapes);
}

/**
 * @param {Fleet} fleet
 * @param {Service} service
 * @param {Column} column
 */
function measureCell(fleet, { name, measures }, column) {
	const measure = measures.find(column.fits);
	if (!measure) return html("td", { class: "absent", title: "Not measured" }, "\u2013");
	const { kind, metric, mean, values } = measure;
	const cell = link(
		{ ...OF_FLEET, service: name, kind, metric },
		`spark series${COLUMNS.indexOf(column)}`,
		sparkline(fleet, measure),
		html("span", {}, column.show(mean)),
	);
	cell.title = values
		? `${metric}: at most ${column.show(Math.max(...values))}, ` +
			`and last ${column.show(values[values.length - 1])}`
		: metric;
	return html("td", {}, cell);
}

/**
 * @param {Fleet} fleet
 * @param {Service} service
 */
function nameCell({ whole: { range } }, { name, lastSeen }) {
	const isSilent = lastSeen < Math.min(range.to, Date.now()) - 2 * HOUR;

	// A service that ended before the range opens on its own last day.
	const time = lastSeen < range.from ? "" : readState().time;
	return html(
		"td",
		{ title: name },
		link({ ...OF_FLEET, service: name, time }, "name", name),
		isSilent && html("small", {}, `silent since ${showTime(lastSeen)}`),
	);
}

/**
 * @param {Fleet} fleet
 * @param {Measure[]} measures
 */
function listServices({ sources }, measures) {
	/** @type {Map<string, Service>} */
	const services = new Map();
	for (const { service: name, last_seen } of sources) {
		const lastSeen = Math.max(Date.parse(last_seen), services.get(name)?.lastSeen ?? -Infinity);
		services.set(name, { name, lastSeen, measures: [] });
	}
	for (const measure of measures) services.get(measure.service)?.measures.push(measure);
	return [...services.values()];
}

/**
 * The heaviest first, by the first column that tells them apart.
 * @param {Column[]} columns
 */
function heaviestFirst(columns) {
	/** @type {(service: Service, column: Column) => number} */
	const meanOf = ({ measures }, { fits }) => measures.find(fits)?.mean ?? -1;
	return (/** @type {Service} */ a, /** @type {Service} */ b) =>
		columns.map((column) => meanOf(b, column) - meanOf(a, column)).find(Boolean) ?? 0;
}

export class FleetServices {
	panel = new Panel("services", "Services");
	#head = html("tr");
	#body = html("tbody");
	#footer = html("footer");
	/** @type {HTMLInputElement} */
	#find = html("input", {
		type: "search",
		placeholder: "Find a service",
		"aria-label": "Find a service",
		input: () => go({ find: this.#find.value }, false),
	});
	#draw = () => {};

	/** @param {Fleet} fleet */
	show(fleet) {
		const { whole, step, period } = fleet;
		const args = { ...rangeArguments(whole.range), step: `${step} ms`, period };
		this.panel.load(args, async (ask) => {
			const services = listServices(fleet, await ask("fleet", args));
			const table = html("table", {}, html("thead", {}, this.#head), this.#body);
			fill(this.panel.heading, [
				counted(services.length, "service"),
				html("small", {}, `means of the whole time, and charts by ${showStep(step)}`),
			]);
			fill(this.panel.tools, [this.#find]);
			fill(this.panel.body, [html("div", { class: "scroller" }, table, this.#footer)]);
			this.#draw = () => this.#drawTable(fleet, services);
			this.#draw();
		});
		this.#draw();
	}

	/**
	 * @param {Fleet} fleet
	 * @param {Service[]} services
	 */
	#drawTable(fleet, services) {
		const { find, sort } = readState();
		const columns = COLUMNS.filter(({ fits }) =>
			services.some(({ measures }) => measures.some(fits)),
		);
		const first = columns.find(({ name }) => name === sort) ?? columns[0];
		const by = sort === "Service" ? undefined : first;
		const found = services
			.filter(({ name }) => name.toLowerCase().includes(find.toLowerCase()))
			.sort(heaviestFirst(by ? [by, ...columns] : []));

		const order = by ? "descending" : "ascending";
		/** @param {Pick<Column, "name" | "title">} column */
		const heading = ({ name, title }) =>
			html(
				"th",
				{ "aria-sort": name === (by?.name ?? "Service") && order },
				html("button", { name, title, click: () => go({ sort: name }) }, name),
			);
		if (this.#find.value !== find) this.#find.value = find;
		fill(this.#head, [{ name: "Service", title: "By name" }, ...columns].map(heading));
		fill(
			this.#body,
			found.map((service) =>
				html(
					"tr",
					{},
					nameCell(fleet, service),
					...columns.map((column) => measureCell(fleet, service, column)),
				),
			),
		);
		fill(this.#footer, [
			found.length === 0 && message(`None of the ${integer(services.length)} has that name`),
			columns.length === 0 &&
				html("small", {}, "No profile of this time measures time or memory in use."),
		]);
	}
}
