// The page's clocks: real time, plus the time that was skipped.

/** Whole milliseconds, so that `Date` and `performance.now` move by the same amount. */
let skipped = 0;

/** @returns {number} What `performance.now()` says to the page. */
function pageTime() {
  return native.now() + skipped;
}

function installClock() {
  const realDate = native.Date.now;
  const date = () => realDate() + skipped;
  wrap(Performance.prototype, 'now', (call) => call() + skipped);
  wrap(native.Date, 'now', date);
  // Vue 2 drops an event that seems older than its listener.
  const stamp = { ...Object.getOwnPropertyDescriptor(Event.prototype, 'timeStamp') };
  wrap(stamp, 'get', (call) => call() + skipped);
  Object.defineProperty(Event.prototype, 'timeStamp', stamp);
  realm.Date = native.Date.prototype.constructor = new native.Proxy(native.Date, {
    apply: () => new native.Date(date()).toString(),
    construct: (target, args, subclass) => native.construct(target, args.length ? args : [date()], subclass),
  });
}
