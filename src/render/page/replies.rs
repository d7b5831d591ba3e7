//! What the page's scripts answer. The page has a hand in all of it, so none of it is trusted.

use hyper::HeaderMap;
use serde::Deserialize;

use crate::html;
use crate::model::Directives;
use crate::render::appearance::Appearance;
use crate::render::work::Work;

/// What a document or worker has left to do after a step. See `hooks/step.js`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct StepReport {
    /// How much time the step skipped.
    pub skipped: u64,
    /// Whether anything happened since the last report.
    pub active: bool,
    pub pending: Vec<Work>,
    /// How many workers it has started.
    pub workers: usize,
    pub timers: Timers,
    /// Only the top document fills this in.
    pub page: PageReport,
    /// Set by the renderer, if something happened during the step that the report may have missed.
    #[serde(skip)]
    pub is_outdated: bool,
    /// Set by the renderer, if the page was examined.
    #[serde(skip)]
    pub looks_unfinished: Option<bool>,
}

/// Milliseconds of page time until the next timer of each sort. See `hooks/loops.js`.
#[derive(Debug, Default, Deserialize)]
pub struct Timers {
    pub any: Option<u64>,
    /// One that is not just another turn of a loop that has run many times.
    pub fresh: Option<u64>,
    /// The next turn of a loop that keeps writing new text, such as a count-up.
    pub writing: Option<u64>,
    /// One that revealed content has set.
    pub revealed: Option<u64>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PageReport {
    pub has_content: bool,
    pub text_size: u64,
    /// `window.prerenderReady`.
    pub ready_flag: Option<bool>,
    /// The rule's `wait_for` matches nothing yet. Only then are there `claims`.
    pub lacks_wait_for: bool,
    pub claims: Option<Claims>,
    /// Only if it was asked for.
    pub appearance: Option<Appearance>,
    /// A `wait_for`, `next_page` or `snapshot.remove` that Chrome cannot read.
    pub invalid_selector: Option<String>,
    /// Lazy content was revealed in this step.
    pub revealed: bool,
    pub is_reveal_over: bool,
    /// A timer tried to leave, and the page was captured then.
    pub tried_to_leave: bool,
}

impl StepReport {
    /// Adds the work of a frame or worker. Their text is no part of the snapshot, so their loops write none.
    pub fn add(&mut self, other: Self) {
        let sooner = |a: Option<u64>, b| a.into_iter().chain(b).min();
        self.active |= other.active;
        self.pending.extend(other.pending);
        self.workers = self.workers.saturating_add(other.workers);
        self.timers.any = sooner(self.timers.any, other.timers.any);
        self.timers.fresh = sooner(self.timers.fresh, other.timers.fresh);
    }
}

/// What the page says of itself. See `reader/tags.js`.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Claims {
    pub status_tag: Option<u16>,
    /// The `content` of its robots tags.
    pub robots: Vec<String>,
    /// Its title, and its first headings.
    pub headings: Vec<String>,
}

impl Claims {
    /// Whether it says "not found" in the way that Google advises for an app that cannot set a status.
    pub fn is_not_found(&self, headers: &HeaderMap) -> bool {
        Directives::read(headers, &self.robots).says_to_any("noindex")
            && self.headings.iter().any(|heading| html::says_not_found(heading))
    }
}

/// The DOM, written out. The page had a hand in it, so it is not trusted.
#[derive(Debug, Default, Deserialize)]
pub struct Dom {
    /// With the doctype.
    pub html: String,
    /// How its elements looked. See `reader/layout.js`.
    pub layout: String,
}

/// The page as the reader captures it. See `reader/render.js`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CaptureReply {
    /// `None` if it is over `render.max_size`.
    pub dom: Option<Dom>,
    pub has_root: bool,
    pub is_html: bool,
    pub base: String,
    pub url: String,
    /// Whether `replaceState` has changed the path at some point.
    pub was_path_replaced: bool,
    pub has_content: bool,
    pub scripts_added_text: bool,
    pub appearance: Appearance,
    pub claims: Claims,
    /// Whether it has a pager that needs a link.
    pub has_pager: bool,
    /// Only if they were asked for.
    pub facts: Option<Facts>,
}

/// What a page shows, in a form for comparing. `reader/reuse.js` describes each field.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub head: Vec<String>,
    pub body: Vec<String>,
    pub structure: Vec<String>,
    pub stored: Vec<String>,
    pub leftovers: Vec<String>,
    pub has_old_writer: bool,
}
