//! What Chrome's events say about the page. Nothing here sends a command or waits.

use std::collections::{HashMap, HashSet};

use tokio::time::Instant;
use url::Url;

use super::document::Document;
use super::faults::Faults;
use super::network::Network;
use super::requests::Role;
use super::signs::ScriptEvents;
use crate::config::SiteConfig;
use crate::model::{Cause, Problem};
use crate::render::chrome::Event;
use crate::render::gateway::Gateway;
use crate::render::page::READER_WORLD;
use crate::render::trouble::Trouble;
use crate::render::{Outcome, Trace};

const MOST_CONSOLE_LINES: usize = 50;

pub struct Activity<'a> {
    pub document: Document,
    pub network: Network<'a>,
    pub children: Children,
    /// The context of the reader in the top document.
    pub reader: u32,
    /// How far the page's clock is ahead, which a new worker is told.
    pub skipped_ms: u64,
    /// Whether the page was waiting for a fetch or its body at the last step.
    pub is_reading_body: bool,
    config: &'a SiteConfig,
    gateway: &'a Gateway,
    top_frame: String,
    faults: Faults,
    script_events: ScriptEvents,
    console: Vec<String>,
    /// Whether something has happened that calls for another step.
    changed: bool,
    /// Whether the page opened a window or another origin's frame, which a wipe would not undo.
    escaped: bool,
}

/// The frames and workers of the current document.
#[derive(Default)]
pub struct Children {
    /// Those in which our script tracks work: the session of each, and for a frame its context.
    pub scripted: HashSet<(String, Option<u32>)>,
    pub workers_started: usize,
    /// The frames that are loading a document, and since when.
    pub loading_frames: HashMap<String, Instant>,
}

impl<'a> Activity<'a> {
    pub fn new(config: &'a SiteConfig, gateway: &'a Gateway, top_frame: String, url: Url) -> Self {
        let (document, network) = (Document::new(url), Network::new(config));
        let (children, reader, script_events, skipped_ms, faults, console, changed, escaped) =
            Default::default();
        Self {
            document,
            network,
            children,
            reader,
            script_events,
            skipped_ms,
            is_reading_body: false,
            config,
            gateway,
            top_frame,
            faults,
            console,
            changed,
            escaped,
        }
    }

    /// Takes in an event of `session`, which is the tab's or a worker's.
    pub(super) fn note(&mut self, session: &str, is_tab: bool, event: Event) -> Result<(), Outcome> {
        let (requests, frames) = (&mut self.network.requests, &mut self.children.loading_frames);
        let changes = requests.changes;
        match event {
            Event::WindowOpened => self.escaped = true,
            Event::Attached(target) => self.escaped |= target.target_info.r#type != "worker",
            Event::WorkerAtStart => {
                requests.end_scripts_of(session);
                self.children.scripted.insert((session.to_owned(), None));
                self.children.workers_started += 1;
                self.changed = true;
            }
            Event::Detached(target) => requests.cancel(|owner| owner.session == target.session_id),
            Event::FrameStarted(started) if started.frame_id != self.top_frame => {
                frames.insert(started.frame_id, Instant::now());
            }
            Event::FrameStopped(stopped) => self.changed |= frames.remove(&stopped.frame_id).is_some(),
            Event::FrameDetached(gone) => {
                self.changed |= frames.remove(&gone.frame_id).is_some();
                requests.cancel(|owner| owner.frame == gone.frame_id);
            }
            // A new top document: all that the last one began is over.
            Event::Navigated(went) if went.frame.id == self.top_frame => {
                requests.restart(&went.frame.loader_id);
                (self.network.sockets, self.faults, self.script_events, self.children) = Default::default();
                self.document.commits += 1;
                self.changed = true;
            }
            Event::Navigated(went) => {
                let frame = went.frame;
                requests.cancel(|owner| owner.frame == frame.id && owner.loader != frame.loader_id);
                let is_foreign = |url: Url| url.has_host() && url.origin() != self.config.site.url.origin();
                self.escaped |= frame.url.starts_with("http") && Url::parse(&frame.url).is_ok_and(is_foreign);
            }
            Event::MovedWithinDocument(moved) if moved.frame_id == self.top_frame => {
                self.document.url = Url::parse(&moved.url).unwrap_or_else(|_| self.document.url.clone());
            }
            Event::RequestFailed(failed) if self.document.is_cut_off(&failed) => {
                let detail = format!("The document was cut off ({}).", failed.error_text);
                return Err(Outcome::failed(Cause::OriginError, detail));
            }
            Event::Signal(signal) => self.note_signal(session, &signal.payload, signal.execution_context_id),
            Event::Exception(error) => {
                self.faults.uncaught(&error.to_string());
                self.script_events.note_uncaught(&error.message);
                self.log(format!("Uncaught {error}"));
            }
            Event::ConsoleError(line) => {
                self.script_events.note_logged(&line);
                self.log(line);
            }
            Event::ContextCreated(created) => {
                let context = created.context;
                if context.name == READER_WORLD && context.aux_data.frame_id == self.top_frame {
                    self.reader = context.id;
                }
            }
            event => self.changed |= self.network.note(session, is_tab, event, &mut self.faults),
        }
        self.changed |= self.network.requests.changes != changes;
        Ok(())
    }

