// Timers, frames and idle callbacks, in one queue that follows the page's clock.
//
// They fire by themselves in real time, each in a task of its own as the browser's would. A skip
// only moves the clock, so the order of callbacks is the same whether or not time was skipped.

/**
 * @typedef {object} Timer
 * @property {number} id
 * @property {'timeout' | 'frame' | 'idle'} family Which function may cancel it.
 * @property {number} due
 * @property {number} delay
 * @property {boolean} repeats
 * @property {number} nesting
 * @property {string} habit The same for each turn of a loop, however the loop is written.
 * @property {() => void} run
 */

const FRAME = 16;
const IDLE_PERIOD = 50;
/** A timer that ran this often is a loop, and the requests that it makes are polls. */
const POLL_RUNS = 2;
/** Loops that are quicker than this are scheduling, not polling. */
const POLL_DELAY = 50;
/** A timer that ran this often has had its chance to show something. */
const SPENT_RUNS = 25;

/** By due time. Cancelled timers stay until they reach the front. @type {Timer[]} */
const queue = [];
/** @type {Map<number, Timer>} */
const live = new native.Map();
/** @type {Map<string, number>} */
const runs = new native.Map();
/** The timer whose task this is, microtasks included. @type {Timer | undefined} */
let running;
let lastId = 0;
/** When, in real time, the queue is next looked at. */
let alarm = Infinity;
/** A long loop rests for as long as it ran. One that overran its period would never let the page be still. */
let restUntil = 0;

/**
 * @param {Timer['family']} family
 * @param {unknown} callback What the page passed, to recognise a loop by.
 * @param {number} delay
 * @param {() => void} run
 * @param {Partial<Timer>} [more]
 * @returns {number} Its id.
 */
function addTimer(family, callback, delay, run, more) {
  const source = typeof callback === 'function' ? native.apply(native.sourceOf, callback, []) : '';
  const habit = `${family} ${delay} ${source.slice(0, 200)}`;
  const timer = { id: ++lastId, family, due: pageTime() + delay, delay, repeats: false, nesting: 0, habit, run, ...more };
  live.set(timer.id, timer);
  enqueue(timer);
  return timer.id;
}

/** @param {Timer} timer */
function enqueue(timer) {
  let low = 0;
  for (let high = queue.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (queue[middle].due <= timer.due) low = middle + 1;
    else high = middle;
  }
  queue.splice(low, 0, timer);
  stir();
  if (timer.due <= pageTime()) native.postTask(runTimer);
  else setAlarm();
}

/** @returns {Timer | undefined} */
function nextTimer() {
  while (queue.length && !live.has(queue[0].id)) queue.shift();
  return queue[0];
}

/** @returns {Timer | undefined} The next timer that is not just one more turn of a long loop. */
function nextFreshTimer() {
  return queue.find((timer) => live.has(timer.id) && !isSpent(timer));
}

/**
 * @param {Timer} timer
 * @returns {boolean}
 */
function isSpent(timer) {
  return (runs.get(timer.habit) ?? 0) >= SPENT_RUNS;
}

/** @returns {boolean} Whether a request that starts now is one turn of a polling loop. */
function isPolling() {
  return !!running && running.delay >= POLL_DELAY && (runs.get(running.habit) ?? 0) >= POLL_RUNS;
}

function setAlarm() {
  const at = Math.max(nextTimer()?.due ?? Infinity, restUntil) - skipped;
  if (at >= alarm) return;
  alarm = at;
  const ring = () => {
    if (alarm === at) alarm = Infinity;
    runTimer();
  };
  native.postTask(ring, { delay: Math.max(0, Math.ceil(at - native.now())) });
}

function runTimer() {
  const timer = nextTimer();
  const start = pageTime();
  if (!timer || Math.max(timer.due, restUntil) > start) return setAlarm();
  queue.shift();
  if (!timer.repeats) live.delete(timer.id);
  runs.set(timer.habit, (runs.get(timer.habit) ?? 0) + 1);
  running = timer;
  native.postTask(() => running === timer && (running = undefined), { priority: 'user-blocking' });
  stir();
  try {
    timer.run();
  } catch (error) {
    native.reportError(error);
  }
  if (isSpent(timer) && pageTime() - start > timer.delay / 2) restUntil = 2 * pageTime() - start;
  if (live.has(timer.id)) {
    const period = clamped(timer.delay, timer.nesting++);
    timer.due = timer.due + period > pageTime() ? timer.due + period : pageTime() + period;
    enqueue(timer);
  }
  setAlarm();
}

/**
 * HTML's rule for nested timers. Without it an endless chain would never move the clock.
 * @param {number} delay
 * @param {number} nesting
 * @returns {number}
 */
function clamped(delay, nesting) {
  return nesting > 5 ? Math.max(delay, 4) : delay;
}
