/*
 * latest.js
 *		Moves the chart's time on to the latest profile.
 */
import { go, settle } from "./address.js";
import { askUntil, forgetAnswers } from "./api.js";
import { latestRange, readContext } from "./context.js";
import { readFleet } from "./fleet.js";
import { DAY, writeRange } from "./time.js";
/** @import { State } from "./address.js" */
/** @import { Range } from "./time.js" */

/** What means nothing at another time */
export const OF_TIME = { select: "", "before.time": "", side: "", profile: "", "one.": "" };

/**
 * @param {Range} range
 * @returns {State}
 */
export const showingTime = (range) => ({ ...OF_TIME, time: writeRange(range) });

/**
 * All is asked for anew, since profiles may have come even if the range stays the same.
 * @param {number} [length] by default, that of the present range
 */
export async function showLatest(length) {
	document.querySelector("main")?.setAttribute("aria-busy", "true");
	forgetAnswers();
	const ask = askUntil(new AbortController().signal);
	const now = await readFleet(ask)
		.then(async (fleet) => fleet ?? (await readContext(ask)))
		.catch(() => undefined);
	if (now) {
		const { from, to } = now.whole.asked;
		const isAll = from <= Date.parse(now.source.first_seen);
		length ??= Math.max(to - from, isAll ? DAY : 0);
		go(showingTime(latestRange(now.source, length)));

		// The service may have changed its profiler since.
		if ("metric" in now && !(await readContext(ask).catch(() => undefined))?.metric.is_in_any)
			settle({ metric: "" });
	}
	dispatchEvent(new Event("reload"));
}