    /// Whether something has happened since [`Activity::mark_seen`], and no request is unanswered.
    pub fn calls_for_step(&self) -> bool {
        self.changed && self.network.requests.blocking(false).next().is_none()
    }

    pub fn mark_seen(&mut self) {
        self.changed = false;
    }

    /// Whether the document's body is still arriving.
    pub fn is_document_open(&self) -> bool {
        self.document.request.as_ref().is_some_and(|id| self.network.requests.is_open(id))
    }

    /// Whether a wipe undoes all that the page did.
    pub fn can_be_wiped(&self) -> bool {
        !self.escaped && !self.network.has_open_beacon()
    }

    /// Whether the page is in its first document, and has nothing open that a later visit would not know of.
    /// A fetch that it leaves unread may stay: a page that reads it later, and gets no end or a failure, is not at rest.
    pub fn is_at_rest(&self) -> bool {
        self.document.commits == 1
            && self.children.scripted.is_empty()
            && !self.network.sockets.any_open()
            && !self.network.requests.any_in_use()
            && !self.is_reading_body
            && !self.network.earlier_request_failed
    }

    pub fn trouble(&self, shell: &str) -> Trouble {
        self.script_events.trouble(&self.network.requests.all(), shell, self.config)
    }

    /// Adds the requests and the console to `trace`, and returns what spoils the render, if anything.
    pub fn finish(mut self, trace: &mut Trace, is_ready: bool, scripts_added_text: bool) -> Option<Problem> {
        trace.console = self.console;
        trace.moved_to = self.document.moved_to().map(Url::to_string);
        for request in self.network.requests.into_all() {
            let obstacle = self.gateway.obstacle(&request.url);
            trace.requests.push(self.faults.weigh(request, self.config, obstacle, is_ready));
        }
        self.faults.verdict(scripts_added_text)
    }

    /// Takes in a call of `signal` in the page's script.
    fn note_signal(&mut self, session: &str, payload: &str, context: u32) {
        match payload.split_once(' ') {
            Some(("poll", url)) => self.network.requests.label(url, Role::Poll),
            Some(("beacon", url)) => self.network.requests.label(url, Role::Ignored),
            Some(("broken", url)) => {
                if let Some(url) = Url::parse(url).ok().filter(|url| !self.network.is_ignored(url)) {
                    self.faults.broken_script(&url);
                    self.script_events.note_unloaded_script(url);
                }
            }
            Some(("json", url)) => {
                Url::parse(url).into_iter().for_each(|url| self.script_events.note_not_json(url))
            }
            Some(("realm", _)) => {
                self.changed |= self.children.scripted.insert((session.to_owned(), Some(context)))
            }
            _ => self.changed = true,
        }
    }

    fn log(&mut self, line: String) {
        if self.console.len() < MOST_CONSOLE_LINES {
            self.console.push(line);
        }
    }
}
