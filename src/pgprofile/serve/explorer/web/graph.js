/*
 * graph.js
 *		A panel with a flame graph, whose view it keeps in the address.
 *
 * A query gives a whole SVG file, ready to download.  Only its scene is shown.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { FRAME, OTHER, descendants, pathTo, readScene } from "../../../../svg/js/scene.js";
import { Viewer, keyOf } from "../../../../svg/js/viewer.js";
import { amount, counted } from "../../../../svg/js/words.js";
import { go, link, readState, settle } from "./address.js";
import { asBefore } from "./api.js";
import { focusArguments, graft, isPruned } from "./detail.js";
import { downloadMenu, averaging } from "./downloads.js";
import { Panel } from "./panel.js";
import { nothingChosen, nothingToCompare } from "./widgets.js";
/** @import { Child } from "../../../../svg/js/dom.js" */
/** @import { Box, Scene } from "../../../../svg/js/scene.js" */
/** @import { View } from "../../../../svg/js/viewer.js" */
/** @import { State } from "./address.js" */
/** @import { Arguments, Ask } from "./api.js" */
/** @import { Context } from "./context.js" */

/**
 * @typedef {object} Drawing
 * @property {string} query
 * @property {Arguments} args of the one side, or of that after
 * @property {Arguments} [before]
 * @property {Child[]} [tools]
 * @property {(row: any) => Child[]} [heading] of the panel, from the query's row
 */

const PRUNED_NOTE = "The lightest frames are drawn as (other). Zoom in, and they are fetched.";
const STALE_NOTE =
	"Profiles have arrived or gone since this was drawn, so the frames fetched for the zoom are " +
	"scaled to fit. Select a time that has passed for exact figures.";

export const NO_FUNCTION = {
	"function": "",
	"file": "",
	"line": "",
	"callers.": "",
	"callees.": "",
};

/**
 * @param {{name: string, file: string | null, line?: number | null}} func
 * @param {boolean} isGone whether only the side before has it
 * @returns {State}
 */
export const showingFunction = ({ name, file, line }, isGone = false) => ({
	...NO_FUNCTION,
	function: name,
	file: file ?? "",
	line: name === "(anonymous)" && line ? String(line) : "",
	side: isGone ? "before" : "",
});

/** @param {string} svg */
function sceneIn(svg) {
	const [metadata] = /<metadata>[^<]*<\/metadata>/.exec(svg) ?? [];
	const json =
		metadata &&
		new DOMParser().parseFromString(metadata, "text/xml").documentElement.textContent;
	return json ? readScene(json) : undefined;
}

/**
 * In a comparison, weights are shown for each profile or second, or as shares.
 * @param {Scene} scene
 * @param {any} row
 * @param {unknown} scale
 */
function applyScale(scene, row, scale) {
	if (scale === "total") {
		if (scene.diff) scene.summary = "Shares of each side \u00b7 widths sum both";
		return;
	}
	scene.divisors = { a: row.divisor_a ?? row.divisor ?? 1, b: row.divisor_b ?? 1 };
	if (scale === "duration") scene.unit = scene.unit.map(([size, name]) => [size, `${name}/s`]);
	const [before, after] = /** @type {const} */ (["a", "b"]).map((side) =>
		amount(scene.unit, scene.root[side] / scene.divisors[side]),
	);
	const per = scale === "profiles" ? " per profile" : "";
	scene.summary = scene.diff
		? `${before}${per} before, ${after} after \u00b7 widths sum both`
		: `${before}${per}`;
}

export class Graph {
	/** @type {Viewer | undefined} */
	viewer;
	#name;
	#inspect = html("span");
	/** @type {{svg: string, scene: Scene, drawing: Drawing} | undefined} */
	#shown;
	/** @type {Set<string>} the keys of the boxes whose detail has been asked for */
	#detailed = new Set();

	/**
	 * @param {string} name begins its keys in the address
	 * @param {string} title
	 */
	constructor(name, title) {
		this.#name = name;
		this.panel = new Panel(`picture ${name}`, title);
		let width = 0;
		new ResizeObserver(([{ contentRect }]) => {
			if (contentRect.width !== width && contentRect.width > 0)
				requestAnimationFrame(() => this.viewer?.draw());
			width = contentRect.width;
		}).observe(this.panel.body);
	}

	/**
	 * @param {Context} context
	 * @param {Drawing} drawing
	 */
	show(context, drawing) {
		if (context.metric.is_snapshot) drawing = { ...drawing, args: averaging(drawing.args) };
		const { args, before, tools = [] } = drawing;
		const { service, kind } = context.source;
		const sides = before ? { before, after: args } : Object.fromEntries([["", args]]);
		const caveats = [context.func && "pprof and speedscope files hold all functions."];
		fill(this.panel.tools, [
			...tools,
			downloadMenu(`${service}-${kind}`, () => this.#shown?.svg, sides, caveats),
		]);

		const part = context.state[`${this.#name}.part`];
		this.panel.load([drawing.query, args, before, part], (ask) =>
			this.#load(ask, context, drawing),
		);
		if (this.viewer?.element.isConnected && !this.panel.element.hasAttribute("aria-busy"))
			this.#follow();
	}

	/**
	 * @param {Ask} ask
	 * @param {Drawing} drawing
	 * @param {Arguments} more
	 */
	async #ask(ask, { query, args, before }, more) {
		const which = args.id ? `profile ${args.id}` : `${args.from} to ${args.to}`;
		const title = `${args.service} ${args.kind}, ${which}`;
		const [row] = await ask(query, {
			...args,
			...(before && asBefore(before)),
			title,
			...more,
		});

		// Against a side without profiles or without a scale, all would seem added or removed.
		const isOneSided = before && !(row.divisor_a && row.divisor_b);
		return { row, scene: row?.svg && !isOneSided ? sceneIn(row.svg) : undefined };
	}

