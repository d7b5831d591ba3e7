//! Drives one render: loads the page, steps it until it is done, and captures it.
//!
//! Each step is a round trip to every frame and worker that has work. Chrome sends a request's events
//! ahead of the step's reply, so no request can slip between a look at the page and a skip of time.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::faults::shorten;
use super::gateway::is_blocked;
use super::pace::{Next, Outside, Pace, millis};
use super::script::{self, Order, Report, Sight};
use super::visit::Visit;
use super::{Capture, Outcome, Rendered};
use crate::chrome::{Error, Kind};
use crate::html;
use crate::snapshot::{Cause, Problem};

/// How often a page is looked at while it waits, to notice its content or the owner's signal.
const LOOK_INTERVAL: Duration = Duration::from_millis(50);
/// How long a page that ran out of time has to hand over what it shows.
const LAST_CHANCE: Duration = Duration::from_secs(1);

/// What the steps of one render have learnt.
struct Progress {
    pace: Pace,
    /// The shell of the document, and which of the top frame's documents that is.
    shell: (String, u32),
    size: u64,
    /// What held the capture at the last look.
    pending: Vec<String>,
}

impl Visit<'_> {
    /// Renders the page, within `render.timeout`.
    pub async fn run(mut self) -> Rendered {
        let started = Instant::now();
        let pace = Pace::new(&self.config.render, started);
        let mut progress = Progress { pace, shell: Default::default(), size: 0, pending: Vec::new() };
        let mut timed_out = None;
        let sight = match timeout(self.config.render.timeout, self.settle(&mut progress)).await {
            Ok(sight) => sight,
            Err(_) => self.last_sight(timed_out.insert(self.timeout_problem(&progress))).await,
        };
        self.trace.elapsed_ms = millis(started.elapsed());
        let added =
            sight.as_ref().is_ok_and(|sight| sight.added) || sight.is_err() && progress.pace.has_content();
        let outcome = match sight {
            Ok(sight) => self.captured(sight, progress.shell.0).await,
            Err(outcome) => outcome,
        };
        self.tab.timed_out = timed_out.is_some();
        self.tab.reusable &= timed_out.is_none() && !matches!(outcome, Outcome::Failed(_));
        self.tab.reusable &= self.requests.beacons().all(|beacon| is_blocked(self.config, &beacon.url));

        let Self { requests, mut faults, mut trace, config, gateway, .. } = self;
        let weigh = |entry| faults.weigh(entry, config, gateway, progress.pace.is_ready());
        trace.requests = requests.into_entries().into_iter().map(weigh).collect();
        Rendered { outcome, spoiled: faults.verdict(added).or(timed_out), trace }
    }

    async fn settle(&mut self, progress: &mut Progress) -> Result<Sight, Outcome> {
        self.load().await?;
        let mut next = Next::Wait;
        loop {
            next = match next {
                Next::Wait => {
                    self.wait().await?;
                    self.step(progress, 0, false).await?
                }
                Next::Step(skip) => self.step(progress, skip, false).await?,
                Next::Finish => self.step(progress, 0, true).await?,
                Next::Capture(reason) => {
                    self.trace.reason = reason;
                    let (commits, session) = (self.commits, self.tab.session.clone());
                    if progress.shell.0.contains("shadowrootmode") {
                        let _ = self.during(session.on_closed_shadow_roots(script::ADD_SHADOW_ROOT)).await?;
                    }
                    match self.during(session.evaluate(script::CAPTURE.into(), None)).await? {
                        Ok(sight) => return Ok(sight),
                        Err(_) if self.commits != commits => Next::Wait,
                        Err(error) => return Err(Outcome::Failed(error.into())),
                    }
                }
            };
        }
    }

    /// Returns once the first document has begun.
    async fn load(&mut self) -> Result<(), Outcome> {
        let went = self.during(self.tab.session.navigate(self.document.url.as_str())).await?;
        match went.map_err(|error| Outcome::Failed(error.into()))? {
            // An error status with no body, or a file that Chrome would download: the origin's own answer will do.
            Some(_) if self.document.request.is_some() => return Err(Outcome::NotHtml),
            Some(error) => {
                let problem =
                    Problem::new(Cause::OriginError, format!("The document did not load ({error})."));
                return Err(Outcome::Failed(problem));
            }
            None => {}
        }
        while self.commits == 0 {
            let event = self.tab.events.recv().await;
            self.handle(event)?;
        }
        Ok(())
    }

    /// Handles events until `work` is done, and then those that came before its end.
    async fn during<T>(&mut self, work: impl IntoFuture<Output = T>) -> Result<T, Outcome> {
        let mut work = pin!(work.into_future());
        let result = loop {
            tokio::select! {
                biased;
                result = &mut work => break result,
                event = self.tab.events.recv() => self.handle(event)?,
            }
        };
        for _ in 0..self.tab.events.len() {
            let event = self.tab.events.recv().await;
            self.handle(event)?;
        }
        Ok(result)
    }

    /// Returns when there is news and no request is unanswered, or when it is time for another look.
    async fn wait(&mut self) -> Result<(), Outcome> {
        let mut look = pin!(sleep(LOOK_INTERVAL));
        while !self.news || self.requests.blocking(false).next().is_some() {
            tokio::select! {
                () = &mut look => break,
                event = self.tab.events.recv() => self.handle(event)?,
            }
        }
        Ok(())
    }

    async fn step(&mut self, progress: &mut Progress, skip: u64, finish: bool) -> Result<Next, Outcome> {
        let shell = self.fetch_shell(progress).await?;
        let (changes, commits) = (self.requests.changes, self.commits);
        self.news = false;
        let order = Order { skip, finish, shell, wait_for: self.wait_for };
        let Some((mut report, realms)) = self.look(&order, &progress.pace).await? else {
            return Ok(Next::Wait);
        };
        if let Some(selector) = &report.page.invalid_selector {
            let detail =
                format!("{selector:?} is not a CSS selector. Mend it in snapshot.remove or wait_for.");
            return Err(Outcome::Failed(Problem::new(Cause::Settings, detail)));
        }

        let now = Instant::now();
        let unsettled =
            self.requests.changes != changes || self.commits != commits || (realms > 0 && report.stirred);
        let outside = Outside { unsettled, finished: self.requests.finished, polls: self.requests.polls };
        progress.pace.observe(&report, outside, now);
        self.trace.skipped_ms = progress.pace.skipped;
        self.sockets.observe(std::mem::replace(&mut progress.size, report.page.size) != report.page.size);
        let awaited = self.awaited(&mut report, &progress.pace, now);
        let next = progress.pace.next(&report, !awaited.is_empty(), now);
        self.note_pending(progress, &report, awaited, next);
        tracing::trace!(pending = ?progress.pending, ?next, "Stepped the page.");
        Ok(next)
    }

    /// Steps the page with its frames and workers. Returns their work, and how many of those there
    /// are; or `None` if the document was replaced meanwhile.
    async fn look(&mut self, order: &Order<'_>, pace: &Pace) -> Result<Option<(Report, usize)>, Outcome> {
        let session = &self.tab.session;
        let top = session.evaluate::<Report>(order.expression(), None).into_future();
        let inner = Order { skip: order.skip, ..Order::default() }.expression();
        let limit = pace.request_limit().unwrap_or(self.config.render.timeout);
        let others = self.realms.iter().map(|realm| {
            let report = timeout(limit, session.sibling(&realm.0).evaluate::<Report>(inner.clone(), realm.1));
            let realm = realm.clone();
            async { (realm, report.await) }
        });
        let others = join_all(others.collect::<Vec<_>>());
        let (top, others) = self.during(async { tokio::join!(top, others) }).await?;
        let mut report = match top {
            Ok(report) => report,
            Err(Error::Gone) => return Err(Outcome::Failed(Error::Gone.into())),
            Err(error) => {
                tracing::debug!("A step failed: {error}");
                return Ok(None);
            }
        };
        for (realm, other) in others {
            match other {
                Ok(Ok(other)) => report.absorb(other),
                // It has gone, or it never yields.
                _ => report.stirred |= self.realms.remove(&realm),
            }
        }
        Ok(Some((report, self.realms.len())))
    }

    /// Gives up on what has had its time, and returns what is still waited for outside the page's ledger.
    fn awaited(&mut self, report: &mut Report, pace: &Pace, now: Instant) -> Vec<&'static str> {
        let reading = report.holds("network");
        self.requests.give_up(pace.request_limit(), pace.is_done_with_polls(now), reading);
        self.frames.retain(|_, since| pace.request_limit().is_none_or(|limit| now - *since < limit));
        // The page goes on waiting for what we have given up on, and must not make us wait with it.
        let unread = self.requests.left_open(&[Kind::Fetch]);
        let unloaded = self.requests.left_open(&[
            Kind::Document,
            Kind::Script,
            Kind::Stylesheet,
            Kind::Image,
            Kind::Font,
        ]);
        report.holds.retain(|kind| !(kind == "network" && unread || kind == "document" && unloaded));
        if report.workers > self.workers {
            report.holds.push("workers".into());
        }
        let awaited = [
            ("requests", self.requests.blocking(reading).next().is_some()),
            ("frames", !self.frames.is_empty() && !unloaded),
            (
                "sockets",
                !pace.is_ready()
                    && self.sockets.expect_more(pace.has_content(), self.config.render.slow_request),
            ),
        ];
        awaited.into_iter().filter_map(|(kind, waiting)| waiting.then_some(kind)).collect()
    }

    fn note_pending(&mut self, progress: &mut Progress, report: &Report, awaited: Vec<&str>, next: Next) {
        let others = [
            ("window.prerenderReady", report.page.ready == Some(false)),
            ("wait_for", report.page.missing),
            ("timers", matches!(next, Next::Step(1..))),
            ("lazy content", report.page.revealed),
        ];
        let others = others.into_iter().filter_map(|(kind, waiting)| waiting.then_some(kind));
        let holds =
            report.holds.iter().map(|kind| if kind == "network" { "requests" } else { kind.as_str() });
        progress.pending =
            awaited.into_iter().chain(others).chain(holds.take(8)).map(str::to_owned).collect();
        progress.pending.sort();
        progress.pending.dedup();
        // Most requests begin and end between two looks. The first one is the document's.
        let requested = (self.requests.finished > 1).then(|| "requests".to_owned());
        for kind in requested.iter().chain(&progress.pending) {
            if !self.trace.waited_for.contains(kind) && self.trace.waited_for.len() < 16 {
                self.trace.waited_for.push(kind.clone());
            }
        }
    }

    /// Reads each document's shell once it has all come, and returns its text for the page.
    async fn fetch_shell(&mut self, progress: &mut Progress) -> Result<Option<String>, Outcome> {
        let request = self.document.request.clone().unwrap_or_default();
        if progress.shell.1 == self.commits || self.requests.get(&request).is_some() {
            return Ok(None);
        }
        let commits = self.commits;
        let shell = self.during(self.tab.session.body(request)).await?.unwrap_or_default();
        let read = tokio::task::spawn_blocking(|| (html::outline(&shell).text, shell));
        let (text, shell) = self.during(read).await?.unwrap_or_default();
        progress.shell = (shell, commits);
        Ok(Some(text))
    }

    async fn last_sight(&mut self, problem: &Problem) -> Result<Sight, Outcome> {
        self.trace.reason = "render.timeout ran out";
        let capture = self.tab.session.evaluate(script::CAPTURE.into(), None);
        match timeout(LAST_CHANCE, self.during(capture)).await {
            Ok(Ok(Ok(sight))) if self.commits > 0 => Ok(sight),
            Ok(Err(Outcome::Failed(gone))) => Err(Outcome::Failed(gone)),
            _ => Err(Outcome::Failed(problem.clone())),
        }
    }

    fn timeout_problem(&self, progress: &Progress) -> Problem {
        let waiting = match self.requests.blocking(true).next() {
            Some(request) => format!("{} had not ended", shorten(&request.url)),
            None if progress.pending.is_empty() => "its scripts did not yield".to_owned(),
            None => format!("it was waiting for {}", progress.pending.join(", ")),
        };
        let mend = "Raise render.timeout if the page needs longer.";
        Problem::new(
            Cause::Timeout,
            format!("The page was not done within render.timeout: {waiting}. {mend}"),
        )
    }

    async fn captured(&mut self, sight: Sight, shell: String) -> Outcome {
        if !sight.is_html {
            return Outcome::NotHtml;
        }
        let Some(html) = sight.html else {
            return Outcome::Failed(Problem::new(
                Cause::TooLarge,
                "The snapshot is larger than render.max_size.",
            ));
        };
        let mut screenshot = None;
        if self.tab.options.screenshot {
            let taking = timeout(self.config.render.timeout, self.tab.session.screenshot());
            screenshot = self.during(taking).await.ok().and_then(|taken| taken.ok()?.ok());
        }
        Outcome::Captured(Box::new(Capture {
            status: self.document.status,
            headers: std::mem::take(&mut self.document.headers),
            base: Url::parse(&sight.base).unwrap_or_else(|_| self.document.url.clone()),
            html,
            shell,
            has_content: sight.content,
            blank: sight.blank,
            screenshot,
        }))
    }
}
