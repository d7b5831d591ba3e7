//! Picks a page's main list, and tells from its dates how it runs and which items are pinned.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use url::Url;

use super::document::{Document, Part};
use super::pager::Pager;
use super::{Order, dates};

/// How many of an item's links and dates are looked at, which keeps nested lists cheap.
const LOOKED_AT: usize = 12;

struct Item<'a> {
    url: &'a Url,
    time: Option<i64>,
}

/// What items are made of. Each is sorted by its first field.
struct Marks<'a> {
    /// By element index.
    links: Vec<(usize, (&'a Url, &'a Part<'a>))>,
    /// By element index.
    times: Vec<(usize, i64)>,
    /// By offset in the text.
    dates: Vec<(usize, i64)>,
}

/// The article links of the main list, and their order.
pub fn find(document: &Document, pager: &Pager, now: i64) -> (Vec<Url>, Option<Order>) {
    let marks = Marks::new(document, pager, now);
    let mut groups: BTreeMap<(usize, &str), Vec<&Part>> = BTreeMap::new();
    // For each element, the innermost one around both it and the pager. A later one is nearer.
    let mut nearness: Vec<usize> = Vec::new();
    for part in &document.parts {
        let holds_pager = pager.place.is_some_and(|place| part.span.contains(&place));
        let inherited = part.parent.and_then(|parent| nearness.get(parent)).copied().unwrap_or(0);
        nearness.push(if holds_pager { part.span.start } else { inherited });
        let is_pinned = part.has("class", "pinned") || part.has("class", "sticky");
        if let Some(parent) = part.parent.filter(|_| !part.is_aside && !part.is_margin && !is_pinned) {
            groups.entry((parent, part.name())).or_default().push(part);
        }
    }
    let is_paged = !pager.links.is_empty();
    let lists = groups.into_iter().filter_map(|((parent, name), members)| {
        let items = marks.items(&members);
        let is_dated = items.iter().filter(|item| item.time.is_some()).count() * 2 > items.len();
        let is_list = match (items.len(), name) {
            (0, _) => false,
            (1, "li" | "tr") | (2.., _) => is_dated || is_paged,
            (1, "article" | "div") => is_dated && is_paged,
            (1, _) => false,
        };
        let is_repeated = items.len() > 1;
        let rank = (is_dated && is_repeated, nearness.get(parent), is_repeated, items.len(), is_dated);
        is_list.then_some((rank, is_dated, items))
    });
    let Some((_, is_dated, items)) = lists.max_by_key(|(rank, ..)| *rank) else { return (Vec::new(), None) };
    let (order, pinned) = is_dated.then(|| order(&items)).flatten().unzip();
    let pinned = pinned.unwrap_or_default();
    let mut seen = HashSet::new();
    let kept =
        items.iter().enumerate().filter(|(index, item)| !pinned.contains(index) && seen.insert(item.url));
    (kept.map(|(_, item)| item.url.clone()).collect(), order)
}

impl<'a> Marks<'a> {
    fn new(document: &'a Document, pager: &Pager, now: i64) -> Self {
        let paging: HashSet<_> = pager.links.iter().collect();
        let parts = || document.parts.iter().enumerate().filter(|(_, part)| !part.is_aside);
        let links = parts().filter_map(|(index, part)| Some((index, (part.url.as_ref()?, part))));
        let times = parts().filter(|(_, part)| part.name() == "time");
        Self {
            links: links.filter(|(_, (url, _))| !paging.contains(url)).collect(),
            times: times.filter_map(|(index, part)| Some((index, document.time(part, now)?))).collect(),
            dates: dates::all(&document.text, now).collect(),
        }
    }

    /// An item's article is a link that other items lack, as they may share an author or a tag.
    fn items(&self, members: &[&Part]) -> Vec<Item<'a>> {
        let mut holders: HashMap<&Url, HashSet<usize>> = HashMap::new();
        for member in members {
            for (_, (url, _)) in within(&self.links, &member.span) {
                holders.entry(url).or_default().insert(member.span.start);
            }
        }
        let item = |member: &&Part| {
            let (_, (url, link)) = within(&self.links, &member.span).max_by_key(|(_, (url, link))| {
                (link.is_heading, holders.get(url).is_some_and(|it| it.len() == 1), link.text.len())
            })?;
            // A date in a title is the last resort: it may be what the article is about.
            let written = within(&self.dates, &member.text).min_by_key(|(at, _)| link.text.contains(at));
            let time = within(&self.times, &member.span).next().or(written).map(|(_, time)| *time);
            Some(Item { url, time })
        };
        members.iter().filter_map(item).collect()
    }
}

fn within<'a, T>(marks: &'a [(usize, T)], range: &Range<usize>) -> impl Iterator<Item = &'a (usize, T)> {
    let (start, end) = (marks.partition_point(|(at, _)| *at < range.start), range.end);
    marks.get(start..).unwrap_or_default().iter().take(LOOKED_AT).take_while(move |(at, _)| *at < end)
}

/// The order that more than two thirds of the dates keep, and the indices of the items that break it.
fn order(items: &[Item]) -> Option<(Order, HashSet<usize>)> {
    let dated = || items.iter().enumerate().filter_map(|(index, item)| Some((index, item.time?)));
    // Read from the end, so that of two items at odds the upper one counts as pinned.
    let newest = longest_rise(dated().rev());
    let oldest = longest_rise(dated().rev().map(|(index, time)| (index, time.saturating_neg())));
    let (order, kept) = if newest.len() >= oldest.len() {
        (Order::NewestFirst, newest)
    } else {
        (Order::OldestFirst, oldest)
    };
    let pinned: HashSet<_> = dated().map(|(index, _)| index).filter(|index| !kept.contains(index)).collect();
    (kept.len() > 1 && kept.len() > 2 * pinned.len()).then_some((order, pinned))
}

/// The indices of a longest subsequence that never falls, and of those the one that ends soonest.
fn longest_rise(values: impl Iterator<Item = (usize, i64)>) -> HashSet<usize> {
    let mut tails: Vec<(usize, i64)> = Vec::new();
    let (mut before, mut last) = (HashMap::new(), None);
    for (index, value) in values {
        let length = tails.partition_point(|(_, tail)| *tail <= value);
        before.extend(length.checked_sub(1).and_then(|at| tails.get(at)).map(|(tail, _)| (index, *tail)));
        if let Some(tail) = tails.get_mut(length) {
            *tail = (index, value);
        } else {
            tails.push((index, value));
            last = Some(index);
        }
    }
    std::iter::successors(last, |index| before.get(index).copied()).collect()
}
