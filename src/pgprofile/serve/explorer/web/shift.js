/*
 * shift.js
 *		Finds the moment at which a chart steps up or down.  It is only a hint.
 */
/** @import { Point } from "./chart.js" */

// On each side
const MIN_POINTS = 3;

// The best of a hundred moments often reaches 3 by chance.
const MIN_T_STATISTIC = 4.5;
const MIN_RATIO = 1.1;

/** @param {number[]} values */
const meanOf = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/**
 * The time that best parts the points into two levels, if those clearly differ.
 * @param {Point[]} points
 */
export function findShift(points) {
	const values = points.map(({ value }) => value);
	let best;
	for (let i = MIN_POINTS; i <= values.length - MIN_POINTS; i++) {
		const before = meanOf(values.slice(0, i)),
			after = meanOf(values.slice(i));
		const squares = values.reduce(
			(sum, value, j) => sum + (value - (j < i ? before : after)) ** 2,
			0,
		);
		const error = Math.sqrt(
			(squares / (values.length - 2)) * (1 / i + 1 / (values.length - i)),
		);
		const t = Math.abs(after - before) / error;
		if (t > (best?.t ?? MIN_T_STATISTIC)) best = { time: points[i].time, before, after, t };
	}
	return best &&
		Math.max(best.before, best.after) >= MIN_RATIO * Math.min(best.before, best.after)
		? best
		: undefined;
}
