// Checks for the script that runs inside an SVG.  They look for faults, not for style.
const browser = [
	"addEventListener", "document", "DOMPoint", "getComputedStyle", "innerHeight", "innerWidth",
	"matchMedia", "requestAnimationFrame", "window",
];
const rules = [
	"array-callback-return", "eqeqeq", "no-const-assign", "no-dupe-keys", "no-eval", "no-fallthrough",
	"no-implied-eval", "no-loss-of-precision", "no-redeclare", "no-self-compare", "no-undef",
	"no-unreachable", "no-unused-vars", "no-var", "prefer-const", "use-isnan", "valid-typeof",
];

export default [{
	languageOptions: { globals: Object.fromEntries(browser.map((name) => [name, "readonly"])) },
	rules: Object.fromEntries(rules.map((name) => [name, "error"])),
}];
