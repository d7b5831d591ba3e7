//! The page's requests: which are open, which of those the capture waits for, and how each ended.

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use tokio::time::Instant;
use url::{Position, Url};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::unix;
use crate::render::Fate;
use crate::render::chrome::{Kind, Response};

/// Ended requests past this many are left out of the record, unless they went wrong.
const MOST_KEPT: usize = 500;
/// A request that is made this often is a poll, even with no timer behind it.
const POLL_REPEATS: u32 = 8;

/// Why the page made a request, as far as the capture cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The content may depend on it.
    Content,
    /// One turn of a loop. It is waited for only while the loop may still bring something.
    Poll,
    /// It stays open by design. Its messages are waited for, not its end.
    Stream,
    /// A beacon, a prefetch or a match of `render.ignore_requests`. It counts for nothing.
    Ignored,
}

/// Whose request it is. Chrome reports no end for a request whose owner has gone.
#[derive(Debug, Default)]
pub struct Owner {
    pub session: String,
    pub frame: String,
    pub loader: String,
}

#[derive(Debug)]
pub struct Tracked {
    pub url: Url,
    pub kind: Kind,
    pub role: Role,
    pub status: Option<u16>,
    pub fate: Fate,
    pub error: Option<String>,
    pub elapsed: Duration,
    pub owner: Owner,
    /// The same for each try of one request.
    pub identity: u64,
    /// Whether its URL or `Accept` asks for JSON, and whether it got HTML.
    pub wants_json: bool,
    pub got_html: bool,
    started: Instant,
    answered: Option<Instant>,
    waited_for: bool,
}

#[derive(Default)]
pub struct Requests {
    open: HashMap<String, Tracked>,
    ended: Vec<Tracked>,
    /// What the page's script said of requests that it was about to make.
    labels: HashMap<String, Role>,
    repeats: HashMap<u64, u32>,
    /// Counts each start, head and end of a request that is waited for.
    pub changes: u64,
    pub totals: Totals,
}

/// The requests that have ended so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub for_content: u64,
    pub polls: u32,
    pub time_in_polls: Duration,
}

impl Requests {
    /// Notes the role that the page's script gives to its next request for `url`.
    pub fn label(&mut self, url: &str, role: Role) {
        let url = url.split('#').next().unwrap_or(url);
        // Another process asks for a shared worker's script, so that request can come ahead of its label.
        let is_early = |request: &&mut Tracked| request.kind == Kind::Script && request.url.as_str() == url;
        if let Some(request) = self.open.values_mut().find(is_early).filter(|_| role == Role::Ignored) {
            (request.role, request.waited_for) = (role, false);
        } else if self.labels.len() < MOST_KEPT {
            self.labels.insert(url.to_owned(), role);
        }
    }

    /// Enters a request, or follows a redirect. `payload` tells apart requests to one URL.
    pub fn start(&mut self, id: String, url: Url, kind: Kind, payload: &str, owner: Owner, ignored: bool) {
        let identity = identity(&url, payload);
        let label = self.labels.remove(url.as_str());
        let role = match (kind, self.open.get(&id).map(|redirected| redirected.role)) {
            _ if ignored => Role::Ignored,
            (_, Some(role)) => role,
            (Kind::Ping | Kind::Preflight | Kind::Media | Kind::Other, _) => Role::Ignored,
            (Kind::EventSource | Kind::WebSocket, _) => Role::Stream,
            _ if self.count_repeat(identity) > POLL_REPEATS => label.unwrap_or(Role::Poll),
            _ => label.unwrap_or(Role::Content),
        };
        let waited_for = matches!(role, Role::Content | Role::Poll);
        self.changes += u64::from(waited_for);
        let (fate, started, elapsed) = (Fate::Open, Instant::now(), Duration::ZERO);
        let request = Tracked {
            url,
            kind,
            role,
            status: None,
            fate,
            error: None,
            elapsed,
            owner,
            identity,
            wants_json: false,
            got_html: false,
            started,
            answered: None,
            waited_for,
        };
        self.open.insert(id, request);
    }

    /// Notes a response's head, and returns its request.
    pub fn answer(&mut self, id: &str, response: &Response) -> Option<&Tracked> {
        let request = self.open.get_mut(id)?;
        self.changes += u64::from(request.waited_for);
        request.status = Some(response.status);
        request.got_html = response.mime_type == "text/html";
        request.answered = Some(Instant::now());
        // The page may act on the status, and leave, before the body has ended.
        if response.status >= 400 {
            request.fate = Fate::Failed;
        }
        if response.mime_type == "text/event-stream" && request.role != Role::Ignored {
            (request.role, request.waited_for) = (Role::Stream, false);
        }
        Some(request)
    }

    pub fn get(&mut self, id: &str) -> Option<&mut Tracked> {
        self.open.get_mut(id)
    }

    pub fn is_open(&self, id: &str) -> bool {
        self.open.contains_key(id)
    }

    /// Makes `session` the owner of a request.
    pub fn hand_over(&mut self, id: &str, session: &str) {
        self.get(id).into_iter().for_each(|request| session.clone_into(&mut request.owner.session));
    }

