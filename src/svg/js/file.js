/*
 * file.js
 *		The script of an SVG file: puts a viewer in place of the still picture.
 *
 * svg.mk joins the modules of this folder into one script, with this one last.
 * So they are ASCII, import on single lines, and share their top-level names.
 */
import { html, isDark, setTheme, svg } from "./dom.js";
import { readScene } from "./scene.js";
import { Viewer, WHOLE_VIEW } from "./viewer.js";
/** @import { View } from "./viewer.js" */

const picture = /** @type {SVGSVGElement} */ (document.currentScript?.closest("svg"));

// Inline in a page, the address and the keys are the page's.
const isAlone = picture.parentNode === document;

/** @param {string} tag */
const textOf = (tag) => picture.querySelector(tag)?.textContent ?? "";

/** @returns {View} */
const viewInAddress = () => ({
	...WHOLE_VIEW,
	...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
});

/**
 * @param {View} view
 * @param {boolean} isStep
 */
function onViewChange(view, isStep) {
	const hash = `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
	if (isAlone && hash !== (location.hash || "#"))
		history[isStep ? "pushState" : "replaceState"](null, "", hash);
	fitPicture();
}

function switchTheme() {
	const sheet = picture.querySelector("style")?.sheet;
	setTheme(sheet ? [sheet] : [], !isDark(picture));
}

// An SVG does not grow with its content, and nothing in it can be sticky.
function fitPicture() {
	picture.setAttribute("height", String(Math.ceil(page.getBoundingClientRect().height)));
	pinHeader();
}

function pinHeader() {
	const { top } = page.getBoundingClientRect();
	viewer.header.style.top = "0";
	viewer.header.style.top = `${Math.max(0, -top - viewer.header.offsetTop)}px`;
}

// A new height may bring a scroll bar, and so a new width.
function showAddress() {
	viewer.show(isAlone ? viewInAddress() : WHOLE_VIEW);
	fitPicture();
	viewer.draw();
	if (isAlone) viewer.reveal();
}

const themeButton = html("button", { class: "theme", click: switchTheme }, "Theme");
const viewer = new Viewer(readScene(textOf("metadata")), onViewChange, [themeButton]);
const page = html(
	"div",
	{ class: "sheet" },
	html("h1", { class: "title" }, textOf("title")),
	viewer.element,
);

picture.querySelectorAll(":scope > :is(g, text, pattern)").forEach((still) => still.remove());
picture.removeAttribute("viewBox");
picture.append(svg("foreignObject", { width: "100%", height: "100%" }, page));
showAddress();

let drawnWidth = page.clientWidth;
new ResizeObserver(() =>
	requestAnimationFrame(() => {
		if (page.clientWidth !== drawnWidth) viewer.draw();
		drawnWidth = page.clientWidth;
		fitPicture();
	}),
).observe(page);
addEventListener("scroll", pinHeader);
if (isAlone) {
	history.scrollRestoration = "manual";
	addEventListener("popstate", showAddress);
	addEventListener("keydown", (event) => viewer.onKey(event));
} else {
	picture.addEventListener("keydown", (event) => viewer.onKey(event));
}
