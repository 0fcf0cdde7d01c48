/*
 * names.js
 *		Long names of functions, made to fit a column.
 */

const MAX_WHOLE = 20;
const ELLIPSIS = "\u2026";

// Operators and arrows have brackets that do not pair.
const TOKENS = /\boperator(?:<=>|<<=?|>>=?|[<>]=?|\(\))|->|[^]/g;

/**
 * Leaves out the arguments of templates and the parameters, which in C++, Rust and Java can be many
 * times as long as the name: "std::sort<...>(...)".  Brackets that do not follow a name are part of
 * it, as in "(*T).Method", "<T as Trait>::method" and "f.<locals>.g".
 * @param {string} name
 */
export function briefName(name) {
	if (name.length <= MAX_WHOLE) return name;
	let brief = "",
		depth = 0,
		isHiding = false;
	for (const [token] of name.matchAll(TOKENS)) {
		if (depth > 0 && ">)]".includes(token)) depth--;
		if (depth === 0 || !isHiding) brief += token;
		else if (!brief.endsWith(ELLIPSIS)) brief += ELLIPSIS;
		if ("<([".includes(token) && depth++ === 0) isHiding = /[\w<>)=].$/.test(brief.slice(-2));
	}
	return brief;
}
