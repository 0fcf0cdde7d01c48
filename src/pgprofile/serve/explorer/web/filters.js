/*
 * filters.js
 *		The bar that chooses the profiles: service, kind, metric, time, tags and labels.
 */
import { html } from "../../../../svg/js/dom.js";
import { integer } from "../../../../svg/js/words.js";
import { go, readTags, showValue, writeTags } from "./address.js";
import { askUntil } from "./api.js";
import { TIME_KINDS, argumentsOf, hasProfilesIn } from "./context.js";
import { askTags } from "./course.js";
import { NO_FUNCTION } from "./graph.js";
import { labelOffer, labelOffers } from "./labels.js";
import { OF_TIME, showLatest, showingTime } from "./latest.js";
import { offerItem, offerMenu } from "./offers.js";
import { DAY, HOUR, MINUTE, localIso, readRange, showRange } from "./time.js";
import { locateTrace, traceIdIn } from "./trace.js";
import { chip, choice, menu } from "./widgets.js";
/** @import { State } from "./address.js" */
/** @import { Ask } from "./api.js" */
/** @import { Context } from "./context.js" */
/** @import { Offer } from "./offers.js" */
/** @import { Range } from "./time.js" */

const LENGTHS = {
	"15 minutes": 15 * MINUTE,
	"hour": HOUR,
	"6 hours": 6 * HOUR,
	"24 hours": DAY,
	"7 days": 7 * DAY,
	"30 days": 30 * DAY,
	"400 days": 400 * DAY,
};

// What means nothing for another kind, and for another service
const OF_KIND = {
	...OF_TIME,
	...NO_FUNCTION,
	"metric": "",
	"labels": "",
	"split_label": "",
	"before.": "",
	"after.": "",
	"graph.": "",
};
const OF_SERVICE = { ...OF_KIND, kind: "", time: "", tags: "", split: "", endpoint: "", trace: "" };

/**
 * Two fields for a range of local times.
 * @param {Range} range
 * @param {(range: Range) => State} changesFor
 */
export function rangeForm(range, changesFor) {
	const [from, to] = [range.from, range.to].map((time) =>
		html("input", { type: "datetime-local", step: 1, required: true, value: localIso(time) }),
	);
	return html(
		"form",
		{
			input: () =>
				to.setCustomValidity(from.value < to.value ? "" : "It must end after it begins."),
			submit: (event) => {
				event.preventDefault();
				go(changesFor(readRange(`${from.value}/${to.value}`) ?? range));
			},
		},
		html("label", {}, "From", from),
		html("label", {}, "To", to),
		html(
			"footer",
			{},
			html("small", {}, Intl.DateTimeFormat().resolvedOptions().timeZone),
			html("button", { class: "button primary" }, "Apply"),
		),
	);
}

/** @param {{whole: {range: Range}}} context */
export const timeMenu = ({ whole: { range } }) =>
	menu("Time", [html("span", {}, "Time"), showRange(range)], () => [
		...Object.entries(LENGTHS).map(([name, length]) =>
			html("button", { class: "item", click: () => showLatest(length) }, `Latest ${name}`),
		),
		rangeForm(range, showingTime),
	]);

/**
 * A rare label may be missing from the offers, so one can be typed as KEY=VALUE.
 * @param {Context} context
 * @param {string} stateKey
 * @param {string} text
 */
function offerTypedLabel(context, stateKey, text) {
	const [, key, value] = /^([^=]+)=(.+)$/.exec(text) ?? [];
	return Boolean(key) && offerItem(labelOffer(context, stateKey, key, value));
}

/**
 * @param {Ask} ask
 * @param {Context} context
 * @param {string} stateKey where the tags are kept
 * @param {string} [find]
 * @returns {Promise<Offer[]>}
 */
async function tagOffers(ask, context, stateKey, find) {
	const tags = readTags(context.state[stateKey]);
	const rows = await askTags(ask, context, find);
	return rows.map(({ key, value, profiles, has_more }) => ({
		key,
		value: showValue(value),
		note: integer(profiles),
		hasMore: has_more,
		changes: { [stateKey]: writeTags({ ...tags, [key]: value }), profile: "" },
	}));
}

/**
 * @param {Context} context
 * @param {string} stateKey
 */
