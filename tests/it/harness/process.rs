//! A running `snapfront`: its output, its listeners, signals, and its end.

use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::net::SocketAddr;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use tempfile::TempDir;

use super::client::{Call, request};
use super::{POLL, until};

/// How long a dropped server has to stop its Chrome, before it is killed.
const GRACE: Duration = Duration::from_secs(2);

/// The process. It is stopped when dropped, and its log is printed if the test failed.
pub struct Server {
    child: Child,
    stdout: Capture,
    stderr: Capture,
    directory: TempDir,
}

impl Server {
    pub(super) fn spawn(mut command: Command, directory: TempDir) -> Self {
        let mut child = command.spawn().unwrap();
        let stdout = Capture::of(child.stdout.take().unwrap());
        let stderr = Capture::of(child.stderr.take().unwrap());
        Self { child, stdout, stderr, directory }
    }

    /// The address of the public listener.
    pub fn address(&self) -> SocketAddr {
        announced(&self.stdout(), "Listening").unwrap()
    }

    /// Waits for the line `{name} on http://ADDRESS`, and returns the address.
    pub async fn listener(&mut self, name: &str) -> SocketAddr {
        let (child, stdout) = (&mut self.child, &self.stdout);
        let started = Instant::now();
        loop {
            if let Some(address) = announced(&stdout.text(), name) {
                return address;
            }
            assert_eq!(child.try_wait().unwrap(), None, "snapfront exited before {name:?}");
            assert!(started.elapsed() < super::PATIENCE, "gave up waiting for {name:?}");
            tokio::time::sleep(POLL).await;
        }
    }

    /// A request to the public listener. Await it to send it.
    pub fn get(&self, target: &str) -> Call {
        request(self.address(), target)
    }

    /// Its stdout so far.
    pub fn stdout(&self) -> String {
        self.stdout.text()
    }

    /// Its stderr so far.
    pub fn log(&self) -> String {
        self.stderr.text()
    }

    /// Waits for a line of the log that contains `part`, and returns the line.
    pub async fn wait_for_log(&self, part: &str) -> String {
        until(&format!("{part:?} in the log"), async || self.log().contains(part)).await;
        self.log().lines().find(|line| line.contains(part)).unwrap().to_owned()
    }

    /// Replaces a file in its working directory.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.directory.path().join(name), content).unwrap();
    }

    /// Its process id.
    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// Sends a signal to this process alone.
    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// Waits for the process to end.
    pub async fn exit(mut self) -> Finished {
        until("snapfront to exit", async || {
            !self.is_running() && self.stdout.reader.is_finished() && self.stderr.reader.is_finished()
        })
        .await;
        Finished { code: self.child.wait().unwrap().code(), stdout: self.stdout(), stderr: self.log() }
    }

    fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.is_running() {
            self.signal(Signal::TERM);
            let asked = Instant::now();
            while self.is_running() && asked.elapsed() < GRACE {
                thread::sleep(POLL);
            }
            self.child.kill().ok();
            self.child.wait().ok();
        }
        if thread::panicking() {
            eprintln!("--- snapfront's stdout\n{}--- snapfront's log\n{}", self.stdout(), self.log());
        } else {
            assert!(!self.log().contains("panicked at"), "snapfront panicked:\n{}", self.log());
        }
    }
}

fn announced(stdout: &str, name: &str) -> Option<SocketAddr> {
    let url = stdout.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(" on "))?;
    url.split_once("://")?.1.split([' ', '/']).next()?.parse().ok()
}

/// Whole lines of a pipe, read on a thread so that the process never blocks on it.
struct Capture {
    text: Arc<Mutex<String>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn of(pipe: impl Read + Send + 'static) -> Self {
        let text = Arc::new(Mutex::new(String::new()));
        let sink = text.clone();
        let reader = thread::spawn(move || {
            for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
                sink.lock().unwrap().extend([&String::from_utf8_lossy(&line), "\n"]);
            }
        });
        Self { text, reader }
    }

    fn text(&self) -> String {
        self.text.lock().unwrap().clone()
    }
}

/// A command that has ended. Its assertions chain, and print all of its output when they fail.
pub struct Finished {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert!(self.code == Some(code), "expected exit code {code} from {self}");
        self
    }

    /// Asserts that stdout or stderr contains `part`.
    #[track_caller]
    pub fn says(&self, part: &str) -> &Self {
        assert!(self.stdout.contains(part) || self.stderr.contains(part), "expected {part:?} from {self}");
        self
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "a run that ended with {:?}\n--- stdout\n{}--- stderr\n{}",
            self.code, self.stdout, self.stderr
        )
    }
}
