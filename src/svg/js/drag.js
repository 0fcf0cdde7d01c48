/*
 * drag.js
 *		Selects a stretch of an element's width by dragging along it.
 */
import { html } from "./dom.js";

// A shorter drag, in pixels, is a click.
const MIN_DRAG = 4;

/**
 * @param {HTMLElement} element which must be positioned
 * @param {(from: number, to: number) => void} select gets fractions of the width,
 *		which are equal for a click
 */
export function allowDragging(element, select) {
	const band = html("div", { class: "band" });
	/** @type {number | undefined} */
	let anchor;

	/** @param {PointerEvent} event */
	function fractionAt(event) {
		const { left, width } = element.getBoundingClientRect();
		return Math.max(0, Math.min(1, (event.clientX - left) / width));
	}

	function stop() {
		anchor = undefined;
		band.remove();
	}

	element.addEventListener("pointerdown", (event) => {
		if (event.button !== 0) return;
		anchor = fractionAt(event);
		element.setPointerCapture(event.pointerId);
	});
	element.addEventListener("pointermove", (event) => {
		if (anchor === undefined) return;
		const at = fractionAt(event);
		band.style.left = `${100 * Math.min(anchor, at)}%`;
		band.style.width = `${100 * Math.abs(at - anchor)}%`;
		element.append(band);
	});
	element.addEventListener("pointerup", (event) => {
		const from = anchor,
			to = fractionAt(event);
		stop();
		if (from === undefined) return;
		if (Math.abs(to - from) * element.clientWidth < MIN_DRAG) select(to, to);
		else select(Math.min(from, to), Math.max(from, to));
	});
	element.addEventListener("pointercancel", stop);
}
