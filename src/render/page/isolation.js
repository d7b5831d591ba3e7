// Keeps one render from leaving anything to the next.

let leaving = false;

function installIsolation() {
  // These listeners come first, so a page that saves its state on the way out never hears of it.
  listen(realm, ['beforeunload', 'pagehide', 'unload', 'visibilitychange', 'freeze', 'pageswap'], (event) => {
    if (!leaving && realm.top === realm) return;
    event.stopImmediatePropagation();
    if (leaving) forgetTab();
  });
  // As under a popup blocker.
  wrap(realm, 'open', (call, _self, [, target]) => (/^_(self|top|parent)$/.test(target) ? call() : null));
  installInertServiceWorker();
}

/** A first visit is not served by a service worker, and installing one would fetch the whole site. */
function installInertServiceWorker() {
  const containers = realm.ServiceWorkerContainer?.prototype;
  if (!containers) return;
  const registration = Object.assign(new EventTarget(), {
    scope: `${location.origin}/`,
    installing: null,
    waiting: null,
    active: null,
    update: async () => registration,
    unregister: async () => true,
    pushManager: { getSubscription: async () => null },
  });
  wrap(containers, 'register', async () => registration);
  wrap(containers, 'getRegistration', async () => undefined);
  wrap(containers, 'getRegistrations', async () => []);
  Object.defineProperty(containers, 'ready', { get: async () => registration });
}

/** Clears what belongs to the tab, and so outlives the clearing of the site's storage. */
function forgetTab() {
  realm.name = '';
  try {
    sessionStorage.clear();
  } catch {
    // A sandboxed document has no storage to clear.
  }
}

/** Stops the page for good. */
function leave() {
  leaving = true;
  live.clear();
  forgetTab();
}
