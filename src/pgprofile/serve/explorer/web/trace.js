/*
 * trace.js
 *		Finds a trace by its id, in any of the forms in which people paste one.
 *
 * A store has an id as its producer wrote it, nearly always in lower case without dashes.  So the
 * text is looked for as it is, and then in that usual form.
 */
import { link } from "./address.js";
import { MINUTE, rounded } from "./time.js";
import { quoted } from "./validity.js";
import { message } from "./widgets.js";
/** @import { Arguments, Ask } from "./api.js" */
/** @import { Context } from "./context.js" */

const FORMS = [
	// 128 bits: alone, as a UUID, in X-Ray's two parts, or within a header or a URL
	/(?<![\da-f])[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}(?![\da-f])/i,
	// 64 bits, as the headers of B3 and Jaeger may have
	/(?<=^|[\s:=])[\da-f]{16}(?=[-:]|$)/i,
	/^[\da-f-]{8,}$/i,
];

/**
 * The usual form of the id in a text, if it seems to have one.
 * @param {string} text
 */
export function traceIdIn(text) {
	const [id] = FORMS.flatMap((form) => form.exec(text.trim()) ?? []);
	return id?.replaceAll("-", "").toLowerCase();
}

/**
 * The id under which the store has spans of a trace, and a row for each service that has some.
 * @param {Ask} ask
 * @param {string} text
 */
async function findSpans(ask, text) {
	const asItIs = await ask("trace", { trace: text });
	const trace = asItIs.length > 0 ? text : (traceIdIn(text) ?? text);
	return { trace, spans: await ask("trace", { trace }) };
}

/**
 * Where and when a trace ran, if the store has its spans.
 * @param {Ask} ask
 * @param {string} text
 * @param {string} service the one to choose, if it ran in several
 */
export async function locateTrace(ask, text, service) {
	const { spans } = await findSpans(ask, text);
	const span = spans.find((one) => one.service === service) ?? spans[0];
	if (!span) return undefined;
	const [from, to] = [span.first_at, span.last_at].map(Date.parse);
	return {
		service: String(span.service),
		range: rounded({ from: from - 5 * MINUTE, to: to + 5 * MINUTE }),
	};
}

/** @param {Arguments | undefined} bearers a row of that query */
const isEmpty = (bearers) => Date.parse(`${bearers?.since}`) > Date.parse(`${bearers?.until}`);

/**
 * The arguments that choose a trace: by its spans if the service has any, and else by the id that
 * samples bear themselves.
 * @param {Ask} ask
 * @param {string} text
 * @param {Arguments} where a service, a kind and a time
 * @returns {Promise<{spans?: true, trace?: string, label?: string}>}
 */
export async function traceArguments(ask, text, where) {
	const { trace, spans } = await findSpans(ask, text);
	if (spans.some(({ service }) => service === where.service)) return { spans: true, trace };
	if (trace === text) return { label: text };
	const [bearers] = await ask("bearers", { ...where, label: text });
	return { label: isEmpty(bearers) ? trace : text };
}

/**
 * What stands in place of all views if the trace is not to be found.
 * @param {Context} context
 */
export const describeUnknownTrace = ({ state, source: { service, kind }, whole }) =>
	isEmpty(whole.bearers) &&
	message(
		`No trace ${quoted(state.trace)} here`,
		`No span of ${service} has this id, and no sample of its ${kind} profiles at this time. ` +
			"The request may not have been profiled, or may have expired.",
		link({ trace: "" }, "", "Go on without it"),
	);
