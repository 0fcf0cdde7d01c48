/*
 * api.js
 *		Asks the server for its queries, which are the files in ../queries/.
 */
import { keyHeaders } from "./key.js";

/** @typedef {Record<string, string | number | boolean | undefined>} Arguments */
/** @typedef {{rows: any[], sql: string}} Answer */

/**
 * Gives a query's rows, unless the user moves on first.
 * @typedef {(query: string, args?: Arguments) => Promise<any[]>} Ask
 */

// So that Back is instant.
const REMEMBERED = 40;

/** @type {Map<string, Answer>} */
const answers = new Map();

/** @type {Map<string, Promise<Answer>>} */
const awaited = new Map();

export const forgetAnswers = () => answers.clear();

export class QueryError extends Error {
	/**
	 * @param {string} message
	 * @param {number} status HTTP's, or 0 if there was no reply
	 */
	constructor(message, status) {
		super(message);
		this.status = status;
	}

	get #tookTooLong() {
		return /timeout|has not answered/.test(this.message);
	}

	/** Whether the server or its database is away, so that the same query may work later. */
	get isOutage() {
		return [0, 502, 503].includes(this.status) && !this.#tookTooLong;
	}

	/** What the user can do about it. */
	get advice() {
		if (this.status === 0)
			return "Check that pgprofile serve is still running, and that you can reach it.";
		if (this.status === 401 && /the key/.test(this.message))
			return "Open that address once in this browser, and then this link again.";
		if (this.status === 401 || this.status === 403)
			return "Reload the page, and give a token that may read as the password.";
		if (this.status === 413 || this.#tookTooLong)
			return "Choose a shorter time, or add a filter.";
		if (this.status === 422 || /kept only/.test(this.message))
			return "Choose another time, metric or filter, or start again from the logo.";
		return "Check that the database is running, and that the server's role may read the store.";
	}
}

/**
 * @param {URL} url
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
async function requestAnswer(url, signal) {
	const response = await fetch(url, { signal, headers: keyHeaders() }).catch(() => undefined);
	signal.throwIfAborted();
	if (!response) throw new QueryError("The server does not answer.", 0);
	if (!response.ok) throw new QueryError((await response.text()).trim(), response.status);
	return response.json();
}

/**
 * Aborting closes the connection, upon which the server cancels the query.
 * @param {string} query
 * @param {Arguments} args
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function fetchAnswer(query, args, signal) {
	const url = new URL(`query/${query}`, location.origin + location.pathname);
	for (const [name, value] of Object.entries(args))
		if (value !== undefined) url.searchParams.set(name, String(value));

	// Panels share the answer to one query.  If the first to ask fails, the next asks itself.
	let answer = answers.get(url.href);
	while (!answer && awaited.has(url.href))
		answer = await awaited.get(url.href)?.catch(() => undefined);
	if (!answer) {
		const request = requestAnswer(url, signal).finally(() => awaited.delete(url.href));
		awaited.set(url.href, request);
		answer = await request;
	}
	answers.delete(url.href);
	answers.set(url.href, answer);
	for (const oldest of [...answers.keys()].slice(0, -REMEMBERED)) answers.delete(oldest);
	signal.throwIfAborted();
	return answer;
}

/**
 * @param {AbortSignal} signal
 * @returns {Ask}
 */
export const askUntil =
	(signal) =>
	async (query, args = {}) =>
		(await fetchAnswer(query, args, signal)).rows;

/**
 * The same arguments, for the first side of a comparison.  An absent one would be the second's.
 * @param {Arguments} args
 * @returns {Arguments}
 */
export const asBefore = (args) =>
	Object.fromEntries(
		Object.entries(args).map(([name, value]) => [`before.${name}`, value ?? ""]),
	);
