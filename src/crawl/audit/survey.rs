//! The audit's part in a walk: has each page examined, and turns what is seen into findings.

use std::collections::HashSet;

use super::duplicates::Duplicates;
use super::links::Links;
use super::page::{Examined, Shown, examine};
use super::sift::{Sifted, sift};
use super::{Auditor, Finding};
use crate::crawl::walk::{Progress, Reading, Robots, Sitemaps, Visitor};
use crate::model::Page;
use crate::model::finding::{BROKEN_SITEMAP, ROBOTS_BLOCKED, ROBOTS_UNREADABLE, Severity, UGLY_SITEMAP_URL};

/// An audit that has seen nothing must not pass for a clean one.
enum Coverage {
    /// With the latest reason.
    NoPage(String),
    SomePages,
}

pub struct Survey<'a> {
    /// The pages that `robots.txt` or a `pass_through` rule kept the walk from.
    pub skipped: HashSet<Page>,
    auditor: &'a Auditor,
    progress: &'a dyn Fn(Progress),
    robots: Robots,
    /// The rules for each agent.
    groups: Vec<(String, Robots)>,
    links: Links<'a>,
    duplicates: Duplicates,
    findings: Vec<Finding>,
    coverage: Coverage,
}

impl<'a> Survey<'a> {
    /// Reads `robots.txt` and the sitemaps. Returns the pages that those list too.
    pub async fn begin(
        auditor: &'a Auditor,
        start: &[Page],
        progress: &'a dyn Fn(Progress),
    ) -> (Self, Vec<Page>) {
        let Auditor { config, fetcher, .. } = auditor;
        let mut findings = Vec::new();
        let (sitemaps, robots) = match Robots::fetch(fetcher).await {
            Ok(robots) => (Sitemaps::read(fetcher, config, &robots).await, robots),
            Err(cause) => {
                findings.push(Finding::new(ROBOTS_UNREADABLE, "/robots.txt", cause));
                (Sitemaps::default(), Robots::absent())
            }
        };
        findings.extend(sitemaps.faults.iter().map(|(url, cause)| Finding::new(BROKEN_SITEMAP, url, cause)));
        for (sitemap, url) in &sitemaps.ugly {
            findings.push(Finding::new(UGLY_SITEMAP_URL, sitemap, format!("The first is {url}")));
        }
        for page in start.iter().filter(|page| !robots.allows_pretty(&config.site, page)) {
            let evidence = "The page itself is disallowed too, though the audit starts from it";
            let rule = ["snapfront", "*"]
                .iter()
                .find_map(|agent| robots.rule_against(agent, page.without_fragment()));
            findings.push(Finding::new(ROBOTS_BLOCKED, page, evidence).caused_by(rule.unwrap_or(evidence)));
        }
        let mut survey = Self {
            skipped: HashSet::new(),
            groups: robots.groups(),
            links: Links::new(config, &sitemaps),
            duplicates: Duplicates::default(),
            coverage: Coverage::NoPage("warm.start names no page of the site".into()),
            auditor,
            progress,
            robots,
            findings,
        };
        let listed =
            sitemaps.pages.into_iter().map(|listed| listed.page).filter(|page| survey.admits(page)).collect();
        (survey, listed)
    }

    /// Fails if no page was seen, and no error explains that.
    pub fn findings(self) -> Result<Sifted, String> {
        let (config, mut findings) = (&self.auditor.config, self.findings);
        findings.extend(self.links.findings().into_iter().chain(self.duplicates.findings(config)));
        let sifted = sift(config, findings);
        let has_error = sifted.findings.iter().any(|finding| finding.kind.severity == Severity::Error);
        match self.coverage {
            Coverage::NoPage(why) if !has_error => Err(format!("No page could be audited: {why}")),
            _ => Ok(sifted),
        }
    }

    /// Returns its reading, with only the links that may be followed.
    fn note_shown(&mut self, page: &Page, mut shown: Shown) -> Reading {
        match &shown.location {
            Some(to) => self.note_dead_end(format!(
                "{page} redirects to {to}; if that is the site, set public_url to it"
            )),
            None => self.coverage = Coverage::SomePages,
        }
        self.findings.append(&mut shown.findings);
        self.findings.extend(self.blocked_ugly_url(page).filter(|_| shown.offers_snapshot));
        self.duplicates.note(page, &shown.reading);
        self.links.note(page, &mut shown);
        shown.reading.links.retain(|link| self.admits(link));
        shown.reading
    }

    fn note_dead_end(&mut self, why: String) {
        if let Coverage::NoPage(reason) = &mut self.coverage {
            *reason = why;
        }
    }

    fn admits(&mut self, page: &Page) -> bool {
        let config = &self.auditor.config;
        let is_open = self.robots.allows_pretty(&config.site, page) && !config.policy(page).pass_through;
        if !is_open {
            self.skipped.insert(page.clone());
        }
        is_open
    }

    /// A rule that leaves the pretty URL open and shuts the ugly one was not meant to hide the page.
    fn blocked_ugly_url(&self, page: &Page) -> Option<Finding> {
        let site = &self.auditor.config.site;
        let is_split = |rules: &Robots| rules.allows_pretty(site, page) && !rules.allows_snapshot(site, page);
        let (agent, _) = self.groups.iter().find(|(_, rules)| is_split(rules))?;
        let ugly = Robots::snapshot_target(site, page);
        let rule =
            self.robots.rule_against(agent, &ugly).map_or("A rule".into(), |line| format!("\"{line}\""));
        let evidence = format!("{rule} for User-agent: {agent} shuts out {ugly}");
        Some(Finding::new(ROBOTS_BLOCKED, page, evidence).caused_by(format!("{agent} {rule}")))
    }
}

impl<'a> Visitor for Survey<'a> {
    type Output = Examined;

    fn concurrency(&self) -> usize {
        self.auditor.renderer.concurrency()
    }

    fn start(&mut self, page: &Page) -> Option<impl Future<Output = Examined> + use<'a>> {
        let (auditor, page) = (self.auditor, page.clone());
        Some(async move { examine(auditor, &page).await })
    }

    fn finish(&mut self, page: Page, _repeats: u32, examined: Examined) -> Option<Reading> {
        match examined {
            Examined::Shown(shown) => return Some(self.note_shown(&page, *shown)),
            Examined::Missing(status) => {
                self.note_dead_end(format!("{page} answers {status}"));
                self.links.note_missing(page, status);
            }
            Examined::Failed(finding) => {
                self.note_dead_end(format!("{page}: {}", finding.evidence));
                self.findings.push(*finding);
            }
            Examined::NotPublicHtml(what) => {
                self.note_dead_end(format!("{page} {what}; start from a public page"))
            }
        }
        None
    }

    fn progress(&self, done: usize, left: usize) {
        (self.progress)(Progress { done, known: done + left, remark: None });
    }
}
