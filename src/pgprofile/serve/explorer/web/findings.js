/*
 * findings.js
 *		The watch's open findings, in all services, each a link to its comparison.
 */
import { html } from "../../../../svg/js/dom.js";
import { counted } from "../../../../svg/js/words.js";
import { QueryError } from "./api.js";
import { showTime } from "./time.js";
/** @import { Ask } from "./api.js" */

/**
 * @typedef {object} Finding
 * @property {string} service
 * @property {string | null} environment
 * @property {string} summary
 * @property {string} since
 * @property {string} link
 */

/** @param {Finding} finding */
const findingLink = ({ service, environment, summary, since, link }) =>
	html(
		"a",
		// Whatever the row holds, the link stays on this page.
		{ href: link.replace(/^\??/, "?") },
		html("b", {}, environment ? `${service} (${environment})` : service),
		` ${summary} `,
		html("small", {}, `since ${showTime(Date.parse(since))}`),
	);

/**
 * Undefined if there are none.  The rest of the page works without them.
 * @param {Ask} ask
 */
export async function describeFindings(ask) {
	/** @type {Finding[]} */
	let findings;
	try {
		findings = await ask("findings");
	} catch (error) {
		if (!(error instanceof QueryError)) throw error;
		return html("p", { class: "notice" }, `The findings could not be loaded: ${error.message}`);
	}
	if (findings.length === 0) return undefined;
	return html(
		"section",
		{ class: "panel findings" },
		html("header", {}, html("h2", {}, counted(findings.length, "open finding"))),
		html("div", { class: "body" }, ...findings.map(findingLink)),
	);
}
