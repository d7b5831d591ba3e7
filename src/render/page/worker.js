// The start of the script in a worker.

installLedger({ step: (/** @type {{skip: number}} */ order) => step(order.skip) });
