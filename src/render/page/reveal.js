// Loads the lazy content below the fold, once the rest of the page is done.
//
// Scrolling a screen a frame would take seconds on a long page. Instead each observer is told that
// its targets came into view, and scroll listeners are swept down the page within one task. Apps
// that follow the scroll position are then put back. An endless list grows by REVEALS pages at most.

const REVEALS = 4;
const SWEEP_STOPS = 40;

/**
 * @typedef {object} Watch
 * @property {Function} callback
 * @property {Map<Element, 'unseen' | 'visible' | 'seen'>} targets
 */

/** @type {Map<IntersectionObserver, Watch>} */
const watches = new native.Map();
/** What the page listens to for scrolling. @type {Set<any>} */
const scrollTargets = new native.Set();
/** Where each swept element stood, and how tall it was when last swept. @type {Map<Element, {top: number, height: number}>} */
const swept = new native.Map();
const reveal = { rounds: 0, begun: false, over: false };

function installReveal() {
  wrapClass('IntersectionObserver', (build, args) => {
    const [callback] = args;
    if (!isCallable(callback)) return build();
    /** @type {Watch} */
    const watch = { callback, targets: new native.Map() };
    args[0] = (/** @type {IntersectionObserverEntry[]} */ entries) => {
      stirs++;
      // What was revealed stays: a page may unload content that it hears is out of view.
      const news = entries.filter((entry) => entry.isIntersecting || !reveal.begun || watch.targets.get(entry.target) === 'unseen');
      for (const { target, isIntersecting } of news) {
        if (watch.targets.has(target) && !reveal.begun) watch.targets.set(target, isIntersecting ? 'visible' : 'unseen');
      }
      if (news.length) native.apply(callback, observer, [news, observer]);
    };
    const observer = build();
    watches.set(observer, watch);
    return observer;
  });
  const observers = IntersectionObserver.prototype;
  wrap(observers, 'observe', (call, observer, [target]) => {
    call();
    const targets = watches.get(observer)?.targets;
    if (!targets?.has(target)) targets?.set(target, 'unseen');
  });
  wrap(observers, 'unobserve', (call, observer, [target]) => (watches.get(observer)?.targets.delete(target), call()));
  wrap(observers, 'disconnect', (call, observer) => (watches.get(observer)?.targets.clear(), call()));
  wrap(EventTarget.prototype, 'addEventListener', (call, target, [type]) => {
    if (type === 'scroll' || type === 'scrollend') scrollTargets.add(target ?? realm);
    return call();
  });
}

/**
 * Takes the next step of revealing and putting back.
 * @returns {boolean} Whether the page was given something to react to.
 */
function revealMore() {
  if (reveal.over) return false;
  if (reveal.rounds++ < REVEALS) {
    const wasBegun = reveal.begun;
    reveal.begun = true;
    const told = tellObservers('unseen');
    if (sweep() || told) return true;
    reveal.begun = wasBegun;
  }
  reveal.over = true;
  if (!reveal.begun) return false;
  for (const [element, { top }] of swept) scrollAndTell(element, top);
  tellObservers('visible');
  return true;
}

/**
 * Reports as in view each target that has a box and is in the given state.
 * @param {'unseen' | 'visible'} state
 * @returns {boolean} Whether there was one.
 */
function tellObservers(state) {
  let told = false;
  for (const [observer, { callback, targets }] of [...watches]) {
    // Only an observer that was misled needs to hear again of what is really in view.
    if (state === 'visible' && ![...targets.values()].includes('seen')) continue;
    const due = [...targets.keys()].filter((target) => targets.get(target) === state && target.getClientRects().length);
    if (!due.length) continue;
    told = true;
    for (const target of due) targets.set(target, 'seen');
    native.postTask(() => {
      stirs++;
      try {
        native.apply(callback, observer, [due.map(inView), observer]);
      } catch (error) {
        native.reportError(error);
      }
    });
  }
  return told;
}

/**
 * @param {Element} target
 * @returns {IntersectionObserverEntry}
 */
function inView(target) {
  const box = target.getBoundingClientRect();
  const entry = { target, time: pageTime(), isIntersecting: true, isVisible: true, intersectionRatio: 1, boundingClientRect: box, intersectionRect: box, rootBounds: box };
  return Object.setPrototypeOf(entry, IntersectionObserverEntry.prototype);
}

/** @returns {boolean} Whether anything was scrolled further than it had been. */
function sweep() {
  if (realm.onscroll || document.onscroll) scrollTargets.add(realm);
  let moved = false;
  for (const target of [...scrollTargets]) {
    const element = target === realm || target === document ? document.scrollingElement : target;
    if (!(element instanceof Element)) continue;
    const height = element.scrollHeight;
    const bottom = height - element.clientHeight;
    const before = swept.get(element);
    if (bottom <= 0 || height <= (before?.height ?? 0)) continue;
    if (element !== document.scrollingElement && !/auto|scroll/.test(getComputedStyle(element).overflowY)) continue;
    swept.set(element, { top: before?.top ?? element.scrollTop, height });
    const stride = Math.max(element.clientHeight, bottom / SWEEP_STOPS);
    for (let top = before ? element.scrollTop : 0; top < bottom; top += stride) scrollAndTell(element, top);
    scrollAndTell(element, bottom);
    moved = true;
  }
  return moved;
}

/**
 * @param {Element} element
 * @param {number} top
 */
function scrollAndTell(element, top) {
  element.scrollTo({ top, behavior: 'instant' });
  const page = element === document.scrollingElement;
  for (const type of ['scroll', 'scrollend']) (page ? document : element).dispatchEvent(new Event(type, { bubbles: page }));
}
