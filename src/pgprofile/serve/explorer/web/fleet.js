/*
 * fleet.js
 *		What an address that names no service asks for, in a store with several.
 */
import { link, readState, settle } from "./address.js";
import { countServices, latestRange } from "./context.js";
import { DAY, HOUR, MINUTE, rangeArguments, readRange, stepOf, writeRange } from "./time.js";
import { checkAddress } from "./validity.js";
/** @import { Ask } from "./api.js" */
/** @import { Source } from "./context.js" */
/** @import { Range } from "./time.js" */

/**
 * @typedef {object} Fleet
 * @property {Source[]} sources
 * @property {Pick<Source, "first_seen" | "last_seen">} source of all of them
 * @property {{asked: Range, range: Range}} whole the range is in whole steps
 * @property {number} step
 * @property {"hour" | "day"} [period] of the rollups to read, or none for rows
 * @property {boolean} isSmall whether it is quick to read all of its profiles
 */

// An address with one of these is about one service, if only the busiest.
const OF_A_SERVICE = "service kind metric tags labels endpoint trace function view".split(" ");

/** What means nothing on a service's page */
export const OF_FLEET = { find: "", sort: "", cost: "", exact: "" };

const MAX_STEPS = 60;
const FEW_PROFILES = 5000;

/**
 * The way back from a service, which keeps the time.
 * @param {Source[]} sources
 */
export function fleetLink(sources) {
	const keys = [...new URLSearchParams(location.search).keys()].filter((key) => key !== "time");
	const leaving = Object.fromEntries(keys.map((key) => [key, ""]));
	return countServices(sources) > 1 && link(leaving, "button", "\u2190 All services");
}

/**
 * @param {Source[]} sources
 * @returns {Fleet["source"]}
 */
function lifetime(sources) {
	/** @param {"first_seen" | "last_seen"} key */
	const times = (key) => sources.map((source) => Date.parse(source[key]));
	return {
		first_seen: new Date(Math.min(...times("first_seen"))).toISOString(),
		last_seen: new Date(Math.max(...times("last_seen"))).toISOString(),
	};
}

/**
 * Undefined unless the address asks for the fleet, and there is one.
 * @param {Ask} ask
 * @returns {Promise<Fleet | undefined>}
 */
export async function readFleet(ask) {
	if (OF_A_SERVICE.some((key) => readState()[key])) return undefined;
	/** @type {Source[]} */
	const sources = await ask("services");
	if (countServices(sources) < 2) return undefined;
	checkAddress(readState());

	const source = lifetime(sources);
	const asked = readRange(readState().time) ?? latestRange(source, DAY);
	settle({ time: writeRange(asked) });

	const [kept] = await ask("fleet_kept", rangeArguments(asked));
	const isSmall = kept.profiles <= FEW_PROFILES;
	const finest = !kept.has_hours ? DAY : kept.has_rows && isSmall ? MINUTE : HOUR;
	const step = Math.max(stepOf(asked, MAX_STEPS), finest);
	const range = {
		from: Math.floor(asked.from / step) * step,
		to: Math.ceil(asked.to / step) * step,
	};
	const period = step >= DAY ? "day" : step >= HOUR ? "hour" : undefined;
	return { sources, source, whole: { asked, range }, step, period, isSmall };
}
