/*
 * context.js
 *		What the address asks for, with its defaults filled in from the store.
 */
import { readState, readTags, settle } from "./address.js";
import { finestStep, fitToStore } from "./kept.js";
import { labelArguments } from "./labels.js";
import { firstMetric, unitOf } from "./metric.js";
import { setApart } from "./overlap.js";
import { findSdkThreads } from "./sdk.js";
import {
	DAY,
	HOUR,
	MINUTE,
	SECOND,
	rangeArguments,
	readRange,
	rounded,
	stepOf,
	writeRange,
} from "./time.js";
import { locateTrace, traceArguments } from "./trace.js";
import { BadAddress, checkAddress, quoted } from "./validity.js";
/** @import { Unit } from "../../../../svg/js/scene.js" */
/** @import { State, Tags } from "./address.js" */
/** @import { Arguments, Ask } from "./api.js" */
/** @import { Kept } from "./kept.js" */
/** @import { Metric } from "./metric.js" */
/** @import { Range } from "./time.js" */

/**
 * A row of the query "services".
 * @typedef {object} Source
 * @property {string} service
 * @property {string} kind
 * @property {number} profiles
 * @property {string} first_seen
 * @property {string} last_seen
 */

/**
 * @typedef {object} Side
 * @property {Range} asked
 * @property {Range} range what the store can give for that: see kept.js
 * @property {Tags} tags
 * @property {Tags} labels of its samples
 * @property {Kept} [kept]
 * @property {{until: number, keys: string[]}} [untagged] the tags for want of which it was cut;
 *	none if it was for labels
 * @property {boolean} [isLost] whether that left nothing
 * @property {Side} [except] the other side of a comparison, if its profiles must be left out
 * @property {boolean} [isSampled] whether only some of its endpoint's spans count
 * @property {Arguments} [bearers] where in the range a trace id without spans is
 */

/**
 * @typedef {object} Context
 * @property {State} state
 * @property {Source[]} sources
 * @property {Source} source
 * @property {Metric[]} metrics
 * @property {Metric} metric
 * @property {Unit} unit
 * @property {Side} whole what the chart shows
 * @property {Side} chosen what is shown below it; in a comparison, after
 * @property {Side} [before]
 * @property {Arguments} scope what all queries share
 * @property {boolean} [hasSdkThreads] whether or not the scope ignores them
 * @property {Func} [func]
 */

/**
 * A function, as the queries want it.
 * @typedef {{name: string, file?: string, line?: string, aliases?: string, files?: string}} Func
 */

export const TIME_KINDS = ["cpu", "wall"];

// Each span's profile must be opened, and no rollup helps.
export const MAX_SPANS = 2000;

/** @param {Source[]} sources */
export const countServices = (sources) => new Set(sources.map(({ service }) => service)).size;

/**
 * Of the services heard from within a day of the latest, that with most profiles.
 * @param {Source[]} sources
 */
function busiestService(sources) {
	const latest = Math.max(...sources.map((source) => Date.parse(source.last_seen)));
	/** @type {Map<string, number>} */
	const counts = new Map();
	for (const { service, profiles, last_seen } of sources)
		if (Date.parse(last_seen) > Math.min(latest, Date.now()) - DAY)
			counts.set(service, (counts.get(service) ?? 0) + profiles);
	return [...counts].sort(([, a], [, b]) => b - a)[0][0];
}

/**
 * Whether a range is not wholly before a source's first profile or after its last.
 * @param {Source} source
 * @param {Range} range
 */
export const hasProfilesIn = ({ first_seen, last_seen }, { from, to }) =>
	Date.parse(first_seen) < to && Date.parse(last_seen) >= from;

/**
 * A kind of time, if the service sent one in the range or else lately.  One that it sent only
 * before it changed its profiler would open on an empty or an old page.
 * @param {Source[]} kinds of one service
 * @param {Range | undefined} range
 */
function firstSource(kinds, range) {
	const latest = Math.max(...kinds.map((one) => latestRange(one, DAY).to));
	const then = range ?? { from: latest - DAY, to: Infinity };
	const active = kinds.filter((one) => hasProfilesIn(one, then));
	const chosen = active.length > 0 ? active : kinds;
	return TIME_KINDS.flatMap((kind) => chosen.filter((one) => one.kind === kind))[0] ?? chosen[0];
}

/**
 * @param {Source[]} sources
 * @param {State} state
 */
