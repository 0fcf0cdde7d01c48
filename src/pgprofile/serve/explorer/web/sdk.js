/*
 * sdk.js
 *		Leaves out the threads of Sentry's SDK for Python.
 *
 * That SDK samples every thread, and its own sleep nearly all the time. Rollups
 * have no threads, so these are known by the function that each of them runs.
 */
import { html } from "../../../../svg/js/dom.js";
import { link } from "./address.js";
/** @import { Arguments, Ask } from "./api.js" */
/** @import { Context } from "./context.js" */

const LOOPS = [
	String.raw`(Continuous|Thread|Gevent)Scheduler\.run`,
	String.raw`BackgroundWorker\._target`,
	String.raw`(Batcher|(Log|Metrics|Span)Batcher|MetricsAggregator)\._flush_loop`,
	String.raw`(Monitor|SessionFlusher)\._ensure_running\.<locals>\._thread`,
];

// The last of those, as Python before 3.11 names it. A program may have such a name too.
const BARE_LOOP = "_thread";

/** @param {string[]} names */
const anyOf = (names) => `^(${names.join("|")})$`;

/**
 * A pattern for the stacks of the SDK's threads, if a service's profiles have any.
 * @param {Ask} ask
 * @param {Arguments} source the service, the kind, and the end of the time shown
 */
export async function findSdkThreads(ask, source) {
	const all = anyOf([...LOOPS, BARE_LOOP]);
	const found = await ask("sdk_threads", { ...source, pattern: all });
	if (found.length === 0) return undefined;
	return found.some(({ name }) => name === BARE_LOOP) ? all : anyOf(LOOPS);
}

/** @param {Context} context */
export function describeSdkThreads({ hasSdkThreads, scope }) {
	if (!hasSdkThreads) return undefined;
	return html(
		"p",
		{ class: "notice" },
		`The threads of Sentry's SDK, which mostly sleep, are ${scope.ignore ? "left out" : "shown"}. `,
		scope.ignore ? link({ sdk: "1" }, "", "Show them") : link({ sdk: "" }, "", "Leave them out"),
	);
}
