/*
 * key.js
 *		The key that a server without tokens puts in the address that it prints.
 *
 * It leaves the address at once, so that no copied link has it.  It is kept in
 * localStorage and not in a cookie, which every other port of this host would get.
 */
import { readState, settle } from "./address.js";

const given = readState().key;
if (given) {
	localStorage.setItem("key", given);
	settle({ key: "" });
}

/** @returns {Record<string, string>} */
export function keyHeaders() {
	const key = localStorage.getItem("key");

	// Not Authorization, which would displace a password that the browser has.
	return key ? { "X-Profile-Key": encodeURIComponent(key) } : {};
}
