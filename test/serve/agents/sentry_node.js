// Two requests under Sentry's continuous profiler.  Prints their trace ids.
// It also reports an error with an attachment, and a log.
const Sentry = require("@sentry/node");
const { nodeProfilingIntegration } = require("@sentry/profiling-node");

function hot_checkout() {
	for (const end = Date.now() + 1000; Date.now() < end; );
}

function hot_search() {
	for (const end = Date.now() + 500; Date.now() < end; );
}

Sentry.init({
	dsn: process.argv[2],
	release: "1.0",
	integrations: [nodeProfilingIntegration()],
	tracesSampleRate: 1,
	profileSessionSampleRate: 1,
	enableLogs: true,
});
Sentry.profiler.startProfiler();
Sentry.logger.info("a log");
Sentry.captureException(new Error("an error"), {
	attachments: [{ filename: "dump", data: Uint8Array.of(255, 10, 0) }],
});
for (const [name, handler] of [["POST /checkout", hot_checkout], ["GET /search", hot_search]]) {
	Sentry.startNewTrace(() => Sentry.startSpan({ name }, (span) => {
		handler();
		console.log(span.spanContext().traceId);
	}));
}
Sentry.profiler.stopProfiler();
Sentry.flush(60000);
