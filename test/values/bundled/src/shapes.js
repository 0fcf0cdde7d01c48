import { busy } from "tiny";

export function declared(amount) {
	return busy(amount) + 1;
}

export function withoutParameters() {
	return busy(20) + 2;
}

export async function declaredAsync(amount) {
	return busy(amount) + 3;
}

export function* generator(amount) {
	yield busy(amount) + 4;
}

export const expression = function (amount) {
	return busy(amount) + 5;
};

export const holder = function namedExpression(amount) {
	return amount < 0 ? namedExpression(-amount) : busy(amount) + 6;
};

export const arrowOfOne = (amount) => busy(amount) + 7;
export const bareArrow = amount => busy(amount) + 7.5;
export const arrowOfTwo = (amount, extra = 8) => busy(amount) + extra;
export const arrowOfNone = () => busy(20) + 9;
export const arrowAsync = async (amount) => busy(amount) + 10;
export const expressionAsync = async function (amount) {
	return busy(amount) + 10.5;
};

export class Basket {
	field = (amount) => busy(amount) + 11;
	initial = busy(20);

	constructor(amount) {
		this.turns = busy(amount);
	}

	method(amount) {
		return this.#hidden(amount) + 12;
	}

	go(amount) {
		return busy(amount) + 12.5;
	}

	get getter() {
		return busy(20) + 13;
	}

	static create(amount) {
		return new Basket(amount);
	}

	#hidden(amount) {
		return busy(amount) + 14;
	}
}

export class Derived extends Basket {}

export class Plain {
	constructor(amount) {
		this.turns = busy(amount) + 1;
	}
}

export function Legacy(amount) {
	this.turns = busy(amount);
}

Legacy.prototype.assigned = function (amount) {
	return busy(amount) + 15;
};

export const table = {
	shorthand(amount) {
		return busy(amount) + 16;
	},
	property: (amount) => busy(amount) + 17,
	up: function (amount) {
		return busy(amount) + 18;
	},
};

export function callbacks(amount) {
	const results = [amount].map((element) => busy(element));
	let reassigned = null;
	reassigned = (wait) => busy(wait) + 19;
	globalThis.kept = reassigned;
	return results.map(function (result) {
		return result + busy(amount) + reassigned(amount);
	});
}
