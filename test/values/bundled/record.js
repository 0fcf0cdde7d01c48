// Usage: node record.js BUNDLE.  Prints a .cpuprofile with one sample for each stack that
// allocated, in which each frame also has what Node itself finds in the bundle's source map.
const fs = require("node:fs");
const { Session } = require("node:inspector");
const { SourceMap } = require("node:module");

const bundle = process.argv[2];
const map = new SourceMap(JSON.parse(fs.readFileSync(bundle + ".map", "utf8")));
const nodes = [];

function add({ callFrame, children, id }) {
	const entry = map.findEntry(callFrame.lineNumber, callFrame.columnNumber);
	const isMapped = callFrame.url.endsWith(bundle) && entry.generatedLine === callFrame.lineNumber;
	nodes.push({ id, callFrame, children: children.map((child) => child.id), entry: isMapped && entry });
	children.forEach(add);
}

const session = new Session();
session.connect();
session.post("HeapProfiler.startSampling", { samplingInterval: 1024 });
require(bundle);
session.post("HeapProfiler.stopSampling", (error, { profile }) => {
	add(profile.head);
	const samples = nodes.slice(1).map((node) => node.id);
	const timeDeltas = samples.map(() => 1);
	console.log(JSON.stringify({ nodes, samples, timeDeltas, startTime: 0, endTime: samples.length }));
});