function chooseSource(sources, state) {
	const service = state.service || busiestService(sources);
	const kinds = sources.filter((source) => source.service === service);
	if (kinds.length === 0)
		throw new BadAddress(`This store has no service named ${quoted(service)}.`, "service");
	const source = state.kind
		? kinds.find((one) => one.kind === state.kind)
		: firstSource(kinds, readRange(state.time));
	if (!source)
		throw new BadAddress(`${service} has no kind named ${quoted(state.kind)}.`, "kind");
	return source;
}

/**
 * @param {Metric[]} metrics
 * @param {State} state
 */
function chooseMetric(metrics, { metric: name }) {
	const metric = name ? metrics.find((one) => one.name === name) : firstMetric(metrics);
	if (!metric) throw new BadAddress(`These profiles have no metric ${quoted(name)}.`, "metric");
	return metric;
}

/**
 * The stretch of this length that ends with a source's latest profile, or less
 * if the source is younger.
 * @param {Pick<Source, "first_seen" | "last_seen">} source
 * @param {number} length
 */
export function latestRange(source, length) {
	const first = Date.parse(source.first_seen);

	// A host whose clock is far ahead must not hide the present.
	const last = Date.parse(source.last_seen);
	const to = (first < Date.now() ? Math.min(last, Date.now() + MINUTE) : last) + SECOND;
	return rounded({ from: Math.min(Math.max(to - length, first), to - MINUTE), to });
}

/**
 * The longest rollups that none of these times cuts.
 * @param {number[]} times
 */
export function periodOf(times) {
	/** @param {number} length */
	const fits = (length) => times.every((time) => time % length === 0);
	return fits(DAY) ? "day" : fits(HOUR) ? "hour" : undefined;
}

/** @param {Context} context */
export const chartStep = ({ whole }) => Math.max(stepOf(whole.range), finestStep(whole));

/**
 * The arguments of a query about one side.
 * @param {Pick<Context, "scope">} context
 * @param {Side} side
 * @returns {Arguments}
 */
export const argumentsOf = ({ scope }, { range, tags, labels, except, isSampled, bearers }) => ({
	...scope,
	...bearers,
	...labelArguments(labels, except?.labels),
	...rangeArguments(range),
	tags: JSON.stringify(tags),
	sample: scope.spans && isSampled ? MAX_SPANS : undefined,
	except: except && JSON.stringify(except.tags),
	except_during: except && `[${Object.values(rangeArguments(except.range))})`,
	period: except && periodOf([range, except.range].flatMap(({ from, to }) => [from, to])),
});

/**
 * Marks the sides that have too many spans.  Those of a comparison go together.
 * @param {Ask} ask
 * @param {Context} context
 */
async function chooseSamples(ask, { state: { service, endpoint }, whole, chosen, before }) {
	/** @param {Side} side */
	const isLarge = async ({ range }) =>
		(await ask("spans", { service, endpoint, ...rangeArguments(range) }))[0].spans > MAX_SPANS;
	whole.isSampled = await isLarge(whole);
	chosen.isSampled = (await isLarge(chosen)) || (before && (await isLarge(before)));
	if (before) before.isSampled = chosen.isSampled;
}

/**
 * Every profile must be opened to find a trace id, so that is done once for all panels.
 * @param {Ask} ask
 * @param {Context} context
 */
async function findBearers(ask, { scope, whole, chosen, before }) {
	for (const side of before ? [whole, chosen, before] : [whole, chosen])
		[side.bearers] = await ask("bearers", { ...scope, ...rangeArguments(side.range) });
}

/**
 * Sides that have grown may overlap, and one that leaves the other out needs its tags too.
 * @param {Ask} ask
 * @param {Context} context
 */
async function fitSides(ask, { source: { service, kind }, whole, chosen, before }) {
	/** @param {Side | undefined} side */
	const fit = (side) =>
		side && fitToStore(ask, side, (one) => argumentsOf({ scope: { service, kind } }, one));
	await fit(whole);
	await Promise.all([chosen, before].map(fit));
	if (before) await fit(setApart(before, chosen));
}

/**
 * The page has one unit, which a side lacks if all its profiles count something else, like cycles.
 * @param {Ask} ask
 * @param {Context} context
 */
