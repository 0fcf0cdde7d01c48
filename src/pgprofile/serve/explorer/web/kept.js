/*
 * kept.js
 *		Fits a selection to what the store still has, and says how.
 *
 * Where rows have expired, only rollups are left.  Those cannot be cut in time, and they have only
 * some of the tags, and no labels.
 */
import { html } from "../../../../svg/js/dom.js";
import { SECOND, showRange, showStep, showTime } from "./time.js";
import { message } from "./widgets.js";
/** @import { Arguments, Ask } from "./api.js" */
/** @import { Context, Side } from "./context.js" */

/**
 * The row of the query "kept".
 * @typedef {object} Kept
 * @property {string} since
 * @property {string} until
 * @property {number} finest_seconds
 * @property {string | null} rollups_until
 * @property {string | null} dropped_until
 * @property {string | null} untagged_until
 * @property {string[] | null} lacking
 */

/**
 * Grows a side's range to whole rollups, and begins it after the last that lacks its tags or labels.
 * @param {Ask} ask
 * @param {Side} side
 * @param {(side: Side) => Arguments} argumentsFor
 */
export async function fitToStore(ask, side, argumentsFor) {
	/** @type {Kept[]} */
	const [kept] = await ask("kept", argumentsFor(side));
	side.range = { from: Date.parse(kept.since), to: Date.parse(kept.until) };
	side.kept = kept;
	if (!kept.untagged_until) return;

	const until = Date.parse(kept.untagged_until);
	side.untagged = { until, keys: kept.lacking ?? [] };
	side.isLost = until >= side.range.to;
	if (side.isLost) return;
	side.range.from = until;
	await fitToStore(ask, side, argumentsFor);
}

/** @param {Side} side */
export const finestStep = ({ kept }) => (kept?.finest_seconds ?? 0) * SECOND;

/** @param {string[]} keys */
const notKept = (keys) =>
	keys.length === 0
		? "Labels are not kept"
		: keys.length > 1
			? `The tags ${keys.join(" and ")} are not kept`
			: `The tag ${keys[0]} is not kept`;

/** @param {NonNullable<Side["untagged"]>} untagged */
const describeCut = ({ until, keys }) =>
	`${notKept(keys)} for the time before ${showTime(until)}, so that time is left out.`;

/**
 * What stands in place of a side that has no time left.
 * @param {Side} side
 */
export const describeLoss = ({ untagged }) =>
	untagged &&
	message(
		`${notKept(untagged.keys)} for this time`,
		"Those profiles are left only as rollups. Remove that filter, or choose a later time.",
	);

/**
 * @param {Side} side
 * @param {string} name
 */
function describeGrowth({ asked, range }, name) {
	return (
		(range.from < asked.from || range.to > asked.to) &&
		`${name} has grown to whole rollups: ${showRange(range)}.`
	);
}

/** @param {Context} context */
export function describeKept({ state, whole, chosen, before }) {
	const sides = [whole, chosen, ...(before ? [before] : [])].filter(({ isLost }) => !isLost);
	const sentences = sides.flatMap(({ untagged }) => (untagged ? describeCut(untagged) : []));
	const rolledUp = sides.find((side) => finestStep(side) > 0);
	const rollupsUntil = rolledUp?.kept?.rollups_until;
	if (rollupsUntil)
		sentences.push(
			`Before ${showTime(Date.parse(rollupsUntil))} only rollups are kept, of up to one ` +
				`${showStep(finestStep(rolledUp))} each, with fewer tags and no single profiles.`,
		);
	if (state.split_label && whole.kept?.rollups_until && !whole.untagged)
		sentences.push("Rollups have no labels, so the chart leaves them out.");
	const droppedUntil = sides.map(({ kept }) => kept?.dropped_until).find(Boolean);
	if (droppedUntil)
		sentences.push(`Profiles before ${showTime(Date.parse(droppedUntil))} are no longer kept.`);

	const growths = [
		describeGrowth(whole, "The time"),
		state.select && describeGrowth(chosen, before ? "After" : "The selection"),
		before && state["before.time"] && describeGrowth(before, "Before"),
	];
	const text = [...new Set(sentences), ...growths].filter(Boolean).join(" ");
	return text ? html("p", { class: "notice kept" }, text) : undefined;
}
