/*
 * welcome.js
 *		What an empty store shows: how to point each agent at this server.
 */
import { html } from "../../../../svg/js/dom.js";
import { copyButton } from "./widgets.js";

export function welcome() {
	const { protocol, host, origin } = location;
	const ways = [
		[
			"Sentry SDKs",
			"Make this the DSN, and turn profiling on. The number names the service.",
			`sentry_sdk.init(\n    dsn="${protocol}//TOKEN@${host}/1",\n    traces_sample_rate=1.0,\n    profiles_sample_rate=1.0)`,
		],
		[
			"Pyroscope agents and Alloy",
			"Make this the server's address, in Go, Java, Node, Python, Ruby, Rust or .NET.",
			`PYROSCOPE_SERVER_ADDRESS=${origin}\nPYROSCOPE_APPLICATION_NAME=my-service`,
		],
		[
			"OpenTelemetry",
			"Give a collector's profiles pipeline this exporter.",
			`exporters:\n  otlphttp:\n    endpoint: ${origin}`,
		],
		[
			"Go, with no agent",
			"Import net/http/pprof, and start this server with one more option.",
			"--scrape my-service=http://localhost:6060",
		],
		[
			"A file",
			"pprof, JFR, perf script, Sentry, speedscope, a Chrome trace or folded stacks.",
			`curl --data-binary @cpu.pb.gz \\\n  '${origin}/ingest?name=my-service'`,
		],
	];
	return html(
		"div",
		{ class: "welcome" },
		html("h1", {}, "No profiles yet"),
		html(
			"p",
			{},
			"Send one in any of these ways, and this page will show it within seconds. ",
			"If the server has tokens, give one that may write, as Sentry's key or as Basic or Bearer authorization.",
		),
		html(
			"div",
			{ class: "halves" },
			...ways.map(([name, how, code]) =>
				html(
					"section",
					{ class: "panel" },
					html(
						"header",
						{},
						html("h2", {}, name),
						html(
							"div",
							{ class: "panel-tools" },
							copyButton("Copy", () => code),
						),
					),
					html("div", { class: "body" }, html("p", {}, how), html("pre", {}, code)),
				),
			),
		),
	);
}
