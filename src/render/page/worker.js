// The start of the script in a worker.

installLedger({
  step: (/** @type {{skip: number}} */ order) => step(order.skip),
  setSkipped: (/** @type {number} */ time) => (skipped = time),
});

const scriptRan = hold('workers');
listen(realm, ['message'], (event) => {
  if (event.data !== PROBE) return;
  event.stopImmediatePropagation();
  scriptRan();
});
