/*
 * sides.js
 *		The two sides of a comparison: what they are at first, and their controls.
 */
import { html } from "../../../../svg/js/dom.js";
import { link, writeTags } from "./address.js";
import { askCourse, askTags, latestReleases, pointsOf } from "./course.js";
import { rangeForm, sideMenu, tagChips } from "./filters.js";
import { findShift } from "./shift.js";
import { rounded, showRange, writeRange } from "./time.js";
import { menu } from "./widgets.js";
/** @import { State, Tags } from "./address.js" */
/** @import { Ask } from "./api.js" */
/** @import { Context } from "./context.js" */

/**
 * Whether a side has tags or labels of its own.
 * @param {Context} context
 * @param {"before" | "after"} side
 */
export const hasFilters = ({ state }, side) =>
	Boolean(state[`${side}.tags`] || state[`${side}.labels`]);

/**
 * A release that has only reached staging must not be compared with the traffic of production.
 * @param {Ask} ask
 * @param {Context} context
 * @param {unknown[]} releases
 * @returns {Promise<Tags>} the later one's main environment of those that both ran in, if needed
 */
async function sharedEnvironment(ask, context, releases) {
	/** @param {unknown} release */
	const environmentsOf = async (release) => {
		const whole = { ...context.whole, tags: { ...context.whole.tags, release } };
		const tags = await askTags(ask, { ...context, whole });
		return tags.filter(({ key }) => key === "environment").map(({ value }) => value);
	};
	const [earlier, later] = await Promise.all(releases.map(environmentsOf));
	const environment = later.find((one) => earlier.includes(one));
	const areSeveral = new Set([...earlier, ...later]).size > 1;
	return areSeveral && environment !== undefined ? { environment } : {};
}

/**
 * What to compare if the user has not said: the selection with what came before it, After's filters
 * with all others, the two latest releases, or the times on each side of the chart's step or
 * middle.
 * @param {Ask} ask
 * @param {Context} context
 * @returns {Promise<State>}
 */
export async function firstSides(ask, context) {
	const { from, to } = context.whole.range;
	if (context.state.select) {
		const { from: start, to: end } = context.chosen.range;
		return {
			"before.time": writeRange({ from: from < start ? from : 2 * start - end, to: start }),
		};
	}
	if (hasFilters(context, "after") || context.whole.isLost) return {};

	const releases = latestReleases(await askTags(ask, context));
	if (releases) {
		const values = releases.map(({ value }) => value);
		const shared = await sharedEnvironment(ask, context, values);
		const [before, after] = values.map((release) => writeTags({ release, ...shared }));
		return {
			"before.tags": before,
			"after.tags": after,
			"split": context.state.split || "release",
		};
	}

	const points = pointsOf(await askCourse(ask, context), false);
	const time = findShift(points)?.time ?? points[points.length >> 1]?.time ?? from;
	const middle = time > from ? time : Math.min(rounded({ from, to: (from + to) / 2 }).to, to - 1);
	return {
		"before.time": writeRange({ from, to: middle }),
		"select": writeRange({ from: middle, to }),
	};
}

/**
 * @param {Context} context
 * @param {"before" | "after"} side
 */
function sideControls(context, side) {
	const { state, whole, before = whole, chosen } = context;
	const [{ range, except }, other] = side === "before" ? [before, chosen] : [chosen, before];
	const timeKey = side === "before" ? "before.time" : "select";
	const [name, otherName] = side === "before" ? ["Before", "After"] : ["After", "Before"];
	const allOthers = {
		[timeKey]: writeRange(other.range),
		[`${side}.tags`]: "",
		[`${side}.labels`]: "",
	};
	const apart = hasFilters(context, side) ? `Without those of ${otherName}` : "All others";
	const label = link({ side: side === "before" ? side : "", profile: "" }, "label", name);
	label.title = "Dragging on the chart sets the side that is marked";
	label.setAttribute("name", name);
	label.setAttribute("aria-current", String((state.side || "after") === side));
	return html(
		"div",
		{ class: `side ${side}` },
		label,
		menu(`${name} time`, [showRange(range)], () => [
			link({ [timeKey]: writeRange(whole.range) }, "item", "All of the chart"),
			link(allOthers, "item", `All others, at the time of ${otherName}`),
			rangeForm(range, (wanted) => ({ [timeKey]: writeRange(wanted) })),
		]),
		...tagChips(context, `${side}.tags`),
		...tagChips(context, `${side}.labels`),
		except &&
			html("small", { title: `The samples of ${otherName} are left out of this side` }, apart),
		sideMenu(context, side),
	);
}

/**
 * The controls of both sides, if there is a comparison.
 * @param {Context} context
 */
export const bothSides = (context) =>
	context.before &&
	html("div", { class: "sides" }, sideControls(context, "before"), sideControls(context, "after"));
