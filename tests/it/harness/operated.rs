//! A `snapfront` with its admin listener, as an operator sees it.

use std::net::SocketAddr;

use serde_json::{Value, json};

use super::client::{Call, request};
use super::process::Finished;
use super::{Answer, Launch, Server, command};

/// A running server and the address of its admin API.
pub struct Operated {
    pub server: Server,
    pub admin: SocketAddr,
}

impl Operated {
    /// Starts `launch` with an admin listener on a free port.
    pub async fn start(launch: Launch) -> Self {
        let mut server = launch.args(["--admin", "127.0.0.1:0"]).await;
        Self { admin: server.listener("Admin").await, server }
    }

    /// A request to the public listener for the snapshot of `/#!{state}`.
    pub fn state(&self, state: &str) -> Call {
        self.server.get(&format!("/?_escaped_fragment_={state}"))
    }

    /// A request to the admin listener.
    pub fn api(&self, target: &str) -> Call {
        request(self.admin, target)
    }

    /// A `POST /api/purge` of `body`.
    pub fn post_purge(&self, body: &str) -> Call {
        self.api("/api/purge").method("POST").header("content-type", "application/json").body(body.to_owned())
    }

    /// Purges for good, and returns the count.
    pub async fn purge(&self, pattern: &str) -> u64 {
        let answer = self.post_purge(&json!({ "pattern": pattern }).to_string()).await;
        answer.is(200).json()["purged"].as_u64().unwrap()
    }

    /// Runs a command that is a client of this admin API.
    pub async fn run<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Finished {
        command(args).args(["--admin", &self.admin.to_string()]).run().await
    }

    /// The value of the sample whose name and labels are `series`.
    pub async fn metric(&self, series: &str) -> f64 {
        let answer = self.api("/metrics").await;
        let value = answer.text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("expected {series} in:\n{}", answer.text)).parse().unwrap()
    }
}

impl Answer {
    /// The body as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap_or_else(|error| panic!("{error} in {self}"))
    }
}
