//! What the site's `robots.txt` lets a pass visit.

use texting_robots::Robot;

use super::fetch::Fetcher;
use crate::fragment::{Page, Site};

const AGENT: &str = "snapfront";
/// Twice what RFC 9309 asks a crawler to read.
const MAX_BYTES: usize = 1000 * 1024;

/// The rules for the agent `snapfront`, else those for `*`.
pub struct Robots(Robot);

impl Robots {
    /// Reads `/robots.txt`. A missing one allows everything; after an error, nothing may be crawled.
    pub async fn fetch(fetcher: &Fetcher) -> Result<Self, String> {
        match fetcher.get(&fetcher.url("/robots.txt"), MAX_BYTES).await {
            Ok((_, text)) => Self::parse(&text),
            Err(error) if error.is_absence() => Self::parse(b""),
            Err(error) => Err(format!("Nothing is warmed until robots.txt can be read: {error}")),
        }
    }

    fn parse(text: &[u8]) -> Result<Self, String> {
        Robot::new(AGENT, text)
            .map(Self)
            .map_err(|error| format!("Nothing is warmed until robots.txt is corrected: {error}"))
    }

    /// Whether both the pretty and the ugly URL of `page` are allowed.
    pub fn allows(&self, site: &Site, page: &Page) -> bool {
        let pretty = site.url_of(page);
        // Crawlers ask for a page without a state by its plain URL, which a rule such as `/*?` leaves open.
        self.0.allowed(pretty.as_str())
            && (pretty.fragment().is_none() || self.0.allowed(&site.ugly(pretty.as_str())))
    }

    /// The sitemaps that it names, as written.
    pub fn sitemaps(&self) -> &[String] {
        &self.0.sitemaps
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fragment::HashPrefix;

    #[test]
    fn a_page_is_out_if_either_of_its_urls_is_disallowed() {
        let url = "http://site.example/".parse().unwrap();
        let site = Site { url, prefix: HashPrefix::Bang, ignore_params: Vec::new() };
        let rules = b"User-agent: *\r\nDisallow: /private\r\nDisallow: /*_escaped_fragment_=cart\r\n";
        let robots = Robots::parse(rules).unwrap();
        for (target, allowed) in [("/", true), ("/#!news", true), ("/private/a", false), ("/#!cart", false)] {
            assert_eq!(robots.allows(&site, &site.page(target)), allowed, "for {target}");
        }
    }
}
