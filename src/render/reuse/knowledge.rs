//! Decides whether a page that was reached inside the app is what a fresh load would give.
//!
//! Comparing a few pages with fresh loads shows that an app can be driven. It cannot catch the one page that leaves
//! a tag behind for the next, so each page must pass these guards:
//!
//! - Whatever it shows or stores that an earlier page put there, every fresh load of its kind has too.
//! - It has all that every fresh load of its kind has had.
//! - It is no copy of the page before, and no timer of an earlier page wrote in it.
//! - An element (by tag and class) that it shares with the page before is in every fresh load of its kind, or
//!   the app has been seen to remove it between two pages.
//! - A page of its very structure has come out the same both ways.
//!
//! Two things pass them: a leak through a variable that changes only some text, and start-up code that treats one
//! address specially. Spot checks are for those.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use hyper::StatusCode;
use xxhash_rust::xxh3::xxh3_64;

use super::tally::WhyFresh;
use crate::model::{Page, Sign};
use crate::render::page::Facts;
use crate::render::{Outcome, Rendered};

/// How many fresh loads of a kind of page it takes to know what is common to them.
const FEWEST_LOADS: usize = 3;
const SPOT_CHECK_EVERY: usize = 64;
/// The app is given up after this many differences, if they are a quarter of its pages.
const MOST_DIFFERENCES: usize = 3;
/// The app is also given up if, after this many tries, under a third of its pages could be accepted.
///
/// Hardly any of the first tries can be: each kind, structure and optional element must first be compared with a fresh
/// load, which takes a few dozen pages on a shop.
const FEWEST_TRIES: usize = 120;
/// This many tries that gave nothing to compare are enough too. They teach nothing, and each may have run to the timeout.
const MOST_UNUSABLE_TRIES: usize = 40;
const MOST_KINDS: usize = 256;
const MOST_STRUCTURES: usize = 10_000;

/// One load of a page that answers 200 and looks finished.
pub struct Sample {
    /// Of its head, texts and links.
    content: u64,
    /// Of its body alone.
    body: u64,
    structure: u64,
    has_old_writer: bool,
    shown: HashSet<u64>,
    leftovers: Vec<u64>,
    elements: HashSet<u64>,
    signs: Vec<Sign>,
    /// The page that the app came from.
    pub previous: Option<Outline>,
}

/// What the next page is compared with.
pub struct Outline {
    kind: String,
    body: u64,
    elements: HashSet<u64>,
}

impl Sample {
    pub fn outline(&self, page: &Page) -> Outline {
        Outline { kind: kind_of(page), body: self.body, elements: self.elements.clone() }
    }

    /// Whether a cookie or a storage entry reads `name=value`.
    pub fn has_stored(&self, entry: &str) -> bool {
        self.shown.contains(&xxh3_64(format!("stored {entry}").as_bytes()))
    }

    pub fn take(rendered: &mut Rendered) -> Option<Self> {
        let Outcome::Captured(capture) = &mut rendered.outcome else { return None };
        let is_sound =
            rendered.spoiled.is_none() && capture.unfinished.is_none() && capture.moved_to.is_none();
        let says_200 = capture.status == StatusCode::OK
            && capture.claims.status_tag.is_none()
            && !capture.claims.is_not_found(&capture.headers);
        capture
            .facts
            .take()
            .filter(|_| is_sound && says_200)
            .map(|facts| Self::of(&facts, rendered.trace.signs.clone()))
    }

    fn of(
        Facts { head, body, structure, stored, leftovers, has_old_writer }: &Facts,
        signs: Vec<Sign>,
    ) -> Self {
        let hash = |text: &String| xxh3_64(text.as_bytes());
        let body_text = body.join("\n");
        Self {
            content: hash(&format!("{}\n\n{body_text}", head.join("\n"))),
            body: hash(&body_text),
            has_old_writer: *has_old_writer,
            structure: hash(&structure.join("\n")),
            shown: head.iter().chain(body).chain(structure).chain(stored).map(hash).collect(),
            leftovers: leftovers.iter().map(hash).collect(),
            elements: structure.iter().map(hash).collect(),
            signs,
            previous: None,
        }
    }
}

#[derive(Default)]
pub struct Knowledge {
    kinds: HashMap<String, PageKind>,
    /// The structures of the pages that came out the same both ways.
    checked: HashSet<u64>,
    tries: usize,
    unusable_tries: usize,
    accepted: usize,
    differences: usize,
    has_failed_spot_check: bool,
}

/// What the fresh loads of one kind of page have in common.
struct PageKind {
    loads: usize,
    shown: HashSet<u64>,
    /// Such as the 401 that the app meets as it starts.
    signs: Vec<Sign>,
    /// The elements that have gone on the way from one page of the kind to another.
    removable: HashSet<u64>,
}

