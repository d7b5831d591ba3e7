//! One step: skips some page time, and learns what work the page, its frames and its workers have left.
//!
//! Chrome sends a request's events ahead of the step's reply, so no request can slip between a step and
//! the next skip of time.

use futures_util::future::join_all;
use tokio::time::{Instant, timeout};

use super::pace::{Next, Outside, Pace};
use crate::config::{Policy, SiteConfig};
use crate::html;
use crate::model::{Cause, Page, Problem};
use crate::render::appearance::Appearance;
use crate::render::chrome::{Error, Kind};
use crate::render::page::{self, Claims, Question, StepReport};
use crate::render::visit::{Activity, Visit};
use crate::render::work::Work;
use crate::render::{Outcome, Trace};

/// What the steps of one render have learnt.
pub struct Stepper<'a> {
    pub policy: Policy<'a>,
    pub pace: Pace,
    pub trace: Trace,
    /// The names of the work that was pending at the last step.
    pub pending: Vec<String>,
    pub shell: String,
    /// Which of the top frame's documents `shell` is.
    shell_commit: u32,
    /// Whether `wait_for` matches, or `prerenderReady` is true.
    pub is_declared_finished: bool,
    text_size: u64,
    config: &'a SiteConfig,
}

impl<'a> Stepper<'a> {
    pub fn new(config: &'a SiteConfig, page: &Page, now: Instant) -> Self {
        let (policy, pace) = (config.policy(page), Pace::new(&config.render, now));
        let (trace, pending, shell, shell_commit, is_declared_finished, text_size) = Default::default();
        Self { policy, pace, trace, pending, shell, shell_commit, is_declared_finished, text_size, config }
    }

    /// For a page of a running app, whose document has been read before.
    pub fn keep_shell(&mut self, shell: &str) {
        (self.shell, self.shell_commit) = (shell.to_owned(), 1);
    }

    /// Does what the last step decided on, and decides what comes next.
    pub async fn step(&mut self, visit: &mut Visit<'_>, decided: Next) -> Result<Next, Outcome> {
        let skip = if let Next::Skip(time) = decided { time } else { 0 };
        let question = Question {
            shell_text: self.read_new_shell(visit).await?,
            wait_for: self.policy.wait_for,
            next_page: self.policy.next_page,
            examine: decided == Next::Examine || self.pace.looks_unfinished(),
        };
        let expression = page::step_page(skip, decided == Next::RevealLazyContent, &question);
        let counts = |activity: &Activity| (activity.network.requests.changes, activity.document.commits);
        let before = counts(&visit.activity);
        visit.activity.mark_seen();
        let Some(mut report) = self.ask_everywhere(visit, expression, skip).await? else {
            return Ok(Next::Wait);
        };
        if let Some(selector) = &report.page.invalid_selector {
            let mend = "Mend it in snapshot.remove, wait_for or next_page.";
            return Err(Outcome::Failed(Problem::with_own_fix(
                Cause::Settings,
                format!("{selector:?} is not a CSS selector. {mend}"),
            )));
        }

        let (activity, now) = (&mut visit.activity, Instant::now());
        // The report may miss a request or a navigation during the step, or work that one frame gave another.
        if counts(activity) != before || report.active && !activity.children.scripted.is_empty() {
            report.is_outdated = true;
        }
        self.note_owner_and_appearance(activity, &mut report);
        self.pace.observe(&report, activity.network.requests.totals, now);
        activity.skipped_ms = self.pace.skipped;
        let text_changed =
            std::mem::replace(&mut self.text_size, report.page.text_size) != report.page.text_size;
        activity.network.sockets.note_step(text_changed, now);
        let outside = self.work_outside_scripts(activity, &mut report, now);
        let next = self.pace.next(
            &report,
            Outside { is_pending: !outside.is_empty(), has_socket: activity.network.sockets.any_open() },
            now,
        );
        self.note_pending(activity, &report, outside, next);
        tracing::trace!(pending = ?self.pending, ?next, "Stepped the page.");
        Ok(next)
    }

    /// The report of the page with its frames and workers, or `None` if the document was replaced meanwhile.
    async fn ask_everywhere(
        &self,
        visit: &mut Visit<'_>,
        expression: String,
        skip: u64,
    ) -> Result<Option<StepReport>, Outcome> {
        let session = &visit.tab.session;
        let top = session.evaluate::<StepReport>(expression, None).into_future();
        let limit = self.pace.request_limit().unwrap_or(self.config.render.timeout);
        let children = visit.activity.children.scripted.iter().map(|child| {
            let report = timeout(limit, session.sibling(&child.0).evaluate(page::step(skip), child.1));
            let child = child.clone();
            async { (child, report.await) }
        });
        let children = join_all(children.collect::<Vec<_>>());
        let (top, children) = visit.during(async { tokio::join!(top, children) }).await?;
        let mut report = match top {
            Ok(report) => report,
            Err(Error::Gone) => return Err(Outcome::Failed(Error::Gone.into())),
            Err(error) => {
                tracing::debug!("A step failed: {error}");
                return Ok(None);
            }
        };
        for (child, answer) in children {
            match answer {
                Ok(Ok(other)) => report.add(other),
                // It has gone, or it never yields.
                _ => report.active |= visit.activity.children.scripted.remove(&child),
            }
        }
        Ok(Some(report))
    }

