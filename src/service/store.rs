//! What a request gets from what is already known, and what a verdict changes about that.
//!
//! A crawler drops a page that comes back empty, so an old good snapshot beats a new doubtful one.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::setbacks::{FIRST_PAUSE, Setback, Setbacks};
use super::{Served, Source, Verdict};
use crate::cache::Cache;
use crate::fragment::Page;
use crate::snapshot::{Cause, Freshness, Lifetimes, Snapshot};

/// The snapshots, and the pages that failed to give one.
pub struct Store {
    pub cache: Cache,
    setbacks: Setbacks,
}

/// What a request needs.
pub enum Lookup {
    /// No render.
    Ready(Served),
    /// No render that it waits for, but one should start.
    Stale(Served),
    Missing,
}

impl Store {
    /// An empty store with `max_memory` bytes for snapshots.
    pub fn new(max_memory: u64) -> Self {
        Self { cache: Cache::new(max_memory), setbacks: Setbacks::default() }
    }

    /// Finds what can be answered at once.
    pub fn look_up(&self, page: &Page, lifetimes: Lifetimes, now: SystemTime) -> Lookup {
        let hit = |snapshot: Arc<Snapshot>| Served::Snapshot {
            cause: snapshot.partial,
            snapshot,
            source: Source::Hit,
        };
        let stale = match self.cache.get(page).map(|stored| (stored.freshness(lifetimes, now), stored)) {
            Some((Freshness::Fresh, snapshot)) => return Lookup::Ready(hit(snapshot)),
            Some((Freshness::Stale, snapshot)) => Some(snapshot),
            _ => None,
        };
        match self.setbacks.get(page, Instant::now()) {
            Some((Setback::NotHtml, _)) => Lookup::Ready(Served::NotHtml),
            Some((Setback::Failing(cause), left)) => {
                Lookup::Ready(self.fall_back(page, lifetimes, cause, left, now))
            }
            None => stale.map_or(Lookup::Missing, |snapshot| Lookup::Stale(hit(snapshot))),
        }
    }

    /// Takes in the verdict on a render, and returns the answer for those who waited.
    pub fn record(&self, page: &Page, lifetimes: Lifetimes, verdict: Verdict, now: SystemTime) -> Served {
        let problem = match verdict {
            Verdict::Good(snapshot) => return self.keep(page, lifetimes, snapshot),
            Verdict::Partial(snapshot, _) if self.last_good(page, lifetimes, now).is_none() => {
                return self.keep(page, lifetimes, snapshot);
            }
            Verdict::NotHtml => {
                self.setbacks.not_html(page, lifetimes.error_ttl, Instant::now());
                self.cache.remove(page);
                return Served::NotHtml;
            }
            Verdict::Partial(_, problem) | Verdict::Failed(problem) => problem,
        };
        let pause = match problem.cause {
            // A full queue says nothing about this page.
            Cause::QueueFull => FIRST_PAUSE,
            cause => self.setbacks.failed(page, cause, Instant::now()),
        };
        self.fall_back(page, lifetimes, problem.cause, pause, now)
    }

    fn keep(&self, page: &Page, lifetimes: Lifetimes, snapshot: Snapshot) -> Served {
        let snapshot = Arc::new(snapshot);
        let stored = !snapshot.ttl(lifetimes).is_zero() && self.cache.insert(page, Arc::clone(&snapshot));
        if !stored {
            self.cache.remove(page);
        }
        self.setbacks.clear(page);
        Served::Snapshot { cause: snapshot.partial, snapshot, source: Source::Render { stored } }
    }

    fn fall_back(
        &self,
        page: &Page,
        lifetimes: Lifetimes,
        cause: Cause,
        retry_after: Duration,
        now: SystemTime,
    ) -> Served {
        match self.last_good(page, lifetimes, now) {
            Some(snapshot) => Served::Snapshot { snapshot, source: Source::Hit, cause: Some(cause) },
            None => Served::Unavailable { cause, retry_after },
        }
    }

    fn last_good(&self, page: &Page, lifetimes: Lifetimes, now: SystemTime) -> Option<Arc<Snapshot>> {
        let stored = self.cache.get(page)?;
        (stored.partial.is_none() && stored.freshness(lifetimes, now) != Freshness::Expired).then_some(stored)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::snapshot::Problem;

    const HOUR: Duration = Duration::from_secs(3600);

    fn setup(cache_settings: &str) -> (Store, Page, Lifetimes) {
        let config = Config::from_toml(&format!("origin = 'http://site.test'\n[cache]\n{cache_settings}"));
        let page = config.site.page("/");
        let lifetimes = config.policy(&page).into();
        (Store::new(1 << 20), page, lifetimes)
    }

    fn failed(cause: Cause) -> Verdict {
        Verdict::Failed(Problem::new(cause, ""))
    }

    fn partial() -> Verdict {
        let snapshot = Snapshot { partial: Some(Cause::Timeout), ..Snapshot::of("partial") };
        Verdict::Partial(snapshot, Problem::new(Cause::Timeout, ""))
    }

    fn shows(served: &Served, html: &str) -> bool {
        matches!(served, Served::Snapshot { snapshot, .. } if snapshot.html == html)
    }

    #[test]
    fn a_good_snapshot_outlasts_bad_renders_until_stale_if_error_ends() {
        let (store, page, lifetimes) = setup("ttl = '1h'\nstale_if_error = '2h'");
        let now = SystemTime::now();
        store.record(&page, lifetimes, Verdict::Good(Snapshot::of("good")), now);
        assert!(matches!(store.look_up(&page, lifetimes, now + HOUR + HOUR / 60), Lookup::Stale(_)));
        assert!(matches!(store.look_up(&page, lifetimes, now + 2 * HOUR), Lookup::Missing));
        for verdict in [partial(), failed(Cause::Chrome)] {
            assert!(shows(&store.record(&page, lifetimes, verdict, now + 2 * HOUR), "good"));
        }
        assert!(shows(&store.record(&page, lifetimes, partial(), now + 4 * HOUR), "partial"));
    }

    #[test]
    fn retries_back_off_until_a_render_succeeds() {
        let (store, page, lifetimes) = setup("ttl = 0");
        let now = SystemTime::now();
        let fail = |cause| match store.record(&page, lifetimes, failed(cause), now) {
            Served::Unavailable { retry_after, .. } => retry_after.as_secs(),
            _ => panic!("nothing was stored to fall back on"),
        };
        fail(Cause::QueueFull);
        assert!(matches!(store.look_up(&page, lifetimes, now), Lookup::Missing));
        assert_eq!([Cause::Timeout; 8].map(fail), [1, 2, 4, 8, 16, 32, 60, 60]);
        assert!(matches!(store.look_up(&page, lifetimes, now), Lookup::Ready(Served::Unavailable { .. })));
        store.record(&page, lifetimes, Verdict::Good(Snapshot::of("good")), now);
        assert!(store.cache.get(&page).is_none());
        assert_eq!(fail(Cause::Timeout), 1);
    }

    #[test]
    fn not_html_is_remembered_for_error_ttl() {
        for (settings, remembered) in [("error_ttl = '1h'", true), ("error_ttl = 0", false)] {
            let (store, page, lifetimes) = setup(settings);
            store.record(&page, lifetimes, Verdict::NotHtml, SystemTime::now());
            let lookup = store.look_up(&page, lifetimes, SystemTime::now());
            assert_eq!(matches!(lookup, Lookup::Ready(Served::NotHtml)), remembered);
        }
    }
}
