/*
 * panel.js
 *		A part of the page that shows the answer to some queries.
 *
 * It shows that they are running, cancels them when it is asked for something
 * else, explains their errors, and offers their SQL.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { QueryError, fetchAnswer } from "./api.js";
import { SECOND } from "./time.js";
import { copyButton, message } from "./widgets.js";
/** @import { Child } from "../../../../svg/js/dom.js" */
/** @import { Ask } from "./api.js" */

/** As in the server's sessions. */
const SETTINGS = "SET jit = off;  -- compiling would take longer than running";

/** @param {Iterable<string>} statements */
function showSql(statements) {
	const sql = [SETTINGS, ...statements].join("\n\n");
	/** @type {HTMLDialogElement} */
	const dialog = html(
		"dialog",
		{
			"aria-label": "SQL",
			close: () => dialog.remove(),
			click: ({ target }) => target === dialog && dialog.close(),
			keydown: (event) => event.stopPropagation(),
		},
		html(
			"header",
			{},
			html("h2", {}, "The SQL behind this, for psql or a BI tool"),
			copyButton("Copy", () => sql),
			html("button", { class: "button", click: () => dialog.close() }, "Close"),
		),
		html("pre", { tabindex: 0 }, sql),
	);
	document.body.append(dialog);
	dialog.showModal();
}

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
export function showError(error, retry) {
	const advice = error instanceof QueryError && error.advice;
	const shown = message(
		"This could not be loaded",
		html("code", {}, error instanceof Error ? error.message : String(error)),
		advice,
		html("button", { class: "button", click: retry }, "Try again"),
	);
	shown.classList.add("error");
	shown.setAttribute("role", "alert");
	return shown;
}

/** @type {Set<Panel>} those that show an error */
const failed = new Set();

/** An outage fails several panels, and one click should mend them all. */
function retryFailed() {
	failed.forEach((panel) => panel.forget());
	dispatchEvent(new PopStateEvent("popstate"));
}

export class Panel {
	heading = html("h2");
	tools = html("div", { class: "panel-tools" });
	body = html("div", { class: "body" });
	#elapsed = html("span", { class: "elapsed" });
	#key = "";
	#running = new AbortController();
	/** @type {Set<string>} */
	#statements = new Set();

	/**
	 * @param {string} name its class
	 * @param {string} title
	 */
	constructor(name, title) {
		this.heading.textContent = title;
		const sql = html(
			"button",
			{
				class: "button quiet sql",
				title: "The query behind this",
				click: () => showSql(this.#statements),
			},
			"SQL",
		);
		this.element = html(
			"section",
			{ class: `panel ${name}` },
			html("header", {}, this.heading, this.#elapsed, this.tools, sql),
			this.body,
		);
	}

	/**
	 * Does the work, unless it is doing or has done that for the same key.
	 * @param {unknown} key all that the work depends on
	 * @param {(ask: Ask) => Promise<void>} work fills the body
	 */
	async load(key, work) {
		if (JSON.stringify(key) === this.#key) return;
		this.forget();
		this.#key = JSON.stringify(key);
		this.#statements = new Set();
		await this.extend(work);
	}

	/**
	 * The same, for a panel that is seen only if there is something to say, or an error.
	 * @param {unknown} key
	 * @param {(ask: Ask) => Promise<Child[] | undefined>} describe
	 */
	async loadIfAny(key, describe) {
		this.element.classList.add("optional");
		await this.load(key, async (ask) => void fill(this.body, (await describe(ask)) ?? []));
	}

	/**
	 * Does more work on what the panel shows.
	 * @param {(ask: Ask) => Promise<void>} work
	 */
	async extend(work) {
		this.#running.abort();
		const { signal } = (this.#running = new AbortController());
		const began = Date.now();
		const timer = setInterval(() => {
			this.#elapsed.textContent = `${Math.round((Date.now() - began) / SECOND)} s\u2026`;
		}, SECOND);
		const stop = () => {
			clearInterval(timer);
			this.#elapsed.textContent = "";
			this.element.removeAttribute("aria-busy");
		};

		this.element.setAttribute("aria-busy", "true");
		signal.addEventListener("abort", stop);
		try {
			await work(async (query, args = {}) => {
				const { rows, sql } = await fetchAnswer(query, args, signal);
				if (sql) this.#statements.add(sql);
				return rows;
			});
		} catch (error) {
			if (signal.aborted) return;
			failed.add(this);
			fill(this.body, [showError(error, retryFailed)]);
		}
		if (!signal.aborted) stop();
	}

	/** Cancels its queries.  The next load() does its work, whatever the key. */
	forget() {
		this.#running.abort();
		this.#key = "";
		failed.delete(this);
	}
}