    fn note_owner_and_appearance(&mut self, activity: &Activity, report: &mut StepReport) {
        let page = &mut report.page;
        self.is_declared_finished =
            page.ready_flag == Some(true) || self.policy.wait_for.is_some() && !page.lacks_wait_for;
        // What `wait_for` names never comes on a page that is not found, or has moved.
        let says_so = |claims: &Claims| {
            claims.is_not_found(&activity.document.headers) || claims.status_tag >= Some(300)
        };
        page.lacks_wait_for &=
            !page.claims.as_ref().is_some_and(says_so) && !activity.document.status.is_client_error();
        let is_unfinished =
            |appearance: &Appearance| appearance.awaits_content(&activity.trouble(&self.shell));
        report.looks_unfinished =
            page.appearance.as_ref().map(|it| !self.is_declared_finished && is_unfinished(it));
    }

    /// Gives up on what has had its time, and returns the pending work that only Chrome's events show.
    fn work_outside_scripts(
        &self,
        activity: &mut Activity,
        report: &mut StepReport,
        now: Instant,
    ) -> Vec<Work> {
        let (pace, requests, frames) =
            (&self.pace, &mut activity.network.requests, &mut activity.children.loading_frames);
        let reading = report.pending.contains(&Work::Requests);
        activity.is_reading_body = reading;
        requests.give_up(pace.request_limit(), pace.is_done_with_polls(now), reading);
        frames.retain(|_, since| pace.request_limit().is_none_or(|limit| now - *since < limit));
        // The page goes on waiting for what we have given up on, and must not make us wait with it.
        let unread = requests.left_open(&[Kind::Fetch]);
        let unloaded =
            requests.left_open(&[Kind::Document, Kind::Script, Kind::Stylesheet, Kind::Image, Kind::Font]);
        report
            .pending
            .retain(|&work| !(work == Work::Requests && unread || work == Work::Document && unloaded));
        if report.workers > activity.children.workers_started {
            report.pending.push(Work::Workers);
        }
        let expects_message =
            activity.network.sockets.expect_more(pace.has_content(), self.config.render.slow_request, now);
        pending_among([
            (Work::Requests, requests.blocking(reading).next().is_some()),
            (Work::Frames, !frames.is_empty() && !unloaded),
            (Work::Sockets, expects_message && !pace.is_ready()),
        ])
    }

    fn note_pending(&mut self, activity: &Activity, report: &StepReport, outside: Vec<Work>, next: Next) {
        let others = pending_among([
            (Work::ReadyFlag, report.page.ready_flag == Some(false)),
            (Work::WaitFor, report.page.lacks_wait_for),
            (Work::Timers, matches!(next, Next::Skip(1..))),
            (Work::LazyContent, report.page.revealed),
        ]);
        self.pending = outside.iter().chain(&others).chain(&report.pending).map(|work| work.name()).collect();
        self.pending.sort_unstable();
        self.pending.dedup();
        // Most requests begin and end between two steps. The first one is the document's.
        let requested = (activity.network.requests.totals.for_content > 1).then_some(Work::Requests.name());
        for name in requested.iter().chain(&self.pending) {
            if !self.trace.waited_for.contains(name) {
                self.trace.waited_for.push(name.clone());
            }
        }
    }

    /// Reads each document's shell once it has all come, and returns its text for the page's script.
    async fn read_new_shell(&mut self, visit: &mut Visit<'_>) -> Result<Option<String>, Outcome> {
        let commit = visit.activity.document.commits;
        if self.shell_commit == commit || visit.activity.is_document_open() {
            return Ok(None);
        }
        // With no shell to compare with, the page takes none of its text for the work of scripts.
        let shell = visit.shell().await?;
        let read =
            tokio::task::spawn_blocking(|| (shell.as_ref().map(|shell| html::outline(shell).text), shell));
        let (text, shell) = visit.during(read).await?.unwrap_or_default();
        (self.shell, self.shell_commit) = (shell.unwrap_or_default(), commit);
        Ok(text)
    }
}

fn pending_among<const N: usize>(work: [(Work, bool); N]) -> Vec<Work> {
    work.into_iter().filter_map(|(work, holds)| holds.then_some(work)).collect()
}
