//! One Chrome, from its start to its end.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::flags::Launch;
use super::pipe::{self, Session};
use super::process::Process;

const START_TIMEOUT: Duration = Duration::from_secs(30);
const PING_INTERVAL: Duration = Duration::from_secs(1);
/// The browser process runs no page's code, so only a stuck one is silent for this long.
const PING_TIMEOUT: Duration = Duration::from_secs(5);

/// A Chrome that has answered.
pub struct Browser {
    pub session: Session,
    /// Such as `HeadlessChrome/140.0.1.2`.
    pub product: String,
    pub user_agent: String,
    pub executable: PathBuf,
    retired: CancellationToken,
    leases: TaskTracker,
}

/// Keeps a retired browser running until the work in it is done.
pub struct Lease {
    pub browser: Arc<Browser>,
    _token: TaskTrackerToken,
}

/// What has to be ended when a [`Browser`] is done with.
pub(super) struct Parts {
    process: Process,
    pipe: JoinHandle<()>,
}

impl Browser {
    /// Starts Chrome, or says why it did not start.
    pub(super) async fn start(
        executable: &Path,
        launch: &Launch,
        sandboxed: bool,
    ) -> Result<(Arc<Self>, Parts), String> {
        let (process, to_chrome, from_chrome) =
            Process::spawn(executable, launch, sandboxed).await.map_err(|error| error.to_string())?;
        let (session, work) = pipe::connect(to_chrome, from_chrome);
        let parts = Parts { process, pipe: tokio::spawn(work) };
        match timeout(START_TIMEOUT, session.version()).await {
            Ok(Ok((product, user_agent))) => {
                let (executable, retired, leases) =
                    (executable.into(), CancellationToken::new(), TaskTracker::new());
                Ok((Arc::new(Self { session, product, user_agent, executable, retired, leases }), parts))
            }
            Ok(Err(_)) => Err(format!("it exited{}", parts.end().await)),
            Err(_) => Err(format!("it did not answer{}", parts.end().await)),
        }
    }

    /// Has another Chrome take this one's place. Renders that are under way finish first.
    pub fn retire(&self, reason: &str) {
        if !self.retired.is_cancelled() {
            tracing::info!("Replacing Chrome: {reason}.");
            self.retired.cancel();
        }
    }

    /// Whether it takes new work.
    pub fn is_serving(&self) -> bool {
        !self.retired.is_cancelled() && !self.session.is_closed()
    }

    pub(super) fn lease(self: &Arc<Self>) -> Option<Lease> {
        let token = self.leases.token();
        self.is_serving().then(|| Lease { browser: Arc::clone(self), _token: token })
    }

    pub(super) async fn retired(&self) {
        self.retired.cancelled().await;
    }

    /// Watches over Chrome until it dies, hangs, is retired and idle, or `stop` fires. Then ends it.
    pub(super) async fn attend(self: Arc<Self>, mut parts: Parts, stop: CancellationToken) {
        let spent = async {
            self.retired().await;
            self.leases.close();
            self.leases.wait().await;
        };
        let fault = tokio::select! {
            biased;
            () = stop.cancelled() => None,
            () = spent => None,
            _ = &mut parts.pipe => Some("exited"),
            () = self.hung() => Some("stopped answering"),
        };
        self.retired.cancel();
        let said = parts.end().await;
        if let Some(fault) = fault {
            tracing::warn!("Chrome {fault}{said}. Starting another.");
        }
    }

    async fn hung(&self) {
        // Two misses in a row, since we may have been paused ourselves during one.
        let mut misses = 0;
        while misses < 2 {
            match timeout(PING_TIMEOUT / 2, self.session.version()).await {
                Ok(_) => misses = 0,
                Err(_) => misses += 1,
            }
            if misses == 0 {
                sleep(PING_INTERVAL).await;
            }
        }
    }
}

impl Parts {
    /// Returns the most telling of Chrome's last words, ready to follow a verb.
    async fn end(self) -> String {
        self.pipe.abort();
        let said = self.process.end().await;
        let telling = |line: &&str| line.contains("FATAL") || line.contains("sandbox");
        let line = said.lines().find(telling).or_else(|| said.lines().rfind(|line| !line.trim().is_empty()));
        line.map_or_else(String::new, |line| {
            let words = line.split_once("] ").map_or(line, |(_, words)| words);
            format!(", saying \"{}\"", words.trim().chars().take(200).collect::<String>())
        })
    }
}
