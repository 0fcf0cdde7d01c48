// Calls every kind of function, in a way that no minifier can see through.
import * as shapes from "./shapes.js";

globalThis.shapes = shapes;
for (const [name, exported] of Object.entries(shapes)) {
	if (name === "table") {
		for (const member of Object.values(exported)) member(20);
	} else if (/^[a-z]/.test(name)) {
		exported(20).next?.();
	} else {
		const object = new exported(20);
		for (const method of ["assigned", "method", "go", "field"]) object[method]?.(20);
		globalThis.kept = object.getter;
		exported.create?.(20);
	}
}
