// A second of work under Pyroscope's profilers, with a short interval so that they report it.
const Pyroscope = require("@pyroscope/nodejs");

const kept = [];

function hot_checkout() {
	for (const end = Date.now() + 1000; Date.now() < end; )
		if (kept.length < 2000) kept.push(new Array(1000).fill(end));
}

Pyroscope.init({
	serverAddress: process.argv[2],
	authToken: process.argv[3],
	appName: "shop",
	tags: { release: "1.0" },
	flushIntervalMs: 500,
});
Pyroscope.start();
Pyroscope.wrapWithLabels({ route: "/pay", tenant: 7 }, hot_checkout);
setTimeout(() => setImmediate(Pyroscope.stop), 100);
