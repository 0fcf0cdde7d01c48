/*
 * main.js
 *		The explorer: shows what the address says, whenever that changes.
 *
 *		address.js, context.js		the state, and what it means in this store
 *		kept.js, overlap.js			how a selection is fitted to the store and to another
 *		api.js, panel.js			queries, and the panels that show their answers
 *		filters.js, course.js		the bar and the chart that every view has
 *		findings.js					the watch's open findings, above the first view
 *		fleet.js, fleet_page.js		all services, if the address names none
 *		overview.js, compare.js, profiles.js, function.js		the views
 */
import { fill, html, isDark, setTheme } from "../../../../svg/js/dom.js";
import { integer } from "../../../../svg/js/words.js";
import { link, settle } from "./address.js";
import { QueryError, askUntil, forgetAnswers } from "./api.js";
import { Comparison } from "./compare.js";
import { MAX_SPANS, readContext } from "./context.js";
import { Course } from "./course.js";
import { filterControls } from "./filters.js";
import { describeFindings } from "./findings.js";
import { fleetLink, readFleet } from "./fleet.js";
import { FleetPage } from "./fleet_page.js";
import { FunctionView } from "./function.js";
import { NO_FUNCTION } from "./graph.js";
import { describeKept, describeLoss } from "./kept.js";
import { assistKeyboard } from "./keyboard.js";
import { showLatest } from "./latest.js";
import { describeAbsentMetric } from "./metric.js";
import { Overview } from "./overview.js";
import { showError } from "./panel.js";
import { Profiles } from "./profiles.js";
import { describeSdkThreads } from "./sdk.js";
import { bothSides, firstSides, hasFilters } from "./sides.js";
import { SECOND } from "./time.js";
import { describeUnknownTrace } from "./trace.js";
import { BadAddress } from "./validity.js";
import { welcome } from "./welcome.js";
import { closeMenus, copyButton, message, switcher } from "./widgets.js";
/** @import { Context } from "./context.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Panel } from "./panel.js" */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {Panel[]} panels
 * @property {Graph[]} graphs
 * @property {(context: Context) => void} show
 */

// While the store is empty, or away
const POLL = 3 * SECOND;

const course = new Course();
const fleetPage = new FleetPage();
const views = {
	graph: new Overview(),
	compare: new Comparison(),
	profiles: new Profiles(),
	function: new FunctionView(),
};

/** @type {View} what is shown if the store lacks the tags or the trace of a selection */
const loss = {
	element: html("div", { class: "stack" }),
	panels: [],
	graphs: [],
	show(shown) {
		const { whole, chosen, before } = shown;
		fill(this.element, [
			describeUnknownTrace(shown),
			!whole.isLost && describeLoss(before?.isLost ? before : chosen),
		]);
	},
};

const filters = html("div", { class: "filters" });
const findings = html("div");
const tabs = html("div");
const main = html("main");
const emptyStore = welcome();

/** @type {View | undefined} */
let view;
/** @type {Context | undefined} */
let context;
let reading = new AbortController();

/** @param {Context} shown */
function viewFor(shown) {
	const { func, before, chosen, whole, state } = shown;
	if (whole.isLost || chosen.isLost || before?.isLost || describeUnknownTrace(shown)) return loss;
	if (func) return views.function;
	return state.view.endsWith("profiles") ? views.profiles : before ? views.compare : views.graph;
}

/** @param {View | undefined} next */
function switchTo(next) {
	if (next === view) return;
	view?.panels.forEach((panel) => panel.forget());
	view = next;
	if (!view) {
		course.panel.forget();
		fill(filters, []);
		return;
	}

	// The chart and the tabs stay in place, so as to keep the focus.
	if (!tabs.isConnected) fill(main, [findings, course.panel.element, tabs]);
	tabs.nextSibling?.remove();
	main.append(view.element);
	scrollTo(0, 0);
}

/** @param {Context} shown */
function describeSample({ whole, chosen }) {
	if (!whole.isSampled && !chosen.isSampled) return undefined;
	const which = chosen.isSampled ? "What is shown rests" : "The chart rests";
	return html(
		"p",
		{ class: "notice" },
		`${which} on a sample of ${integer(MAX_SPANS)} of this endpoint's requests: `,
		"shares and means are estimates, and sums and lists cover the sample alone. ",
		link({ exact: "1" }, "", "Use all, slowly"),
	);
}

