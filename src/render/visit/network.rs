//! Enters Chrome's network events in the records of requests and sockets.

use std::collections::HashMap;

use url::Url;

use super::faults::Faults;
use super::requests::{Owner, Requests, Role};
use super::sockets::Sockets;
use crate::config::SiteConfig;
use crate::render::Fate;
use crate::render::chrome::{Event, Kind, RequestFailed, RequestSent, Response};
use crate::render::gateway::is_blocked;

pub struct Network<'a> {
    pub requests: Requests,
    pub sockets: Sockets,
    /// Whether Chrome may have cached data. The gateway forbids that, but cannot see into another host's
    /// TLS, and takes data with a script's type for a script.
    pub cached_data: bool,
    /// Whether a request failed that began before this visit, as one that a reused app left unread may.
    pub earlier_request_failed: bool,
    config: &'a SiteConfig,
}

impl<'a> Network<'a> {
    pub fn new(config: &'a SiteConfig) -> Self {
        Self {
            requests: Requests::default(),
            sockets: Sockets::default(),
            cached_data: false,
            earlier_request_failed: false,
            config,
        }
    }

    /// Returns whether the event ended a request or brought a socket's message.
    pub fn note(&mut self, session: &str, is_tab: bool, event: Event, faults: &mut Faults) -> bool {
        match event {
            Event::RequestSent(sent) => self.sent(session, is_tab, sent),
            Event::SocketCreated(socket) => {
                let mut sent = RequestSent {
                    request_id: socket.request_id,
                    r#type: Kind::WebSocket,
                    ..Default::default()
                };
                sent.request.url = socket.url;
                self.sent(session, is_tab, sent);
            }
            Event::ResponseReceived(got) => self.answered(got.request_id, &got.response, faults),
            Event::SocketAsked(socket) => self.sockets.note_question(&socket.request_id),
            Event::DataReceived(got) | Event::SocketAnswered(got) => {
                return self.sockets.note_message(&got.request_id);
            }
            Event::RequestFinished(done) | Event::SocketClosed(done) => {
                return self.ended(&done.request_id, Fate::Finished, None);
            }
            Event::RequestFailed(failed) => return self.failed(failed),
            Event::SocketFailed(failed) => return self.socket_failed(failed),
            _ => {}
        }
        false
    }

    /// Whether the settings say that the page does not need this URL.
    pub fn is_ignored(&self, url: &Url) -> bool {
        let patterns = &self.config.render.ignore_requests;
        patterns.iter().any(|pattern| pattern.matches_url(&self.config.site, url))
            || is_blocked(self.config, url)
    }

    /// An unanswered beacon may outlive its page, and so set a cookie after a wipe.
    pub fn has_open_beacon(&self) -> bool {
        self.requests.beacons().any(|beacon| !is_blocked(self.config, &beacon.url))
    }

    fn sent(&mut self, session: &str, is_tab: bool, sent: RequestSent) {
        let url = Url::parse(&sent.request.url).ok();
        let Some(url) = url.filter(|url| url.scheme() != "data" || sent.r#type != Kind::Image) else {
            return;
        };
        // Chrome has no type for what a worker's `importScripts` asks for.
        let kind = if sent.r#type == Kind::Other && !is_tab { Kind::Script } else { sent.r#type };
        let ignored = self.is_ignored(&url) && kind != Kind::Document;
        if !ignored && matches!(kind, Kind::WebSocket | Kind::EventSource) {
            self.sockets.open(sent.request_id.clone());
        }
        let owner = Owner { session: session.to_owned(), frame: sent.frame_id, loader: sent.loader_id };
        let wants_json = wants_json(&url, &sent.request.headers);
        self.requests.start(sent.request_id.clone(), url, kind, &sent.request.post_data, owner, ignored);
        self.requests.get(&sent.request_id).into_iter().for_each(|request| request.wants_json = wants_json);
    }

    fn answered(&mut self, id: String, response: &Response, faults: &mut Faults) {
        let Some(request) = self.requests.answer(&id, response) else { return };
        if request.kind == Kind::Script && response.mime_type == "text/html" && request.role != Role::Ignored
        {
            faults.broken_script(&request.url);
        }
        let header = response.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("cache-control"));
        let uncached = header.is_some_and(|(_, value)| {
            ["no-cache", "no-store", "max-age=0"].iter().any(|no| value.contains(no))
        });
        let is_asset = [".js", ".mjs", ".css", ".wasm"].iter().any(|end| request.url.path().ends_with(end));
        let is_data =
            matches!(request.kind, Kind::Xhr | Kind::Fetch) && request.url.scheme().starts_with("http");
        self.cached_data |= is_data && !is_asset && !uncached;
        if request.role == Role::Stream {
            self.sockets.open(id);
        }
    }

    fn failed(&mut self, failed: RequestFailed) -> bool {
        // The page's own policy stops these for every visitor, so they are no fault of the render.
        let withdrawn = failed.canceled || failed.blocked_reason.as_deref() == Some("csp");
        self.earlier_request_failed |= !withdrawn && !self.requests.is_open(&failed.request_id);
        let error =
            if failed.cors_error_status.is_some() { "CORS forbids it".into() } else { failed.error_text };
        // Chrome itself fails a script that got an error status. The status says more.
        let has_status =
            self.requests.get(&failed.request_id).is_some_and(|request| request.status >= Some(400));
        self.ended(&failed.request_id, Fate::Cancelled, (!withdrawn && !has_status).then_some(error))
    }

    /// Chrome gives the status of a refused handshake only within the text of its error.
    fn socket_failed(&mut self, failed: RequestFailed) -> bool {
        let status = failed.error_text.rsplit_once("response code: ").and_then(|(_, code)| code.parse().ok());
        self.requests.get(&failed.request_id).into_iter().for_each(|request| request.status = status);
        self.ended(&failed.request_id, Fate::Failed, status.is_none().then_some(failed.error_text))
    }

    fn ended(&mut self, id: &str, fate: Fate, error: Option<String>) -> bool {
        self.sockets.close(id);
        self.requests.end(id, fate, error);
        true
    }
}

/// Many libraries parse the JSON themselves, and hide the error. They send such an `Accept` for templates too.
fn wants_json(url: &Url, headers: &HashMap<String, String>) -> bool {
    let accepts_json = |(name, value): (&String, &String)| {
        name.eq_ignore_ascii_case("accept") && value.starts_with("application/json")
    };
    url.path().ends_with(".json") || headers.iter().any(accepts_json) && !url.path().contains(".htm")
}
