/*
 * fleet_functions.js
 *		The fleet's list of the functions that cost most, in all services together.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { integer, percent } from "../../../../svg/js/words.js";
import { link, readState } from "./address.js";
import { countServices } from "./context.js";
import { OF_FLEET } from "./fleet.js";
import { showRate } from "./fleet_services.js";
import { Panel } from "./panel.js";
import { meter } from "./table.js";
import { DAY, HOUR, SECOND, rangeArguments, showRange, writeRange } from "./time.js";
import { message, switcher } from "./widgets.js";
/** @import { Fleet } from "./fleet.js" */
/** @import { Range } from "./time.js" */

/**
 * A row of the query "fleet_functions".
 * @typedef {object} Cost
 * @property {string} name
 * @property {string | null} file
 * @property {number} self
 * @property {number} share
 * @property {number} services
 * @property {{service: string, kind: string, self: number}[]} heaviest
 */

// Each service has a row for every function in each hour or day.  So many lists take a second.
const MAX_LISTS = 200;

const NOUNS = { cpu: "core", wall: "thread" };

/**
 * Function sums are kept by hour and by day.  Of a large fleet, only the last few are read, and
 * not the one that is running, whose profiles would have to be opened.
 * @param {Fleet} fleet
 * @param {boolean} isExact
 */
function summedRange({ whole: { range }, period, isSmall, sources }, isExact) {
	const length = period === "day" ? DAY : HOUR;
	const from = Math.floor(range.from / length) * length;
	const to = Math.ceil(range.to / length) * length;
	const complete = Math.min(to, Math.floor(Date.now() / length) * length);
	const most = Math.max(Math.floor(MAX_LISTS / countServices(sources)), 1) * length;
	if (isExact || complete <= from || (isSmall && to - from <= 2 * most))
		return { range: { from, to }, isCut: false };
	return {
		range: { from: Math.max(from, complete - most), to: complete },
		isCut: complete < to || complete - most > from,
	};
}

/**
 * The length of a range of whole hours, less what it adds before the store's first profile and
 * after its last, which would dilute the rates.
 * @param {Fleet} fleet
 * @param {Range} range
 */
function secondsOf({ source, whole }, { from, to }) {
	const start = Math.min(whole.range.from, Date.parse(source.first_seen));
	const end = Math.max(whole.range.to, Date.parse(source.last_seen));
	return Math.max((Math.min(to, end, Date.now()) - Math.max(from, start)) / SECOND, 1);
}

/**
 * @param {Cost} cost
 * @param {"cpu" | "wall"} metric
 * @param {Range} range
 * @param {number} seconds for which profiles may have been recorded
 */
function costRow({ name, file, self, share, services, heaviest }, metric, range, seconds) {
	// Function sums have all threads, so the link must not leave out those of Sentry's SDK.
	const sdk = metric === "wall" ? "1" : "";
	const opening = { ...OF_FLEET, metric, function: name, time: writeRange(range), sdk };
	const places = heaviest.map(({ service, kind, self: own }) =>
		link({ ...opening, service, kind }, "", `${service} ${percent(own, self)}`),
	);
	const [{ service, kind }] = heaviest;
	return html(
		"tr",
		{},
		html(
			"td",
			{},
			html(
				"div",
				{ class: "function", title: `${name}\n${file ?? ""}` },
				link({ ...opening, service, kind }, "name", html("bdi", {}, name)),
			),
			html(
				"small",
				{ class: "places" },
				file && html("span", {}, file),
				services > places.length && html("span", {}, `${integer(services)} services:`),
				...places,
			),
		),
		html(
			"td",
			{},
			meter(percent(share, 1), share),
			html("small", {}, showRate(self / seconds, NOUNS[metric])),
		),
	);
}

/**
 * @param {Fleet} fleet
 * @param {Cost[]} costs
 * @param {"cpu" | "wall"} metric
 * @param {Range} range
 */
function costTable(fleet, costs, metric, range) {
	if (costs.length === 0)
		return message(
			`No ${metric === "cpu" ? "CPU" : "wall"} time`,
			"No profile of this time measures it.",
		);

	const seconds = secondsOf(fleet, range);
	const names = ["Function, and where it ran", "Self"];
	const head = html("tr", {}, ...names.map((name) => html("th", {}, name)));
	const rows = costs.map((cost) => costRow(cost, metric, range, seconds));
	const table = html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows));
	return html("div", { class: "scroller" }, table);
}

export class FleetFunctions {
	panel = new Panel("costs", "Costliest functions");

	/** @param {Fleet} fleet */
	show(fleet) {
		const { cost, exact } = readState();
		const { range, isCut } = summedRange(fleet, Boolean(exact));
		const args = { ...rangeArguments(range), by_day: fleet.period === "day" || undefined };
		this.panel.load([args, cost, isCut], async (ask) => {
			/** @type {"cpu" | "wall"} */
			let metric = cost === "wall" ? "wall" : "cpu";
			let costs = await ask("fleet_functions", { ...args, metric });
			if (costs.length === 0 && !cost)
				costs = await ask("fleet_functions", { ...args, metric: (metric = "wall") });

			fill(this.panel.tools, [
				switcher("segments", [
					["CPU", { cost: "cpu" }, metric === "cpu"],
					["Wall time", { cost: "wall" }, metric === "wall"],
				]),
			]);
			fill(this.panel.body, [
				html(
					"p",
					{ class: "notice" },
					`${isCut ? "Only " : ""}${showRange(range)}. `,
					metric === "wall" && "Threads that wait count too, as do a profiler's own. ",
					isCut && link({ exact: "1" }, "", "Use the whole time, slowly"),
				),
				costTable(fleet, costs, metric, range),
			]);
		});
	}
}