/** @param {Context} shown */
function showContext(shown) {
	const { source, func } = shown;
	const leaving = { ...NO_FUNCTION, side: "" };
	document.title = [func?.name, `${source.service} ${source.kind}`, "Profiles"]
		.filter(Boolean)
		.join(" \u00b7 ");
	switchTo(viewFor(shown));
	fill(filters, [fleetLink(shown.sources), ...filterControls(shown)]);
	fill(tabs, [
		describeKept(shown),
		describeAbsentMetric(shown),
		describeSample(shown),
		describeSdkThreads(shown),
		!func &&
			switcher("tabs", [
				["Flame graph", { ...leaving, view: "" }, view === views.graph],
				["Compare", { ...leaving, view: "compare" }, view === views.compare],
				["Single profiles", { ...leaving, view: "profiles" }, view === views.profiles],
			]),
		bothSides(shown),
	]);
	view?.show(shown);
	course.show(shown);
}

/** @param {Node} content */
function showInstead(content) {
	switchTo(undefined);
	if (main.firstChild !== content) fill(main, [content]);
}

/** @param {BadAddress} error */
const describeBadAddress = ({ message: text, key }) =>
	message(
		text,
		key === "service"
			? html("a", { href: "./" }, "Go to the first page")
			: link({ [key]: "" }, "", `Go on without ${key}`),
	);

async function render() {
	reading.abort();
	const { signal } = (reading = new AbortController());
	const ask = askUntil(signal);
	const poll = () => setTimeout(() => signal.aborted || reload(), POLL);

	main.setAttribute("aria-busy", "true");
	try {
		const fleet = await readFleet(ask);
		if (!fleet) fleetPage.panels.forEach((panel) => panel.forget());
		context = fleet ? undefined : await readContext(ask);
		if (context?.before && !context.state["before.time"] && !hasFilters(context, "before")) {
			settle(await firstSides(ask, context));
			context = await readContext(ask);
		}
		if (fleet) {
			showInstead(fleetPage.element);
			await fleetPage.show(ask, fleet, filters);
		} else if (context) {
			fill(findings, [viewFor(context) === views.graph && (await describeFindings(ask))]);
			showContext(context);
		} else {
			showInstead(emptyStore);
			poll();
		}
	} catch (error) {
		if (signal.aborted) return;
		if (error instanceof QueryError && error.isOutage) poll();
		showInstead(
			error instanceof BadAddress ? describeBadAddress(error) : showError(error, reload),
		);
	}
	main.removeAttribute("aria-busy");
}

function reload() {
	forgetAnswers();
	[course.panel, ...(view ?? fleetPage).panels].forEach((panel) => panel.forget());
	return render();
}

/**
 * The graph that has the focus, or else the view's first.
 * @param {Event} event
 */
const graphFor = (event) =>
	view?.graphs.find(({ panel }) => event.composedPath().includes(panel.element)) ??
	view?.graphs[0];

/** @param {boolean} dark */
function chooseTheme(dark) {
	setTheme(
		[...document.styleSheets].filter(({ href }) => !href?.endsWith("/page.css")),
		dark,
	);
	localStorage.setItem("theme", dark ? "dark" : "light");
}

function skipToGraph() {
	const viewer = view?.graphs[0]?.viewer;
	viewer?.element.scrollIntoView({ block: "nearest" });
	viewer?.focus();
}

document.body.append(
	html("button", { class: "button skip", click: skipToGraph }, "Skip to the graph"),
	html(
		"header",
		{ class: "top" },
		html(
			"a",
			{ class: "logo", href: "./", title: "The first page" },
			html("img", { src: "files/pgprofile/serve/explorer/web/icon.svg", alt: "" }),
			"profile",
		),
		filters,
		html(
			"div",
			{ class: "actions" },
			html(
				"button",
				{
					class: "button",
					title: "Move on to the latest profiles",
					click: () => showLatest(),
				},
				"Latest",
			),
			copyButton("Copy link", () => location.href),
			html(
				"button",
				{ class: "button theme", click: () => chooseTheme(!isDark(document.body)) },
				"Theme",
			),
		),
	),
	main,
);

if (localStorage.getItem("theme")) chooseTheme(localStorage.getItem("theme") === "dark");
assistKeyboard();
addEventListener("popstate", render);
addEventListener("reload", reload);
addEventListener("pointerdown", closeMenus);
addEventListener("focusin", closeMenus);
addEventListener("keydown", (event) => {
	const isTyping = event.target instanceof HTMLInputElement && !event.target.closest(".viewer");
	const isFind = event.ctrlKey || event.metaKey;
	if (!isTyping && !isFind) graphFor(event)?.viewer?.onKey(event);
});
render();
