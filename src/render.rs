//! Renders a page in Chrome: a key in, a document and a trace out.
//!
//! `tabs` lends a tab, `visit` follows what happens in it, and `settle` decides when to capture. The scripts
//! in `page` count the work that only the page can see, and `gateway` carries all of Chrome's traffic.

mod appearance;
pub mod chrome;
mod engine;
mod gateway;
mod live;
mod outcome;
mod page;
mod reuse;
mod settle;
mod tabs;
mod trouble;
mod visit;
mod work;

use std::io;
use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

pub use self::engine::Engine;
use self::gateway::Gateway;
pub use self::live::{Live, LiveOptions, Passages};
pub use self::outcome::{Capture, Fate, Jump, Options, Outcome, Rendered, Request, Trace};
pub use self::page::{shell_of_starter, starter};
pub use self::reuse::{AppReuse, Tally, WhyFresh};
use self::settle::Navigation;
use self::tabs::{OPEN_TIMEOUT, Purpose, SiteTabs, Tab};
use self::visit::Visit;
use crate::config::{Handle, SiteConfig};
use crate::model::{Cause, Key, Problem};
use crate::net::Shutdown;

/// A cheap handle on one site's renders. The site has a gateway and tabs of its own, which end with the last handle.
#[derive(Clone)]
pub struct Renderer(Arc<Inner>);

struct Inner {
    config: Handle<SiteConfig>,
    engine: Engine,
    gateway: Gateway,
    tabs: SiteTabs,
    shutdown: Shutdown,
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.shutdown.begin();
    }
}

impl Renderer {
    /// Starts the site's gateway.
    pub fn start(engine: &Engine, config: Handle<SiteConfig>) -> io::Result<Self> {
        let shutdown = Shutdown::default();
        let gateway = Gateway::start(config.clone(), Arc::clone(&engine.certificate), shutdown.clone())?;
        let tabs = SiteTabs::new(engine.pool.clone(), gateway.url());
        Ok(Self(Arc::new(Inner { config, engine: engine.clone(), gateway, tabs, shutdown })))
    }

    pub fn engine(&self) -> &Engine {
        &self.0.engine
    }

    /// The settings that a render would get now.
    pub fn config(&self) -> Arc<SiteConfig> {
        self.0.config.get()
    }

    /// Gives later renders other settings, for the same public address.
    pub fn reconfigure(&self, config: SiteConfig) {
        self.0.config.set(config);
    }

    /// How many renders should run at once.
    pub fn concurrency(&self) -> usize {
        self.0.engine.concurrency()
    }

    /// Renders the page. If Chrome or the tab dies meanwhile, it tries once more.
    pub async fn render(&self, key: &Key, options: Options) -> Rendered {
        let mut rendered = self.attempt(key, options).await;
        if matches!(&rendered.outcome, Outcome::Failed(problem) if problem.cause == Cause::Chrome) {
            rendered = self.attempt(key, options).await;
        }
        rendered
    }

    /// Has later renders fetch their scripts, styles and fonts anew.
    pub fn forget_scripts(&self) {
        self.0.tabs.replace_all();
    }

    async fn attempt(&self, key: &Key, options: Options) -> Rendered {
        let purpose = if options.screenshot { Purpose::Screenshot } else { Purpose::Snapshot };
        let (rendered, tab) = self.load(key, purpose, Navigation::Load).await;
        tab.into_iter().for_each(|tab| self.0.tabs.give_back(tab));
        rendered
    }

    /// Loads the page in a clean tab, and hands that over.
    async fn load(&self, key: &Key, purpose: Purpose, navigation: Navigation<'_>) -> (Rendered, Option<Tab>) {
        let config = self.0.config.get();
        let ready = async {
            let guard =
                self.0.engine.chrome.acquire().await.map_err(|detail| Problem::new(Cause::Chrome, detail))?;
            let tab = self.0.tabs.take(&guard.browser, &config, key.device, purpose).await?;
            Ok((guard, tab))
        };
        let late = || Err(Problem::new(Cause::Timeout, "Chrome had no tab ready within render.timeout."));
        let deadline = Instant::now() + config.render.timeout.max(OPEN_TIMEOUT);
        let (_guard, mut tab) = match timeout_at(deadline, ready).await.unwrap_or_else(|_| late()) {
            Ok(ready) => ready,
            Err(problem) => return (Rendered::failed(problem), None),
        };
        let visit = Visit::new(&mut tab, &config, &self.0.gateway, &key.page);
        (settle::run(visit, &key.page, navigation).await, Some(tab))
    }
}
