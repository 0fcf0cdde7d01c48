/*
 * fleet_page.js
 *		The first page of a store with several services: findings, services and functions.
 */
import { fill, html } from "../../../../svg/js/dom.js";
import { timeMenu } from "./filters.js";
import { describeFindings } from "./findings.js";
import { FleetFunctions } from "./fleet_functions.js";
import { FleetServices } from "./fleet_services.js";
/** @import { Ask } from "./api.js" */
/** @import { Fleet } from "./fleet.js" */

export class FleetPage {
	#findings = html("div");
	#services = new FleetServices();
	#functions = new FleetFunctions();
	panels = [this.#services.panel, this.#functions.panel];
	element = html(
		"div",
		{ class: "stack fleet" },
		this.#findings,
		html("div", { class: "fleet-tables" }, ...this.panels.map(({ element }) => element)),
	);

	/**
	 * @param {Ask} ask
	 * @param {Fleet} fleet
	 * @param {Element} toolbar
	 */
	async show(ask, fleet, toolbar) {
		document.title = "All services \u00b7 Profiles";
		fill(toolbar, [timeMenu(fleet)]);
		this.#services.show(fleet);
		this.#functions.show(fleet);
		fill(this.#findings, [await describeFindings(ask)]);
	}
}