async function checkUnits(ask, { state, source: { service, kind }, metric, chosen, before }) {
	for (const side of before ? [chosen, before] : [chosen]) {
		/** @type {Metric[]} */
		const metrics = await ask("metrics", argumentsOf({ scope: { service, kind } }, side));
		const own = metrics.find(({ name }) => name === metric.name);
		const keys = side === before ? ["before.tags", "before.time"] : ["after.tags", "select"];
		const key = keys.find((one) => state[one]);
		if (key && own && own.unit !== metric.unit)
			throw new BadAddress(
				`The chart has ${metric.name} in ${metric.unit}, but the chosen profiles have it in ` +
					`${own.unit}. To see those, filter the whole page, or zoom in on their time.`,
				key,
			);
	}
}

/**
 * The page shows functions as group_by "stable" has them, while their paths and
 * even names may differ from build to build.  So queries get a pattern for its
 * other names, and its file only if that tells it from its namesakes.
 * @param {Ask} ask
 * @param {Context} context
 */
async function identifyFunction(ask, context) {
	const { function: name, file, line } = context.state;

	// Anonymous functions differ only in their place, so the queries give this one a name.
	if (line) return { name: `${name}:${line}`, file: file || undefined, line };

	const args = { ...argumentsOf(context, context.whole), name };
	const [others, namesakes] = await Promise.all([ask("aliases", args), ask("namesakes", args)]);
	const patterns = others.map((other) => other.name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
	const aliases = patterns.length > 0 ? `^(?:${patterns.join("|")})$` : undefined;
	const paths = file && namesakes.length > 1 ? await ask("paths", { ...args, aliases }) : [];
	const files = JSON.stringify(namesakes.map((namesake) => namesake.file).filter(Boolean));
	return { name, aliases, files, file: paths.some((one) => one.file === file) ? file : undefined };
}

/**
 * Undefined for a store without profiles.
 * @param {Ask} ask
 * @returns {Promise<Context | undefined>}
 */
export async function readContext(ask) {
	/** @type {Source[]} */
	const sources = await ask("services");
	if (sources.length === 0) return undefined;
	checkAddress(readState());

	// A link from an alert may have a trace id alone.
	const { trace, time, service: named } = readState();
	const place = trace && !time && (await locateTrace(ask, trace, named));
	if (place && (!named || named === place.service))
		settle({ service: place.service, time: writeRange(place.range) });

	const source = chooseSource(sources, readState());
	const { service, kind } = source;
	const range = readRange(readState().time) ?? latestRange(source, DAY);
	const tags = readTags(readState().tags);
	/** @type {Metric[]} */
	const metrics = await ask("metrics", {
		service,
		kind,
		...rangeArguments(range),
		tags: JSON.stringify(tags),
	});
	const metric = chooseMetric(metrics, readState());
	const where = { service, kind, ...rangeArguments(range) };
	const traced = trace ? await traceArguments(ask, trace, where) : {};
	const id = traced.trace ?? traced.label ?? "";
	settle({ service, kind, metric: metric.name, time: writeRange(range), trace: id });

	const state = readState();
	const isComparison = state.view.startsWith("compare");
	const spans = state.endpoint && !traced.label && { spans: true, endpoint: state.endpoint };
	/**
	 * @param {string} time
	 * @param {"before" | "after"} [name] if it has tags and labels of its own
	 */
	const side = (time, name) => ({
		asked: readRange(time) ?? range,
		range: readRange(time) ?? range,
		tags: { ...tags, ...(isComparison && name && readTags(state[`${name}.tags`])) },
		labels: {
			...readTags(state.labels),
			...(isComparison && name && readTags(state[`${name}.labels`])),
		},
	});

	/** @type {Context} */
	const context = {
		state,
		sources,
		source,
		metrics,
		metric,
		unit: unitOf(metric),
		whole: side(""),
		chosen: side(state.select, "after"),
		before: isComparison ? side(state["before.time"], "before") : undefined,
		scope: { service, kind, metric: metric.name, ...traced, ...spans },
	};
	await fitSides(ask, context);
	if (metric.has_other_units) await checkUnits(ask, context);
	if (kind === "cpu" && !state.endpoint && !state.trace) {
		const pattern = await findSdkThreads(ask, { service, kind, to: rangeArguments(range).to });
		context.hasSdkThreads = Boolean(pattern);
		context.scope.ignore = state.sdk ? undefined : pattern;
	}
	if (state.endpoint && !state.trace && !state.exact) await chooseSamples(ask, context);
	if (context.scope.label) await findBearers(ask, context);
	if (state.function && !context.whole.isLost) context.func = await identifyFunction(ask, context);
	return context;
}
