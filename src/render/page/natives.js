// The files in this folder share one closure, which runs before any script of the page or worker.
//
// Libraries replace built-ins, so what we need is taken here, first. Nothing in the folder may use
// `eval` or add markup: the page's Content-Security-Policy applies to us too.

/** The built-ins that the ledger stands on, as they were before the page ran. */
const native = {
  Date,
  Map,
  Promise,
  Proxy,
  Set,
  URL,
  WeakMap,
  WeakSet,
  apply: Reflect.apply,
  construct: Reflect.construct,
  then: Promise.prototype.then,
  listen: EventTarget.prototype.addEventListener,
  sourceOf: Function.prototype.toString,
  now: performance.now.bind(performance),
  setTimeout: setTimeout.bind(globalThis),
  clearTimeout: clearTimeout.bind(globalThis),
  postTask: scheduler.postTask.bind(scheduler),
  requestFrame: requestAnimationFrame.bind(globalThis),
  reportError: reportError.bind(globalThis),
};

/** The global object, for names that only some realms have. @type {any} */
const realm = globalThis;

/**
 * Puts `replacement` in the place of a method. A proxy keeps the method's name, length and
 * "[native code]", which libraries test before they trust a built-in.
 * @param {any} owner
 * @param {string | symbol} name
 * @param {(call: () => any, self: any, args: any[]) => any} replacement `call` runs the original on `args`.
 */
function wrap(owner, name, replacement) {
  if (typeof owner?.[name] !== 'function') return;
  owner[name] = new native.Proxy(owner[name], {
    apply: (method, self, args) => replacement(() => native.apply(method, self, args), self, args),
  });
}

/**
 * Has `replacement` build each instance of a global class, subclasses included.
 * @param {string} name
 * @param {(build: () => any, args: any[]) => object} replacement `build` runs the original on `args`.
 */
function wrapClass(name, replacement) {
  const original = realm[name];
  if (!original) return;
  realm[name] = original.prototype.constructor = new native.Proxy(original, {
    construct: (target, args, subclass) => replacement(() => native.construct(target, args, subclass), args),
  });
}

/**
 * @param {EventTarget} target
 * @param {string[]} types
 * @param {(event: any) => void} listener Runs in the capture phase, ahead of the page's own.
 */
function listen(target, types, listener) {
  for (const type of types) native.apply(native.listen, target, [type, listener, true]);
}

/**
 * Tells the renderer something, in order with Chrome's own network events.
 * @param {'realm' | 'idle' | 'poll' | 'beacon' | 'broken'} kind
 * @param {string} [url]
 */
function signal(kind, url = '') {
  realm.__snapfrontSignal?.(`${kind} ${url}`);
}
