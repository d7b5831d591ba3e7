// Points each of the browser's ways to run something later at our timer queue.

/** The frame that callbacks now join, and the time that they are all told. */
let frame = { due: -1, time: 0 };

function installScheduling() {
  wrap(realm, 'setTimeout', (_call, _self, args) => addTimeout(args, false));
  wrap(realm, 'setInterval', (_call, _self, args) => addTimeout(args, true));
  wrap(realm, 'requestAnimationFrame', (call, _self, [callback]) => (isCallable(callback) ? addFrame(callback) : call()));
  wrap(realm, 'requestIdleCallback', (call, _self, [callback]) => (isCallable(callback) ? addIdle(callback) : call()));
  const cancellers = { clearTimeout: 'timeout', clearInterval: 'timeout', cancelAnimationFrame: 'frame', cancelIdleCallback: 'idle' };
  for (const [name, family] of Object.entries(cancellers)) {
    wrap(realm, name, (_call, _self, [id]) => void (live.get(id | 0)?.family === family && live.delete(id | 0)));
  }
  wrap(AbortSignal, 'timeout', (call, _self, [delay]) => {
    call();
    const control = new AbortController();
    addTimer('timeout', null, Number(delay), () => control.abort(new DOMException('signal timed out', 'TimeoutError')));
    return control.signal;
  });
  wrap(Scheduler.prototype, 'postTask', (call, _self, args) => {
    const [callback, options] = args;
    if (!(options?.delay > 0)) return holdWhile('tasks', call());
    args[1] = { priority: options.priority, signal: options.signal };
    return new native.Promise((resolve, reject) => {
      addTimer('timeout', callback, options.delay, () => resolve(holdWhile('tasks', call())));
      if (options.signal) listen(options.signal, ['abort'], () => reject(options.signal.reason));
    });
  });
}

/**
 * @param {unknown} value
 * @returns {value is Function}
 */
function isCallable(value) {
  return typeof value === 'function';
}

/**
 * @param {any[]} args Of `setTimeout` or `setInterval`.
 * @param {boolean} repeats
 * @returns {number}
 */
function addTimeout([handler, timeout, ...rest], repeats) {
  const nesting = (running?.nesting ?? 0) + 1;
  // Source text is left to the browser, which throws here if the page's policy forbids it.
  if (!isCallable(handler)) native.clearTimeout(native.setTimeout(handler));
  const run = isCallable(handler) ? () => native.apply(handler, realm, rest) : () => native.setTimeout(handler);
  return addTimer('timeout', handler, clamped(Math.max(0, timeout | 0), nesting), run, { repeats, nesting });
}

/**
 * @param {Function} callback
 * @returns {number}
 */
function addFrame(callback) {
  if (frame.time || frame.due < 0) frame = { due: pageTime() + FRAME, time: 0 };
  const joined = frame;
  const run = () => {
    // A real frame works out styles, and a transition that is begun over two frames depends on it.
    if (!joined.time) realm.document?.getAnimations();
    joined.time ||= pageTime();
    callback(joined.time);
  };
  return addTimer('frame', callback, FRAME, run, { due: joined.due });
}

/**
 * @param {Function} callback
 * @returns {number}
 */
function addIdle(callback) {
  return addTimer('idle', callback, FRAME, () => {
    const end = native.now() + IDLE_PERIOD;
    callback({ didTimeout: false, timeRemaining: () => Math.max(0, end - native.now()) });
  });
}
