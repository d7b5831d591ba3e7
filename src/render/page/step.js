// One step of the renderer's loop: skip some time, let the realm come to rest, and say what is left.

/**
 * @typedef {object} StepReport
 * @property {number} skipped How much time this step skipped.
 * @property {boolean} stirred Whether anything happened since the last report.
 * @property {string[]} holds
 * @property {number} workers
 * @property {number | null} next Milliseconds to the next timer.
 * @property {number | null} nextFresh The same, leaving out long loops.
 */

/**
 * What a document adds to a step.
 * @typedef {object} Stage
 * @property {(time: number) => void} skip
 * @property {() => Promise<void> | undefined} catchUp Runs a real frame, if one is owed.
 * @property {() => number} nextDue Milliseconds until an animation ends.
 */

/** How long a step goes on before it reports a busy realm, in real milliseconds. */
const STEP_LIMIT = 50;

/** The reading of `stirs` at the last report. */
let reported = -1;

/**
 * @param {number} skip
 * @param {Stage} [stage]
 * @returns {Promise<StepReport>}
 */
async function step(skip, stage) {
  // The renderer chose to skip because of the last report, which no longer holds if the page has
  // stirred since: a timer may have begun a request.
  if (stirs !== reported) skip = 0;
  if (skip) {
    skipped += skip;
    stage?.skip(skip);
    setAlarm();
  }
  const end = native.now() + STEP_LIMIT;
  let resting = false;
  while (!resting && native.now() < end) {
    const before = stirs;
    resting = await drained();
    if (resting && stirs === before && !holds.size) await stage?.catchUp();
    resting &&= stirs === before;
  }

  const animation = holds.size ? Infinity : (stage?.nextDue() ?? Infinity);
  /** @param {Timer | undefined} timer */
  const until = (timer) => {
    const time = Math.min(animation, timer ? Math.max(timer.due, restUntil) - pageTime() : Infinity);
    // One more, so that a page which counts in `Date`'s whole milliseconds sees its full delay.
    return time === Infinity ? null : Math.max(0, Math.ceil(time)) + 1;
  };
  const stirred = stirs !== reported;
  reported = stirs;
  awaited = holds.size > 0;
  const kinds = [...holds.keys(), ...(resting ? [] : ['tasks'])];
  return { skipped: skip, stirred, holds: kinds, workers, next: until(nextTimer()), nextFresh: until(nextFreshTimer()) };
}

/**
 * Installs what documents and workers have in common.
 * @param {object} controls What the renderer may call.
 */
function installLedger(controls) {
  installClock();
  installScheduling();
  installWork();
  Object.defineProperty(realm, '__snapfront', { value: controls });
}