    pub fn end(&mut self, id: &str, fate: Fate, error: Option<String>) {
        let Some(mut request) = self.open.remove(id) else { return };
        self.changes += u64::from(request.waited_for);
        request.elapsed = request.started.elapsed();
        request.error = error;
        let wrong = request.error.is_some() || request.status.is_some_and(|status| status >= 400);
        request.fate = if wrong { Fate::Failed } else { fate };
        match request.role {
            Role::Poll => {
                self.totals.polls += 1;
                self.totals.time_in_polls += request.elapsed;
            }
            Role::Content if request.kind != Kind::Image => self.totals.for_content += 1,
            _ => {}
        }
        if self.ended.len() < if wrong { 2 * MOST_KEPT } else { MOST_KEPT } {
            self.ended.push(request);
        }
    }

    /// Ends the requests of a document or worker that has gone.
    pub fn cancel(&mut self, gone: impl Fn(&Owner) -> bool) {
        self.end_all(gone, Fate::Cancelled);
    }

    fn end_all(&mut self, gone: impl Fn(&Owner) -> bool, fate: Fate) {
        let ids: Vec<_> =
            self.open.iter().filter(|(_, request)| gone(&request.owner)).map(|(id, _)| id.clone()).collect();
        ids.iter().for_each(|id| self.end(id, fate, None));
    }

    /// Ends the requests for the scripts of a worker that has begun to run. Chrome may never report it.
    pub fn end_scripts_of(&mut self, worker: &str) {
        self.end_all(|owner| owner.session == worker, Fate::Finished);
    }

    /// Starts anew for the document of this loader. What went wrong before it does not show in it.
    pub fn restart(&mut self, loader: &str) {
        self.cancel(|owner| owner.loader != loader);
        self.ended.iter_mut().for_each(|request| request.role = Role::Ignored);
    }

    /// Stops waiting for requests older than `limit`, and for every poll if `polls`. Here and below,
    /// `reading` is whether the page waits for the body of a fetch.
    pub fn give_up(&mut self, limit: Option<Duration>, polls: bool, reading: bool) {
        for request in self.open.values_mut().filter(|request| request.blocks(reading)) {
            if request.role == Role::Poll && polls {
                request.waited_for = false;
            } else if limit.is_some_and(|limit| request.started.elapsed() >= limit) {
                (request.waited_for, request.fate) = (false, Fate::Slow);
            }
        }
    }

    /// The open requests that hold the capture.
    pub fn blocking(&self, reading: bool) -> impl Iterator<Item = &Tracked> {
        self.open.values().filter(move |request| request.blocks(reading))
    }

    /// Whether one of these kinds is open and not waited for. The page may be waiting for it.
    pub fn left_open(&self, kinds: &[Kind]) -> bool {
        self.open.values().any(|request| !request.waited_for && kinds.contains(&request.kind))
    }

    /// Whether one is open that may still bring something to a page that is reading no body.
    pub fn any_in_use(&self) -> bool {
        self.open.values().any(|request| request.fate != Fate::Failed && !request.is_answered_fetch())
    }

    /// The unanswered requests that may outlive their page.
    pub fn beacons(&self) -> impl Iterator<Item = &Tracked> {
        let unanswered = self.open.values().filter(|request| request.status.is_none());
        unanswered.filter(|request| {
            request.role == Role::Ignored && matches!(request.kind, Kind::Ping | Kind::Fetch)
        })
    }

    /// Every request so far, in the order in which they began.
    pub fn all(&self) -> Vec<&Tracked> {
        let mut all: Vec<_> = self.ended.iter().chain(self.open.values()).collect();
        all.sort_by_key(|request| request.started);
        all
    }

    /// Every request, in the order in which they began.
    pub fn into_all(mut self) -> Vec<Tracked> {
        self.open.values_mut().for_each(|request| request.elapsed = request.started.elapsed());
        self.ended.extend(self.open.into_values().take(MOST_KEPT));
        self.ended.sort_by_key(|request| request.started);
        self.ended
    }

    /// How often this request has now been made.
    fn count_repeat(&mut self, identity: u64) -> u32 {
        if self.repeats.len() >= MOST_KEPT {
            self.repeats.clear();
        }
        let count = self.repeats.entry(identity).or_default();
        *count += 1;
        *count
    }
}

fn identity(url: &Url, payload: &str) -> u64 {
    let now = unix::seconds(SystemTime::now());
    let parts = url.query().unwrap_or_default().split(['&', '=']).filter(|part| !is_cache_buster(part, now));
    let steady = parts.fold(url[..Position::AfterPath].to_owned(), |steady, part| steady + "&" + part);
    xxh3_64((steady + payload).as_bytes())
}

/// Whether a value in a query is the time or a random fraction, put there to defeat caches.
///
/// `Math.random()` gives 14 decimals or more in all but one case in a thousand. A longitude seldom has that many.
fn is_cache_buster(value: &str, now: u64) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_random =
        value.strip_prefix("0.").is_some_and(|decimals| decimals.len() >= 14 && is_digits(decimals));
    let seconds = value.get(..10).and_then(|seconds| seconds.parse::<u64>().ok());
    // The page's clock is ahead by the time that was skipped.
    is_random || seconds.is_some_and(|seconds| seconds.abs_diff(now) < 3600)
}

impl Tracked {
    pub fn was_answered_before(&self, other: &Self) -> bool {
        self.answered.unwrap_or(self.started + self.elapsed) <= other.started
    }

    fn blocks(&self, reading: bool) -> bool {
        self.waited_for && (reading || !self.is_answered_fetch())
    }

    /// If the page leaves its body unread, Chrome reports its end late, or never.
    fn is_answered_fetch(&self) -> bool {
        self.kind == Kind::Fetch && self.status.is_some()
    }
}