export function tagChips(context, stateKey) {
	const tags = Object.entries(readTags(context.state[stateKey]));
	return tags.map(([key, value]) =>
		chip(key, showValue(value), {
			[stateKey]: writeTags(Object.fromEntries(tags.filter(([other]) => other !== key))),
		}),
	);
}

/**
 * @param {Ask} ask
 * @param {Context} context
 * @param {string} prefix of the keys where the tags and labels are kept
 * @param {string} [find]
 */
async function tagAndLabelOffers(ask, context, prefix, find) {
	const offers = await Promise.all([
		tagOffers(ask, context, `${prefix}tags`, find),
		labelOffers(ask, context, `${prefix}labels`),
	]);
	return offers.flat();
}

/**
 * @param {Context} context
 * @param {"before" | "after"} side
 */
export const sideMenu = (context, side) =>
	offerMenu(
		"+ Tag or label",
		"Find a tag or label",
		(ask, find) => tagAndLabelOffers(ask, context, `${side}.`, find),
		(text) => [offerTypedLabel(context, `${side}.labels`, text)],
	);

/**
 * Goes to the service and time of a trace's spans, if the store has any.  A trace is one request,
 * which the other filters could only hide.
 * @param {Context} context
 * @param {string} trace
 */
async function goToTrace({ source }, trace) {
	const ask = askUntil(new AbortController().signal);
	const place = await locateTrace(ask, trace, source.service).catch(() => undefined);
	const moving = place && {
		...(!TIME_KINDS.includes(source.kind) && { ...OF_KIND, kind: "" }),
		...(place.service !== source.service && OF_SERVICE),
		...showingTime(place.range),
		service: place.service,
	};
	go({ ...OF_TIME, ...moving, trace, tags: "", labels: "", endpoint: "", view: "" });
}

/** @param {Context} context */
function filterMenu(context) {
	/**
	 * @param {Ask} ask
	 * @param {string} [find]
	 */
	async function findOffers(ask, find) {
		const [tags, endpoints] = await Promise.all([
			tagAndLabelOffers(ask, context, "", find),
			ask("endpoints", { ...argumentsOf(context, context.whole), find }),
		]);
		return tags.concat(
			endpoints.map(({ name, spans, has_more }) => ({
				key: "endpoint",
				value: name,
				note: integer(spans),
				hasMore: has_more,
				changes: { endpoint: name, trace: "", exact: "", profile: "" },
			})),
		);
	}

	/** @param {string} text */
	function offerTyped(text) {
		const id = traceIdIn(text);
		const click = (/** @type {Event} */ event) => {
			event.preventDefault();
			goToTrace(context, text);
		};
		const words = [html("span", {}, "trace"), html("b", {}, id)];
		const trace = id && html("a", { class: "item", href: "#", click }, ...words);
		const label = offerTypedLabel(context, "labels", text);

		// "request_id=..." is a label though its value looks like a trace id.
		return /^(?!root=|trace)[\w.]+=/i.test(text) ? [label, trace] : [trace, label];
	}

	return offerMenu("+ Filter", "Tag, label, endpoint or trace id", findOffers, offerTyped);
}

/**
 * The time stays, unless that kind has no profiles then.
 * @param {Context} context
 * @param {string} kind
 * @returns {State}
 */
function changingKind({ sources, source: { service }, whole }, kind) {
	const source = sources.find((one) => one.service === service && one.kind === kind);
	return { ...OF_KIND, kind, ...(source && !hasProfilesIn(source, whole.asked) && { time: "" }) };
}

/** @param {Context} context */
export function filterControls(context) {
	const {
		state,
		sources,
		source: { service, kind },
		metrics,
	} = context;
	const services = [...new Set(sources.map((source) => source.service))];
	const kinds = sources
		.filter((source) => source.service === service)
		.map((source) => source.kind);
	return [
		choice(
			"Service",
			services.map((name) => [name]),
			service,
			(name) => ({ ...OF_SERVICE, service: name }),
		),
		choice(
			"Kind",
			kinds.map((name) => [name]),
			kind,
			(name) => changingKind(context, name),
		),
		choice(
			"Metric",
			metrics.map(({ name }) => [name]),
			state.metric,
			(metric) => ({ metric }),
		),
		timeMenu(context),
		...tagChips(context, "tags"),
		...tagChips(context, "labels"),
		state.endpoint && chip("endpoint", state.endpoint, { endpoint: "", exact: "" }),
		state.trace && chip("trace", state.trace, { trace: "" }),
		filterMenu(context),
	];
}