	/**
	 * @param {Ask} ask
	 * @param {Context} context
	 * @param {Drawing} drawing
	 */
	async #load(ask, { state }, drawing) {
		this.#shown = undefined;
		const part = state[`${this.#name}.part`];
		const [from, to] = part.split(".").map(Number);
		const { scale, mean } = drawing.args;
		const [{ row, scene }, counts] = await Promise.all([
			this.#ask(ask, drawing, part ? { offsets: `[${from},${to})` } : {}),
			mean && !scale ? ask("count", drawing.args) : [],
		]);
		this.#shown = scene && { svg: row.svg, scene, drawing };
		this.#detailed.clear();
		if (drawing.heading) fill(this.panel.heading, drawing.heading(row));
		this.viewer = undefined;
		if (!scene) {
			fill(this.panel.body, [drawing.before ? nothingToCompare() : nothingChosen()]);
			return;
		}

		// The page names a comparison's causes itself.
		scene.highlights = [];
		scene.cutsAtLeaf = drawing.query === "callers";
		scene.note &&= PRUNED_NOTE;
		if (scale) applyScale(scene, row, scale);
		else if (mean) {
			const count = counted(counts[0].profiles, "profile");
			scene.summary = `${amount(scene.unit, scene.root.a)}, the mean of ${count}`;
		}
		for (const box of part ? descendants(scene.root) : []) {
			box.start += from;
			box.end += from;
		}

		const whole = part && link({ [`${this.#name}.`]: "" }, "button", "Whole profile");
		this.viewer = new Viewer(scene, (view, isStep) => this.#onViewChange(view, isStep), [
			this.#inspect,
			...(whole ? [whole] : []),
		]);
		fill(this.panel.body, [html("div", { class: "flamegraph" }, this.viewer.element)]);
		this.#showView();
		await this.#addDetail(ask);
	}

	/** @param {string} key */
	#read(key) {
		return readState()[`${this.#name}.${key}`];
	}

	#showView() {
		this.viewer?.show({
			zoom: this.#read("zoom"),
			open: this.#read("open"),
			search: this.#read("search"),
		});
		const focus = this.viewer?.zoom.focus;
		const isGone = Boolean(this.#shown?.scene.diff) && focus?.b === 0;
		const line = Number(focus?.face.lines.slice(":".length));
		fill(this.#inspect, [
			focus?.face.kind === FRAME &&
				link(
					showingFunction({ ...focus.face, line }, isGone),
					"button primary inspect",
					`Open ${focus.face.shortName}`,
				),
		]);
	}

	/** Shows what the address says, which may need more detail. */
	#follow() {
		this.#showView();
		if (this.#nextToDetail()) this.panel.extend((ask) => this.#addDetail(ask));
	}

	/**
	 * @param {View} view
	 * @param {boolean} isStep
	 */
	#onViewChange(view, isStep) {
		const name = this.#name,
			scene = this.#shown?.scene;
		if (!this.viewer || !scene) return;
		const { focus, from, to } = this.viewer.zoom;
		const isNewZoom = view.zoom !== "" && view.zoom !== this.#read("zoom");

		// In call order, detail is the same picture of a shorter time.
		if (
			scene.timed &&
			isNewZoom &&
			to - from < scene.root.end - scene.root.start &&
			isPruned(focus, from, to)
		)
			go({ [`${name}.zoom`]: "", [`${name}.part`]: `${Math.floor(from)}.${Math.ceil(to)}` });
		else
			go(
				Object.fromEntries(
					Object.entries(view).map(([key, value]) => [`${name}.${key}`, value]),
				),
				isStep,
			);
	}

	/**
	 * The box that is zoomed to may itself have come with an ancestor's detail,
	 * so the address lists such ancestors, and they go first.
	 * @returns {Box | undefined}
	 */
	#nextToDetail() {
		const scene = this.#shown?.scene,
			focus = this.viewer?.zoom.focus;
		if (!scene?.note || scene.axis || !focus) return undefined;
		const listed = this.#read("detail").split(".");
		const ancestors = descendants(scene.root).filter((box) => listed.includes(keyOf(box)));
		return [
			...ancestors,
			focus.face.kind === OTHER && focus.parent ? focus.parent : focus,
		].find(
			(box) =>
				box.parent && !this.#detailed.has(keyOf(box)) && isPruned(box, box.start, box.end),
		);
	}

	/** @param {Ask} ask */
	async #addDetail(ask) {
		for (let box; this.#shown && this.viewer && (box = this.#nextToDetail()); ) {
			const { drawing } = this.#shown;
			const shares = drawing.args.scale === "total" || undefined;
			const { scene } = await this.#ask(ask, drawing, { ...focusArguments(box), shares });
			this.#detailed.add(keyOf(box));
			if (!scene || !graft(box, scene))
				this.viewer.element.querySelector(".note")?.replaceChildren(STALE_NOTE);
			this.viewer.refresh();
			this.#showView();
			const onTheWay = pathTo(box)
				.map(keyOf)
				.filter((key) => this.#detailed.has(key));
			settle({ [`${this.#name}.detail`]: onTheWay.join(".") });
		}
	}
}
