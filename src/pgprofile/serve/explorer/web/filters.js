/*
 * filters.js
 *		The bar that chooses the profiles: service, kind, metric, time, tags and labels.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { integer } from "../../../../svg/js/words.js";
import { go, link, readTags, showValue, writeTags } from "./address.js";
import { askUntil, fetchAnswer } from "./api.js";
import { argumentsOf, locateTrace } from "./context.js";
import { askTags } from "./course.js";
import { NO_FUNCTION } from "./graph.js";
import { labelOffer, labelOffers } from "./labels.js";
import { OF_TIME, showLatest, showingTime } from "./latest.js";
import { DAY, HOUR, MINUTE, localIso, readRange, showRange } from "./time.js";
import { chip, choice, menu } from "./widgets.js";
/** @import { State } from "./address.js" */
/** @import { Context } from "./context.js" */
/** @import { Range } from "./time.js" */

/** @typedef {{key: string, value: string, note: string, changes: State}} Offer */

const LENGTHS = {
	"15 minutes": 15 * MINUTE,
	"hour": HOUR,
	"6 hours": 6 * HOUR,
	"24 hours": DAY,
	"7 days": 7 * DAY,
	"30 days": 30 * DAY,
	"400 days": 400 * DAY,
};
const MAX_OFFERS = 60;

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
 * The offers that have a text, with those that are just that first.
 * @param {Offer[]} offers
 * @param {string} text
 */
function findOffered(offers, text) {
	const lower = text.toLowerCase();
	/** @param {Offer} offer */
	const spellings = ({ key, value }) => [value, `${key} ${value}`, `${key}=${value}`];
	/** @param {Offer} offer */
	function distance(offer) {
		const isSame = spellings(offer).some((one) => one.toLowerCase() === lower);
		const rank = spellings(offer).includes(text) ? 0 : isSame ? 2 : 4;

		// Sentry's profiles also have an endpoint's name as the tag "transaction".
		return rank + (text && "endpoint" in offer.changes ? 0 : 1);
	}
	return offers
		.filter((offer) => spellings(offer).some((one) => one.toLowerCase().includes(lower)))
		.sort((a, b) => distance(a) - distance(b));
}

/** @param {Offer} offer */
const offerItem = ({ key, value, note, changes }) =>
	link(changes, "item", html("span", {}, key), html("b", {}, value), html("small", {}, note));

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
 * A menu of values, which typing narrows.  Enter takes the first.
 * @param {string} label
 * @param {string} placeholder
 * @param {(signal: AbortSignal) => Promise<Offer[]>} findOffers
 * @param {(text: string) => HTMLElement | false} offerTyped
 */
function offerMenu(label, placeholder, findOffers, offerTyped) {
	return menu(label, [label], () => {
		const items = html("div", { class: "offers" }, html("small", {}, "Loading\u2026"));
		/** @type {Offer[]} */
		let offers = [];
		/** @type {HTMLInputElement} */
		const input = html("input", {
			type: "search",
			placeholder,
			"aria-label": placeholder,
			input: narrow,
			keydown: ({ key }) =>
				key === "Enter" && loading.then(() => items.querySelector("a")?.click()),
		});

		function narrow() {
			const text = input.value.trim();
			const found = findOffered(offers, text);
			const isOffered = found.some(({ key, value }) => `${key}=${value}` === text);
			const typed = !isOffered && offerTyped(text);
			fill(items, [
				...found.slice(0, MAX_OFFERS).map(offerItem),
				typed,
				found.length > MAX_OFFERS && html("small", {}, "Type to find the rest"),
				found.length === 0 && !typed && html("small", {}, "Nothing to choose"),
			]);
		}

		const leaving = new AbortController();
		addEventListener("popstate", () => leaving.abort(), { once: true });
		const loading = findOffers(leaving.signal).then(
			(found) => {
				offers = found;
				narrow();
			},
			(error) => fill(items, [html("small", {}, error.message)]),
		);
		return [input, items];
	});
}

/**
 * @param {Context} context
 * @param {string} stateKey where the tags are kept
 * @param {AbortSignal} signal
 * @returns {Promise<Offer[]>}
 */
async function tagOffers(context, stateKey, signal) {
	const tags = readTags(context.state[stateKey]);
	const rows = await askTags(askUntil(signal), context);
	return rows.map(({ key, value, profiles }) => ({
		key,
		value: showValue(value),
		note: integer(profiles),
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
 * @param {Context} context
 * @param {string} prefix of the keys where the tags and labels are kept
 * @param {AbortSignal} signal
 */
async function tagAndLabelOffers(context, prefix, signal) {
	const offers = await Promise.all([
		tagOffers(context, `${prefix}tags`, signal),
		labelOffers(askUntil(signal), context, `${prefix}labels`),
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
		(signal) => tagAndLabelOffers(context, `${side}.`, signal),
		(text) => offerTypedLabel(context, `${side}.labels`, text),
	);

/**
 * Goes to the service and time of a trace's spans, if the store has any.
 * @param {Context} context
 * @param {string} trace
 */
async function goToTrace({ source }, trace) {
	const place = await locateTrace(askUntil(new AbortController().signal), trace, source.service);
	const moving = place && {
		...(place.service !== source.service && OF_SERVICE),
		...showingTime(place.range),
		service: place.service,
	};
	go({ ...moving, trace, endpoint: "", profile: "" });
}

/** @param {Context} context */
function filterMenu(context) {
	/** @param {AbortSignal} signal */
	async function findOffers(signal) {
		const [tags, { rows }] = await Promise.all([
			tagAndLabelOffers(context, "", signal),
			fetchAnswer("endpoints", argumentsOf(context, context.whole), signal),
		]);
		return tags.concat(
			rows.map(({ name, spans }) => ({
				key: "endpoint",
				value: name,
				note: integer(spans),
				changes: { endpoint: name, trace: "", exact: "", profile: "" },
			})),
		);
	}

	/** @param {string} text */
	function offerTrace(text) {
		const item = html(
			"a",
			{
				class: "item",
				href: "#",
				click: (event) => {
					event.preventDefault();
					goToTrace(context, text).catch(() => go({ trace: text }));
				},
			},
			html("span", {}, "trace"),
			html("b", {}, text),
		);
		return /^[0-9a-f-]{8,}$/i.test(text) && item;
	}

	return offerMenu(
		"+ Filter",
		"Tag, label, endpoint or trace id",
		findOffers,
		(text) => offerTrace(text) || offerTypedLabel(context, "labels", text),
	);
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
			(name) => ({ ...OF_KIND, kind: name }),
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
