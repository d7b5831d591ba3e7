//! Walks a site, and finds what keeps crawlers from seeing it as people do.

mod duplicates;
mod finding;
mod head;
mod links;
mod page;
mod parity;
mod sift;
mod survey;
mod unseen;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::Serialize;

use self::finding::quote;
pub use self::finding::{Difference, Finding, Side, cut};
use self::sift::Sifted;
use self::survey::Survey;
use crate::config::SiteConfig;
use crate::crawl::shell::Shells;
use crate::crawl::walk::{self, Fetcher, Frontier, Progress};
use crate::model::finding::Severity;
use crate::model::{Device, Page};
use crate::render::Renderer;

/// What to audit.
pub struct Plan {
    /// Where the walk begins. If empty, `warm.start` says.
    pub start: Vec<Page>,
    /// Of both the renders and the live loads.
    pub device: Device,
    pub max_pages: usize,
    /// Whether a parity finding comes with a picture of each side.
    pub pictures: bool,
    /// Whether crawlers get snapshots only by asking for ugly URLs.
    pub relies_on_scheme: bool,
}

/// What an audit found. The field names are part of the JSON output.
#[derive(Debug, Serialize)]
pub struct Audit {
    pub site: String,
    #[serde(skip_serializing_if = "Device::is_desktop")]
    pub device: Device,
    /// How many were examined.
    pub pages: usize,
    /// Whether there were more than `max_pages`.
    pub truncated: bool,
    /// How many were left out for `robots.txt` or `pass_through`.
    pub skipped: usize,
    pub errors: usize,
    pub warnings: usize,
    /// How many findings the rules left out.
    pub muted: usize,
    /// By kind, then by page.
    pub findings: Vec<Finding>,
}

/// What it takes to examine a page.
struct Auditor {
    config: Arc<SiteConfig>,
    renderer: Renderer,
    fetcher: Arc<Fetcher>,
    shells: Shells,
    device: Device,
    pictures: bool,
    relies_on_scheme: bool,
    /// Whether two loads of some page have differed by chance.
    site_varies: AtomicBool,
}

/// Audits the site.
///
/// The error may quote the site, so it is not trusted.
pub async fn run(renderer: &Renderer, plan: Plan, progress: impl Fn(Progress)) -> Result<Audit, String> {
    let config = renderer.config();
    let fetcher = Arc::new(Fetcher::new(&config)?);
    let auditor = Auditor {
        config: config.clone(),
        renderer: renderer.clone(),
        shells: Shells::using(&config, Some(fetcher.clone())),
        fetcher,
        device: plan.device,
        pictures: plan.pictures,
        relies_on_scheme: plan.relies_on_scheme,
        site_varies: AtomicBool::new(false),
    };
    let start = if plan.start.is_empty() { walk::start(&config).collect() } else { plan.start };
    let (mut survey, in_sitemaps) = Survey::begin(&auditor, &start, &progress).await;

    let mut frontier = Frontier::new(plan.max_pages);
    start.into_iter().for_each(|page| frontier.add(page, 0));
    // Links come first, or a large sitemap would use up `max_pages` before one link was tried.
    let pages = walk::run(&mut frontier, in_sitemaps, &mut survey).await;

    let skipped = survey.skipped.iter().filter(|page| !frontier.has_seen(page)).count();
    let Sifted { mut findings, muted } = survey.findings()?;
    findings.iter_mut().for_each(|finding| finding.name_states_by_path(&config.site));
    let errors = findings.iter().filter(|finding| finding.kind.severity == Severity::Error).count();
    let (site, warnings) = (config.site.url.origin().ascii_serialization(), findings.len() - errors);
    Ok(Audit {
        site,
        device: plan.device,
        pages,
        truncated: frontier.truncated,
        skipped,
        errors,
        warnings,
        muted,
        findings,
    })
}
