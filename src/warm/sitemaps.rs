//! Finds the site's sitemaps, and collects the pages that they list.

mod parse;

use std::collections::{HashSet, VecDeque};

use url::Url;

use self::parse::{Entry, MAX_BYTES, MAX_URLS};
use super::fetch::Fetcher;
use super::robots::Robots;
use crate::config::Config;
use crate::fragment::Page;

/// The protocol forbids an index of indexes, but sites publish them.
const MAX_DEPTH: usize = 3;

/// The listed pages with their `lastmod` as written, and the broken sitemaps by URL and cause.
///
/// What a sitemap lists before its fault still counts.
pub async fn read(
    fetcher: &Fetcher,
    config: &Config,
    robots: &Robots,
) -> (Vec<(Page, Option<String>)>, Vec<(String, String)>) {
    let named = if config.warm.sitemaps.is_empty() { robots.sitemaps() } else { &config.warm.sitemaps[..] };
    let mut reading = Reading::default();
    for name in named {
        reading.enqueue(&config.site.url, name, 0);
    }
    if named.is_empty() {
        reading.enqueue(&config.site.url, "/sitemap.xml", 0);
    }
    while reading.pages.len() < config.warm.max_pages
        && let Some((url, depth)) = reading.queue.pop_front()
    {
        let guessed = named.is_empty() && depth == 0;
        let fault = match fetcher.get(&url, MAX_BYTES).await {
            Ok((base, body)) => match tokio::task::spawn_blocking(move || parse::parse(&body)).await {
                // An app answers any unknown path with its shell.
                Ok((_, Err(parse::Error::NotASitemap))) if guessed => None,
                Ok((entries, outcome)) => {
                    let foreign = reading.add(config, &base, entries, depth).err();
                    outcome.err().map(|error| error.to_string()).or(foreign)
                }
                Err(error) => Some(error.to_string()),
            },
            Err(error) if guessed && error.is_absence() => None,
            Err(error) => Some(error.to_string()),
        };
        if let Some(cause) = fault {
            reading.fail(url.as_str(), &cause);
        }
    }
    (reading.pages, reading.faults)
}

#[derive(Default)]
struct Reading {
    /// Sitemaps, each with the number of indexes above it.
    queue: VecDeque<(Url, usize)>,
    queued: HashSet<Url>,
    pages: Vec<(Page, Option<String>)>,
    listed: HashSet<Page>,
    faults: Vec<(String, String)>,
}

impl Reading {
    fn enqueue(&mut self, base: &Url, name: &str, depth: usize) {
        match base.join(name) {
            Ok(url) if self.queued.contains(&url) || self.queued.len() > MAX_URLS => {}
            Ok(_) if depth > MAX_DEPTH => self.fail(name, "its indexes are nested too deeply"),
            Ok(url) => {
                self.queued.insert(url.clone());
                self.queue.push_back((url, depth));
            }
            Err(error) => self.fail(name, &format!("its address is not a URL ({error})")),
        }
    }

    /// Fails if the sitemap lists pages, but none of this site.
    fn add(&mut self, config: &Config, base: &Url, entries: Vec<Entry>, depth: usize) -> Result<(), String> {
        let (mut own, mut foreign) = (false, false);
        for entry in entries {
            if entry.is_sitemap {
                self.enqueue(base, &entry.url, depth + 1);
            } else if let Some(page) = base.join(&entry.url).ok().and_then(|url| config.site.page_at(&url)) {
                own = true;
                if self.pages.len() < config.warm.max_pages && self.listed.insert(page.clone()) {
                    self.pages.push((page, entry.lastmod));
                }
            } else {
                foreign = true;
            }
        }
        match foreign && !own {
            true => Err(format!("none of its URLs is on {}; check public_url", config.site.authority())),
            false => Ok(()),
        }
    }

    fn fail(&mut self, url: &str, cause: &str) {
        if self.faults.len() < MAX_URLS {
            let cause = format!("The sitemap cannot be read: {cause}");
            self.faults.push((url.replace(char::is_control, " "), cause.replace(char::is_control, " ")));
        }
    }
}
