/*
 * svg.js
 *		Zoom, search and tooltips for a flame graph.
 *
 * It replaces the still picture with its own drawing of the scene, at the
 * window's width.  Users' text reaches the document as text nodes alone.
 * This file is ASCII, and stands in a CDATA section.
 */
(() => {
	"use strict";

	// In pixels.  svg.c has the same.
	const MARGIN = 10, ROW = 18, BASELINE = 12, PADDING = 3, MIN_BOX = 1;
	const MIN_COLUMNS = 3, TICK_SPACING = 90, MIN_WIDTH = 720;

	// Rows drawn below the box that is zoomed to
	const MAX_DEPTH = 500;

	// BoxKind, in layout.h
	const FRAME = 0, THREAD = 2, OTHER = 3;

	const svg = document.currentScript.closest("svg");
	const find = (selector) => svg.querySelector(selector);
	const standalone = svg === document.documentElement;
	const scene = JSON.parse(find("metadata").textContent);
	const boxLayer = find(".boxes"), axisLayer = find(".axis");
	const top = find(".graph").transform.baseVal.getItem(0).matrix.f;

	// Depth-first, so a box's descendants are those before its `next`.
	const path = [];
	const boxes = scene.boxes.map(([depth, face, color, gap, a, selfA, b = 0, selfB], index) => {
		const [kind, ...captions] = scene.faces[face];
		const [name, shortName, place] = captions.map((id) => scene.texts[id]);
		const parent = path[depth - 1];
		const start = parent ? parent.filled + gap : 0;
		if (parent)
			parent.filled = start + a + b;
		path[depth] = {
			index, next: index + 1, depth, parent, start, filled: start, width: a + b,
			a, b, selfA, selfB, kind, name, shortName, place, color: scene.texts[color],
		};
		return path[depth];
	});
	for (const box of boxes.slice(1).reverse())
		box.parent.next = Math.max(box.parent.next, box.next);

	const root = boxes[0];
	let focus = root; // the box that is zoomed to
	let width = 0; // of the picture, in its own pixels
	let zoom = 0; // pixels for a weight of 1
	let rows = 0; // never fewer than before, so that a zoom does not scroll

	const creator = (namespace) => (parent, tag, attributes = {}, text = "") => {
		const element = document.createElementNS(namespace, tag);
		for (const [name, value] of Object.entries(attributes))
			element.setAttribute(name, value);
		element.textContent = text;
		return parent.appendChild(element);
	};
	const addSvg = creator(svg.namespaceURI);
	const addHtml = creator("http://www.w3.org/1999/xhtml");

	const overlay = addSvg(svg, "foreignObject", { width: "100%", height: "100%" });
	const tools = addHtml(overlay, "div", { class: "tools" });
	const reset = addHtml(tools, "button", { class: "reset", title: "Escape" }, "Reset zoom");
	const result = addHtml(tools, "output");
	const input = addHtml(tools, "input", {
		type: "search", placeholder: "Search ( / )", "aria-label": "Search", spellcheck: false,
	});
	const theme = addHtml(tools, "button", { class: "theme" }, "Theme");
	const tooltip = addHtml(overlay, "div", { class: "tooltip", hidden: "" });

	/* Wording, as in text.c and scene.c */

	const integer = (value) => Math.round(value).toLocaleString("en-US");
	const prefixOf = (weight) => scene.prefixes.findLast(([size]) => size <= Math.max(weight, 1));

	function rounded(value) {
		const unit = value < 10 ? 100 : 10;
		return value >= 100 ? integer(value) : Math.round(value * unit) / unit;
	}

	function amount(weight) {
		const [size, symbol] = prefixOf(weight);
		return `${rounded(weight / size)} ${symbol}`.replace(/^1 samples$/, "1 sample");
	}

	function percent(part, whole) {
		const fraction = part && part / whole;
		return fraction > 0 && fraction < 0.0001 ? "<0.01%" : `${rounded(100 * fraction)}%`;
	}

	function figure(weight, whole) {
		return weight ? `${amount(weight)} (${percent(weight, whole)})` : "0";
	}

	function describeChange({ a, b }) {
		const scale = scene.diff;
		if (a === 0 || b === 0)
			return a === 0 ? "added" : "removed";
		if (scale.a === 0)
			return "unknown, for want of a scale";
		const delta = (b * scale.a - a * scale.b) / scale.a;
		if (delta === 0)
			return "none";
		const sign = delta > 0 ? "+" : "\u2212";
		const change = sign + amount(Math.round(Math.abs(delta)));
		if (b - delta <= 0)
			return change;
		const note = scale.scaled ? " after scaling" : "";
		return `${change} (${sign}${percent(Math.abs(delta), b - delta)})${note}`;
	}

	function describe(box) {
		const side = (total, self, whole) =>
			`total ${figure(total, whole)}, self ${figure(self, whole)}`;
		const figures = scene.diff ? [
			`before  ${side(box.a, box.selfA, root.a)}`,
			`after   ${side(box.b, box.selfB, root.b)}`,
			`change  ${describeChange(box)}`,
		] : [
			`total  ${figure(box.a, root.a)}`,
			`self   ${figure(box.selfA, root.a)}`,
		];
		return [box.name, box.place, ...figures];
	}

	/* Drawing */

	const ruler = document.createElementNS(tools.namespaceURI, "canvas").getContext("2d");
	const { fontSize, fontFamily } = getComputedStyle(svg);
	ruler.font = `${fontSize} ${fontFamily}`;
	const measure = (text) => ruler.measureText(text).width;
	const column = measure("0");
	const xOf = (position) => MARGIN + (position - focus.start) * zoom;
	const isDrawn = (box) => box.width * zoom >= MIN_BOX && box.depth < focus.depth + MAX_DEPTH;

	function label(box, room) {
		for (const name of [box.name, box.shortName])
			if (measure(name) <= room)
				return name;
		const kept = [...box.shortName].slice(0, Math.floor(room / column));
		while (kept.length > 0 && measure(kept.join("") + "\u2026") > room)
			kept.pop();
		return kept.join("") + "\u2026";
	}

	function drawBar(box, x, pixels, classes) {
		const group = addSvg(boxLayer, "g", { class: classes.filter(Boolean).join(" ") });
		addSvg(group, "rect", {
			x, y: box.depth * ROW, width: pixels - Math.min(1, pixels / 4), height: ROW - 1,
		});
		rows = Math.max(rows, box.depth + 1);
		return group;
	}

	function drawBox(box, x, pixels) {
		const group = drawBar(box, x, pixels, [
			box.color, box.match && "match", box.depth < focus.depth && "ancestor",
		]);
		const room = pixels - 2 * PADDING;
		group.box = box;
		if (room >= MIN_COLUMNS * column) {
			const y = box.depth * ROW + BASELINE;
			addSvg(group, "text", { x: x + PADDING, y }, label(box, room));
		}
	}

	// Adjoining siblings that are not drawn make one bar.  Returns the box after them.
	function drawSlivers(first) {
		let box = first, end = first.start;
		for (; box && box.parent === first.parent; box = boxes[box.next]) {
			if (isDrawn(box) || (box.start - end) * zoom >= MIN_BOX / 2)
				break;
			end = box.start + box.width;
		}
		const next = box ? box.index : boxes.length;
		const match = boxes.slice(first.index, next).some((sliver) => sliver.match);
		const pixels = (end - first.start) * zoom;
		if (pixels >= MIN_BOX || match) {
			const classes = ["slivers", match && "match"];
			drawBar(first, xOf(first.start), Math.max(pixels, MIN_BOX), classes);
		}
		return next;
	}

	function drawAxis() {
		let step = 1;
		for (let i = 0; step * zoom < TICK_SPACING; i++)
			step *= i % 3 === 1 ? 2.5 : 2;
		const [size, symbol] = prefixOf(step);

		axisLayer.replaceChildren();
		for (const thread of boxes.filter((box) => box.kind === THREAD)) {
			const end = Math.min(thread.start + thread.width, focus.start + focus.width);
			const first = Math.max(0, Math.ceil((focus.start - thread.start) / step));
			for (let i = 0; i < width / TICK_SPACING; i++) {
				const n = first + i;
				const x = xOf(thread.start + n * step);
				const text = `${integer(n * step / size)} ${symbol}`;
				if (x + measure(text) + 2 * PADDING > xOf(end))
					break;
				addSvg(axisLayer, "rect", { x, y: PADDING - ROW, width: 1, height: ROW - PADDING });
				addSvg(axisLayer, "text", { x: x + PADDING + 1, y: BASELINE - ROW }, text);
			}
		}
	}

	function draw() {
		const shown = svg.getBoundingClientRect().width;
		width = Math.max(shown, MIN_WIDTH);
		zoom = (width - 2 * MARGIN) / focus.width;

		boxLayer.replaceChildren();
		for (let box = focus.parent; box; box = box.parent)
			drawBox(box, MARGIN, width - 2 * MARGIN);
		for (let i = focus.index; i < focus.next;) {
			const box = boxes[i++];
			if (isDrawn(box))
				drawBox(box, xOf(box.start), box.width * zoom);
			else
				i = drawSlivers(box);
		}
		if (axisLayer)
			drawAxis();
		reset.hidden = focus === root;
		tooltip.hidden = true;

		// A low picture leaves room for a tooltip.
		const height = top + Math.max(rows, 8) * ROW + MARGIN;
		svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
		svg.setAttribute("height", height * shown / width);
	}

	// A new height may bring a scroll bar, and so a new width.
	function layOut() {
		const shown = svg.getBoundingClientRect().width;
		draw();
		if (svg.getBoundingClientRect().width !== shown)
			draw();
	}

	function zoomTo(box) {
		focus = box;
		layOut();
	}

	/* Search */

	// Names are full of punctuation, so text counts as itself as well as a pattern.
	function matcher(text) {
		const literal = (name) => name.toLowerCase().includes(text.toLowerCase());
		try {
			const pattern = new RegExp(text, "i");
			return (name) => literal(name) || pattern.test(name);
		} catch {
			return literal;
		}
	}

	// A stack counts once, however many of its frames match.
	function describeMatches() {
		let a = 0, b = 0, unsure = scene.pruned;
		for (let i = 0; i < boxes.length; i = boxes[i].match ? boxes[i].next : i + 1) {
			unsure ||= boxes[i].kind === OTHER;
			if (boxes[i].match) {
				a += boxes[i].a;
				b += boxes[i].b;
			}
		}
		if (a + b === 0)
			return unsure ? "No match among the frames kept" : "No match";
		const share = scene.diff
			? `${percent(a, root.a)} before, ${percent(b, root.b)} after`
			: percent(a, root.a);
		return `Matched ${unsure ? "at least " : ""}${share}`;
	}

	function search() {
		const searching = input.value !== "";
		const matches = matcher(input.value);
		for (const box of boxes)
			box.match = searching && box.kind === FRAME && matches(box.name);
		result.textContent = searching ? describeMatches() : "";
		boxLayer.classList.toggle("searching", searching);
		layOut();
	}

	/* Events */

	const toPicture = (x, y) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM().inverse());
	const boxAt = (event) => event.target.parentNode?.box;

	function showTooltip(event) {
		const box = boxAt(event);
		tooltip.hidden = !box;
		if (!box)
			return;
		tooltip.replaceChildren();
		for (const line of describe(box))
			addHtml(tooltip, "div", {}, line);

		// Below the pointer and to its right, unless that is out of sight.
		const { x, y } = toPicture(event.clientX, event.clientY);
		const corner = toPicture(innerWidth, innerHeight);
		const right = Math.min(corner.x, width) - MARGIN - tooltip.offsetWidth;
		const bottom = Math.min(corner.y, svg.viewBox.baseVal.height) - tooltip.offsetHeight;
		const above = y - MARGIN - tooltip.offsetHeight;
		tooltip.style.left = `${Math.max(0, Math.min(x + MARGIN, right))}px`;
		tooltip.style.top = `${Math.max(0, y + ROW <= bottom ? y + ROW : above)}px`;
	}

	function onKey(event) {
		const asked = event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey));
		if (event.key === "Escape" && input.value !== "") {
			input.value = "";
			search();
		} else if (event.key === "Escape") {
			zoomTo(root);
		} else if (asked && event.target !== input) {
			event.preventDefault();
			input.focus({ preventScroll: true });
			input.select();
		}
	}

	function switchTheme() {
		const rules = find("style").sheet.cssRules;
		const dark = rules[rules.length - 1].media;
		dark.mediaText = matchMedia(dark.mediaText).matches ? "not all" : "all";
	}

	boxLayer.addEventListener("click", (event) => boxAt(event) && zoomTo(boxAt(event)));
	svg.addEventListener("pointermove", showTooltip);
	svg.addEventListener("pointerleave", () => { tooltip.hidden = true; });
	(standalone ? window : svg).addEventListener("keydown", onKey);
	input.addEventListener("input", search);
	reset.addEventListener("click", () => zoomTo(root));
	theme.addEventListener("click", switchTheme);
	addEventListener("resize", layOut);
	addEventListener("scroll", () => {
		tools.style.marginTop = `${Math.max(0, toPicture(0, 0).y)}px`;
	});

	svg.classList.add("live");
	layOut();
})();
