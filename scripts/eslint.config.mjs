// Checks for the pictures' and the explorer's scripts.  They look for faults, not for style.
// Names that are not defined are left to tsc, which knows the browser's.
const rules = [
	"array-callback-return", "eqeqeq", "no-const-assign", "no-dupe-class-members", "no-dupe-keys",
	"no-eval", "no-fallthrough", "no-implied-eval", "no-loss-of-precision", "no-new-func",
	"no-redeclare", "no-self-compare", "no-unreachable", "no-unused-private-class-members",
	"no-unused-vars", "no-var", "prefer-const", "use-isnan", "valid-typeof",
];

// Users' text must stay text.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [{
	rules: {
		...Object.fromEntries(rules.map((name) => [name, "error"])),
		"no-restricted-properties": ["error", ...markup.map((property) => ({ property }))],
	},
}];
