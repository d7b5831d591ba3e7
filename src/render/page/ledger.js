// The ledger of work that the browser does for the page in real time, and which cannot be skipped.

/** How much of each kind of work is under way. @type {Map<string, number>} */
const holds = new native.Map();

/** Counts everything that happens, so that two readings tell whether the page stood still. */
let stirs = 0;

/** Whether the renderer was told that work is under way, and waits to hear of its end. */
let awaited = false;

/** Whether the renderer knows of this realm. A frame is left alone until it has work. */
let announced = !realm.document || realm.top === realm;

function stir() {
  stirs++;
  if (announced) return;
  announced = true;
  signal('realm');
}

/**
 * Holds the capture, and keeps page time at its real pace, until the result is called.
 * @param {string} kind
 * @returns {() => void} Safe to call twice.
 */
function hold(kind) {
  let held = true;
  holds.set(kind, (holds.get(kind) ?? 0) + 1);
  stir();
  return () => {
    if (!held) return;
    held = false;
    stir();
    const left = (holds.get(kind) ?? 1) - 1;
    if (left > 0) return void holds.set(kind, left);
    holds.delete(kind);
    if (awaited) signal('idle');
    awaited = false;
  };
}

/**
 * Holds the capture until `target` fires one of `types`.
 * @param {string} kind
 * @param {EventTarget} target
 * @param {string[]} types
 * @param {number} [limit] Real milliseconds, for an event that may never come.
 */
function holdUntil(kind, target, types, limit) {
  const release = hold(kind);
  listen(target, types, release);
  if (limit) native.postTask(release, { delay: limit });
}

/**
 * Holds the capture until `promise` settles. The page gets a derived promise, because a handler on
 * its own would hide an unhandled rejection.
 * @template T
 * @param {string} kind
 * @param {Promise<T>} promise
 * @returns {Promise<T>}
 */
function holdWhile(kind, promise) {
  const release = hold(kind);
  native.apply(native.then, promise, [release, release]);
  // Not thrown again from here: Chrome would hide our script's error from `unhandledrejection`.
  return native.apply(native.then, promise, []);
}

/**
 * Waits until no task is ready to run. A background task runs only then, so this also sees the end
 * of work that is chained over message ports, as React's is.
 * @returns {Promise<boolean>} False if tasks kept coming.
 */
function drained() {
  return new native.Promise((resolve) => {
    native.postTask(() => resolve(true), { priority: 'background' });
    native.postTask(() => resolve(false), { delay: 50 });
  });
}