impl Knowledge {
    /// Why the app is no longer tried.
    pub fn reason_to_stop(&self) -> Option<WhyFresh> {
        if self.has_failed_spot_check
            || self.differences >= MOST_DIFFERENCES && 4 * self.differences > self.tries
        {
            return Some(WhyFresh::Unreliable);
        }
        let has_tried_enough = self.tries >= FEWEST_TRIES || self.unusable_tries >= MOST_UNUSABLE_TRIES;
        (has_tried_enough && 3 * self.accepted < self.tries).then_some(WhyFresh::Unprofitable)
    }

    /// Accepts a page that was reached in the app, and gives the signs of trouble that a fresh load would have.
    pub fn judge(&mut self, page: &Page, in_app: &Sample) -> Result<Vec<Sign>, WhyFresh> {
        self.tries += 1;
        let name = kind_of(page);
        let kind = self.kinds.get_mut(&name).ok_or(WhyFresh::Unchecked)?;
        let previous = in_app.previous.iter().flat_map(|previous| &previous.elements);
        let (repeated, gone): (Vec<u64>, Vec<u64>) =
            previous.partition(|element| in_app.elements.contains(element));
        if in_app.previous.as_ref().is_some_and(|previous| previous.kind == name)
            && kind.removable.len() < MOST_STRUCTURES
        {
            kind.removable.extend(gone);
        }
        let may_stick = |element| !kind.shown.contains(element) && !kind.removable.contains(element);
        if self.has_failed_spot_check {
            return Err(WhyFresh::Unreliable);
        } else if kind.loads < FEWEST_LOADS {
            return Err(WhyFresh::Unchecked);
        } else if !in_app.leftovers.iter().all(|fact| kind.shown.contains(fact))
            || repeated.iter().any(may_stick)
            || in_app.has_old_writer
            || in_app.previous.as_ref().is_some_and(|previous| previous.body == in_app.body)
        {
            return Err(WhyFresh::Leftovers);
        } else if !self.checked.contains(&in_app.structure) || !kind.shown.is_subset(&in_app.shown) {
            return Err(WhyFresh::Unchecked);
        } else if !in_app.signs.iter().all(|sign| kind.signs.contains(sign)) {
            return Err(WhyFresh::Trouble);
        }
        self.accepted += 1;
        if self.accepted.is_multiple_of(SPOT_CHECK_EVERY) {
            Err(WhyFresh::SpotCheck)
        } else {
            Ok(kind.signs.clone())
        }
    }

    /// Notes a try that gave nothing to compare.
    pub fn note_unusable(&mut self) {
        self.tries += 1;
        self.unusable_tries += 1;
    }

    /// Takes in a fresh load, which was made for the reason `why`. Returns whether `in_app` is the same.
    pub fn learn(
        &mut self,
        page: &Page,
        fresh: Option<&Sample>,
        in_app: Option<&Sample>,
        why: WhyFresh,
    ) -> bool {
        if let Some(fresh) = fresh {
            self.note_fresh(kind_of(page), fresh);
        }
        let Some(in_app) = in_app else { return false };
        let is_same = fresh.is_some_and(|fresh| fresh.content == in_app.content);
        if !is_same {
            self.differences += 1;
            self.has_failed_spot_check |= why == WhyFresh::SpotCheck;
            self.checked.remove(&in_app.structure);
        } else if self.checked.len() < MOST_STRUCTURES {
            self.checked.insert(in_app.structure);
        }
        is_same
    }

    fn note_fresh(&mut self, name: String, fresh: &Sample) {
        let has_room = self.kinds.len() < MOST_KINDS;
        if let Some(kind) = self.kinds.get_mut(&name) {
            kind.loads += 1;
            kind.shown.retain(|fact| fresh.shown.contains(fact));
            kind.signs.retain(|sign| fresh.signs.contains(sign));
        } else if has_room {
            self.kinds.insert(
                name,
                PageKind {
                    loads: 1,
                    shown: fresh.shown.clone(),
                    signs: fresh.signs.clone(),
                    removable: HashSet::new(),
                },
            );
        }
    }
}

/// Pages are of a kind if they have one top folder and depth, as `/shop/a` and `/shop/b` do, and both or neither has a query.
fn kind_of(page: &Page) -> String {
    let (path, has_query) =
        page.as_str().split_once('?').map_or((page.as_str(), false), |(path, _)| (path, true));
    let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | "#" | "#!")).collect();
    let top = names.first().filter(|_| names.len() > 1 || has_query);
    format!("{} {} {has_query}", top.unwrap_or(&""), names.len())
}
