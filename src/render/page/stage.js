// What only a real frame brings about: animation and scroll events, and the callbacks of observers.
//
// A real frame costs up to 16 ms and a paint, so one is run only when the page can tell.

let frameOwed = false;
/** Whether the page has an observer that layout can trigger. */
let observesLayout = false;
/** The reading of `changes.any` at the last real frame. */
let framedAt = -1;

function installStage() {
  for (const observer of [IntersectionObserver, ResizeObserver]) {
    wrap(observer.prototype, 'observe', (call) => {
      frameOwed = observesLayout = true;
      stir();
      return call();
    });
  }
  wrap(Document.prototype, 'startViewTransition', (call) => {
    const transition = call();
    // Its pictures are no part of the snapshot, so it ends as soon as the page has seen it begin.
    transition.ready.then(() => transition.skipTransition()).catch(() => {});
    holdWhile('animations', transition.finished).catch(() => {});
    return transition;
  });
  for (const owner of [realm, Element.prototype]) {
    for (const method of ['scroll', 'scrollBy', 'scrollIntoView', 'scrollTo']) {
      wrap(owner, method, (call, _self, args) => {
        if (args[0]?.behavior !== 'smooth') return call();
        args[0] = { ...args[0], behavior: 'instant' };
        frameOwed = true;
        stir();
        return call();
      });
    }
  }
  listen(realm, ['animationend', 'transitionend'], () => stirs++);
}

/** @returns {Promise<void>} */
function realFrame() {
  frameOwed = false;
  framedAt = changes.any;
  stirs++;
  return new native.Promise((resolve) => {
    native.requestFrame(() => native.postTask(resolve));
    // Chrome gives no frames to a frame that is out of sight, or while a style sheet loads.
    native.postTask(resolve, { delay: realm.top === realm ? 1000 : 50 });
  });
}

/** @returns {{animation: Animation, left: number}[]} The animations that will end, and how soon. */
function endingAnimations() {
  return roots()
    .flatMap((root) => root.getAnimations())
    .filter((animation) => animation.playState === 'running' && animation.timeline === document.timeline)
    .map((animation) => {
      const end = animation.playbackRate > 0 ? Number(animation.effect?.getComputedTiming().endTime) : 0;
      return { animation, left: (end - Number(animation.currentTime)) / animation.playbackRate };
    })
    .filter(({ left }) => Number.isFinite(left));
}

/** @type {Stage} */
const stage = {
  skip(time) {
    for (const { animation, left } of endingAnimations()) {
      if (left > time) animation.currentTime = Number(animation.currentTime) + time * animation.playbackRate;
      else {
        animation.finish();
        frameOwed = true;
      }
    }
  },
  catchUp: () => (frameOwed ? realFrame() : undefined),
  nextDue: () => endingAnimations().reduce((soonest, { left }) => Math.min(soonest, left), Infinity),
};
