// The test installs this under node_modules.  It allocates, and V8's heap profiler then records
// the caller's stack for certain, with the same frames as its CPU profiler would.
export function busy(amount) {
	(globalThis.retained ??= []).push(new Array(amount * 1000).fill(0));
	return amount;
}
