/*
 * durations.js
 *		How long a function's calls take, by endpoint, and the profiles with the slowest.
 */
import { html } from "../../../../svg/js/dom.js";
import { amount, integer } from "../../../../svg/js/words.js";
import { link } from "./address.js";
import { unitOf } from "./metric.js";
import { Panel } from "./panel.js";
import { profileList } from "./profiles.js";
import { message } from "./widgets.js";
/** @import { Arguments, Ask } from "./api.js" */
/** @import { Context } from "./context.js" */

/**
 * The answer of the query "durations", and what it is of.
 * @typedef {object} Calls
 * @property {number} timelines
 * @property {number} calls
 * @property {boolean | null} has_cpu
 * @property {number[]} percentiles
 * @property {{id: string, weight: number}[]} slowest
 * @property {string} [endpoint]
 * @property {boolean} isSampled
 */

const HEADINGS = ["Endpoint", "Calls", "Median", "p75", "p95", "p99", "Longest"];
const TIME = unitOf({ name: "time", unit: "nanoseconds" });

// No sum helps here: each profile must be laid out.
const MAX_PROFILES = 300;
const MAX_ENDPOINTS = 20;
const MAX_REQUESTS = 1000; // of all endpoints together

/**
 * The calls in all of the selection.
 * @param {Ask} ask
 * @param {Arguments} args
 * @param {boolean} isExact
 * @returns {Promise<Calls>}
 */
async function timeAll(ask, args, isExact) {
	const isCounted = !isExact && !args.spans && !args.label;
	const [{ profiles }] = isCounted ? await ask("count", args) : [{ profiles: 0 }];
	const one_in = Math.ceil(profiles / MAX_PROFILES) || 1;
	const [calls] = await ask("durations", { ...args, one_in });
	return { ...calls, isSampled: one_in > 1 || Boolean(args.sample) };
}

/**
 * @param {Ask} ask
 * @param {Arguments} args
 * @param {{name: string, spans: number}[]} endpoints
 * @param {boolean} isExact
 * @returns {Promise<Calls[]>}
 */
function timeEndpoints(ask, args, endpoints, isExact) {
	const most = Math.ceil(MAX_REQUESTS / endpoints.length);
	return Promise.all(
		endpoints.map(async ({ name: endpoint, spans }) => {
			const isSampled = !isExact && spans > most;
			const sample = isSampled ? most : undefined;
			const [calls] = await ask("durations", { ...args, spans: true, endpoint, sample });
			return { ...calls, endpoint, isSampled };
		}),
	);
}

/** @param {Calls[]} groups */
function percentileTable(groups) {
	const rows = groups.map(({ endpoint, calls, percentiles }) =>
		html(
			"tr",
			{},
			html(
				"td",
				{ title: endpoint ?? "" },
				endpoint ? link({ endpoint }, "", endpoint) : "All calls",
			),
			html("td", {}, integer(calls)),
			...percentiles.map((duration) => html("td", {}, amount(TIME, duration))),
		),
	);
	const head = html("tr", {}, ...HEADINGS.map((name) => html("th", {}, name)));
	const table = html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows));
	return html("div", { class: "scroller" }, table);
}

/**
 * Each profile once, with its slowest call.
 * @param {Calls[]} groups
 */
const slowestOf = (groups) =>
	groups
		.flatMap(({ slowest }) => slowest)
		.sort((a, b) => b.weight - a.weight)
		.filter(({ id }, i, all) => all.findIndex((other) => other.id === id) === i)
		.slice(0, 10);

/**
 * Undefined if the profiles have no timelines.
 * @param {Ask} ask
 * @param {Context} context
 * @param {Arguments} args
 */
async function describeDurations(ask, context, args) {
	const isExact = Boolean(context.state.exact);
	const all = await timeAll(ask, args, isExact);
	if (all.timelines === 0) return undefined;
	if (args.labels)
		return [message("Not with labels", "Calls are told apart by the other samples.")];

	const endpoints = args.spans || args.label ? [] : await ask("endpoints", args);
	const timed = await timeEndpoints(ask, args, endpoints.slice(0, MAX_ENDPOINTS), isExact);
	timed.sort((a, b) => b.calls - a.calls);
	const groups = [all, ...timed].filter(({ calls }) => calls > 0);
	return [
		html(
			"p",
			{ class: "notice" },
			"Calls shorter than the time between samples are mostly missed. ",
			groups.some(({ has_cpu }) => has_cpu) && "Profiles without wall time give CPU time. ",
			endpoints.length > MAX_ENDPOINTS &&
				`Only the ${MAX_ENDPOINTS} busiest endpoints were read; filter for another. `,
			...([all, ...timed].some(({ isSampled }) => isSampled)
				? ["This rests on a sample. ", link({ exact: "1" }, "", "Use all, slowly")]
				: []),
		),
		groups.length === 0
			? message("No calls", "None of the timelines that were read has this function.")
			: html(
					"div",
					{ class: "timings" },
					percentileTable(groups),
					html(
						"div",
						{ class: "slowest" },
						html("small", {}, "The profiles with the slowest calls"),
						profileList({ ...context, unit: TIME }, slowestOf(groups)),
					),
				),
	];
}

export class Durations {
	panel = new Panel("durations", "Duration of a call");

	/**
	 * @param {Context} context
	 * @param {Arguments} args
	 */
	show(context, args) {
		const key = [args, context.state.exact];
		this.panel.loadIfAny(key, (ask) => describeDurations(ask, context, args));
	}
}
