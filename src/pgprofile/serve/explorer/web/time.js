/*
 * time.js
 *		Ranges of time, in milliseconds.  People read local time, and addresses have UTC.
 */

/** @typedef {{from: number, to: number}} Range without its end */

export const SECOND = 1000,
	MINUTE = 60 * SECOND,
	HOUR = 60 * MINUTE,
	DAY = 24 * HOUR;

const STEPS = [
	...[1, 2, 5, 10, 15, 30].map((n) => n * SECOND),
	...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE),
	...[1, 2, 3, 6, 12].map((n) => n * HOUR),
	...[1, 2, 7, 14, 30, 90, 365].map((n) => n * DAY),
];

/**
 * A round length, of which the range has at most so many.
 * @param {Range} range
 * @param {number} most
 */
export function stepOf({ from, to }, most = 120) {
	const least = (to - from) / most;
	return STEPS.find((step) => step >= least) ?? Math.ceil(least / (365 * DAY)) * 365 * DAY;
}

/**
 * Widens a range to whole steps, so that rollups can serve it.
 * @param {Range} range
 * @returns {Range}
 */
export function rounded(range) {
	const step = Math.min(stepOf(range), DAY);
	return { from: Math.floor(range.from / step) * step, to: Math.ceil(range.to / step) * step };
}

/** @param {number} time */
const iso = (time) => new Date(time).toISOString().replace(".000", "");

/** @param {Range} range */
export const writeRange = ({ from, to }) => `${iso(from)}/${iso(to)}`;

/**
 * @param {string} text
 * @returns {Range | undefined}
 */
export function readRange(text) {
	const [from, to] = text.split("/").map(Date.parse);
	return from < to ? { from, to } : undefined;
}

/** @param {Range} range */
export const rangeArguments = ({ from, to }) => ({ from: iso(from), to: iso(to) });

/**
 * @param {number[]} times that must be told apart
 * @returns {Intl.DateTimeFormatOptions}
 */
const clockFor = (times) => ({
	hour: "2-digit",
	minute: "2-digit",
	hourCycle: "h23",
	second: times.some((time) => Math.floor(time / SECOND) % 60 !== 0) ? "2-digit" : undefined,
});

/**
 * @param {number} time
 * @returns {Intl.DateTimeFormatOptions}
 */
const dateFor = (time) => ({
	month: "short",
	day: "numeric",
	year: new Date(time).getFullYear() === new Date().getFullYear() ? undefined : "numeric",
});

/** @param {number} time */
export const showTime = (time) =>
	new Date(time).toLocaleString(undefined, { ...dateFor(time), ...clockFor([time]) });

/** @param {Range} range */
export const showRange = ({ from, to }) =>
	new Intl.DateTimeFormat(undefined, { ...dateFor(from), ...clockFor([from, to]) }).formatRange(
		from,
		to,
	);

/**
 * How far local time is ahead of UTC.
 * @param {number} time
 */
const zoneOffset = (time) => -new Date(time).getTimezoneOffset() * MINUTE;

/**
 * As an input of the type datetime-local has it.
 * @param {number} time
 */
export const localIso = (time) => iso(time + zoneOffset(time)).slice(0, 19);

/**
 * Round local times for an axis, with their labels.
 * @param {Range} range
 * @param {number} most
 */
export function timeTicks(range, most) {
	const step = stepOf(range, most),
		offset = zoneOffset(range.from);
	const ticks = [];
	for (
		let local = Math.ceil((range.from + offset) / step) * step;
		local - offset < range.to;
		local += step
	) {
		const time = local - zoneOffset(local - offset);
		const options = local % DAY === 0 ? dateFor(time) : clockFor([step]);
		ticks.push({ time, label: new Date(time).toLocaleString(undefined, options) });
	}
	return ticks;
}

/** @param {number} step */
export function showStep(step) {
	const [size, name] =
		step >= DAY
			? [DAY, "day"]
			: step >= HOUR
				? [HOUR, "hour"]
				: step >= MINUTE
					? [MINUTE, "minute"]
					: [SECOND, "second"];
	return step === size ? name : `${step / size} ${name}s`;
}
