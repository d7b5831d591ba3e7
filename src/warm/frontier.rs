//! The pages that a pass has yet to look at, and the guards against sites that have no end.
//!
//! A calendar links to one more page like itself, for ever: such a chain is cut once it has long brought
//! neither new words nor a link of another kind. Filters multiply instead, so their variants are counted.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::fragment::Page;

const LONGEST_BARREN_CHAIN: u32 = 12;
const MOST_FILTERED_VARIANTS: u32 = 100;

pub struct Frontier {
    /// Each with the length of the barren chain that led to it.
    queue: VecDeque<(Page, u32)>,
    seen: HashSet<Page>,
    templates: HashSet<u64>,
    variants: HashMap<String, u32>,
    max_pages: usize,
    /// Whether a page was left out for `max_pages`.
    pub overflowed: bool,
}

impl Frontier {
    pub fn new(max_pages: usize) -> Self {
        let (queue, seen, templates, variants) = Default::default();
        Self { queue, seen, templates, variants, max_pages, overflowed: false }
    }

    /// Counts the page as looked at. Returns false if it was already, or if there is no room for it.
    pub fn claim(&mut self, page: &Page) -> bool {
        if self.seen.contains(page) {
            return false;
        }
        self.overflowed |= self.seen.len() >= self.max_pages;
        !self.overflowed && self.seen.insert(page.clone())
    }

    /// Adds a page that the owner named, or that an earlier pass found.
    pub fn add(&mut self, page: Page) {
        if self.claim(&page) {
            self.queue.push_back((page, 0));
        }
    }

    /// Adds the links of `from`, which has this `template` and ended a `barren` chain.
    pub fn follow(&mut self, from: &Page, barren: u32, template: u64, mut links: Vec<Page>) {
        links.retain(|link| !self.seen.contains(link));
        let kind = |page: &Page| page.as_str().replace(|c: char| c.is_ascii_digit(), "");
        let is_fruitful =
            self.templates.insert(template) || links.iter().any(|link| kind(link) != kind(from));
        let barren = if is_fruitful { 0 } else { barren + 1 };
        for link in links.into_iter().filter(|_| barren <= LONGEST_BARREN_CHAIN) {
            if !self.seen.contains(&link) && self.admits_variant(&link) && self.claim(&link) {
                self.queue.push_back((link, barren));
            }
        }
    }

    pub fn next(&mut self) -> Option<(Page, u32)> {
        self.queue.pop_front()
    }

    pub fn waiting(&self) -> usize {
        self.queue.len()
    }

    /// A filter is a query of several parameters, in the URL or in its state. An id and a view make two.
    fn admits_variant(&mut self, page: &Page) -> bool {
        let Some((path, _)) =
            page.as_str().rsplit_once('?').filter(|(_, query)| query.split('&').count() > 2)
        else {
            return true;
        };
        let variants = self.variants.entry(path.to_owned()).or_default();
        *variants += 1;
        *variants <= MOST_FILTERED_VARIANTS
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    fn walked(max_pages: usize, links: impl Fn(usize) -> Vec<String>) -> usize {
        let site = Config::from_toml("").site;
        let mut frontier = Frontier::new(max_pages);
        frontier.add(site.page("/#!/month/0"));
        let mut count = 0;
        while let Some((page, barren)) = frontier.next() {
            count += 1;
            frontier.follow(&page, barren, 0, links(count).iter().map(|link| site.page(link)).collect());
        }
        count
    }

    #[test]
    fn a_calendar_ends_but_a_list_of_articles_does_not() {
        assert_eq!(walked(1000, |n| vec![format!("/#!/month/{n}")]), 14);
        assert_eq!(walked(1000, |n| vec![format!("/#!/month/{n}"), format!("/#!/article/{n}")]), 1000);
    }

    #[test]
    fn filters_end() {
        assert_eq!(
            walked(1000, |n| (0..9).map(|size| format!("/#!/shop?a={n}&b={size}&c=1")).collect()),
            101
        );
    }
}
