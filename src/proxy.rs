//! The public listener's handler: a snapshot for an ugly URL, and the origin's answer for everything else.

mod access;
mod forwarding;
mod loops;

use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{CACHE_CONTROL, CONNECTION, HOST, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method, Request, Response, StatusCode, Uri};

use self::loops::LoopMark;
use crate::answer;
use crate::body::Body;
use crate::config::Config;
use crate::fragment;
use crate::metrics::METRICS;
use crate::origin::{self, Upstream};
use crate::server::Peer;
use crate::service::Service;
use crate::throttle::Throttle;

static X_PRERENDER: HeaderName = HeaderName::from_static("x-prerender");
const WARNING_INTERVAL: Duration = Duration::from_secs(5);

/// All that a request needs, under one version of the settings. A reload makes a new one.
pub struct Proxy {
    config: Arc<Config>,
    origin: Upstream,
    service: Service,
    mark: LoopMark,
    loop_warnings: Throttle,
    origin_warnings: Throttle,
}

impl Proxy {
    /// A proxy in front of `origin`, which gets its snapshots from `service`.
    pub fn new(config: Arc<Config>, origin: Upstream, service: Service) -> Self {
        Self {
            config,
            origin,
            service,
            mark: LoopMark::of_this_process(),
            loop_warnings: Throttle::new(WARNING_INTERVAL),
            origin_warnings: Throttle::new(WARNING_INTERVAL),
        }
    }

    /// Answers one request.
    pub async fn handle(self: Arc<Self>, mut request: Request<Incoming>, peer: Peer) -> Response<Body> {
        let config = &*self.config;
        let reads = matches!(*request.method(), Method::GET | Method::HEAD);
        let ugly = reads && fragment::is_ugly(request.uri().query());
        let from_renderer = ugly && request.headers().contains_key(&X_PRERENDER);

        if ugly && !from_renderer {
            // Boxed, so that the future of a request that passes through stays small.
            let snapshot =
                Box::pin(self.snapshot(config, request.method(), request.uri(), request.headers()));
            if let Some(response) = snapshot.await {
                return response;
            }
        }

        let entry = config.log.access.then(|| Box::new(access::Entry::begin(&request, peer)));
        let mut response = match self.refusal(&request) {
            Some(refusal) => refusal,
            None => {
                if request.headers().contains_key(CONNECTION) {
                    origin::strip_hop_by_hop(&mut request);
                }
                forwarding::set(&mut request, peer, config);
                self.mark.add_to(request.headers_mut());
                METRICS.answers.pass_through.inc();
                self.origin.send(request.map(Body::from)).await.unwrap_or_else(|error| self.failure(&error))
            }
        };
        if from_renderer {
            // A shared cache would hand this shell to the next crawler that asks for the snapshot.
            response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        }
        if let Some(entry) = entry {
            entry.log(response.status());
        }
        response
    }

    async fn snapshot(
        &self,
        config: &Config,
        method: &Method,
        uri: &Uri,
        headers: &HeaderMap,
    ) -> Option<Response<Body>> {
        let page = config.site.page(uri.path_and_query()?.as_str());
        if config.policy(&page).pass_through {
            return None;
        }
        answer::snapshot(&self.service, config, &page, method, headers).await
    }

    /// Our own answer to a request that must not be passed on.
    fn refusal(&self, request: &Request<Incoming>) -> Option<Response<Body>> {
        if request.method() == Method::CONNECT {
            return Some(answer::plain(StatusCode::NOT_IMPLEMENTED, "This server does not open tunnels.\n"));
        }
        if request.headers().get_all(HOST).iter().nth(1).is_some() {
            return Some(answer::plain(
                StatusCode::BAD_REQUEST,
                "A request may have only one Host header.\n",
            ));
        }
        if self.mark.is_in(request.headers()) {
            if self.loop_warnings.allows() {
                tracing::error!(
                    "Requests are in a loop, because the origin leads back to this snapfront; set origin to the \
                     site's own server"
                );
            }
            return Some(answer::plain(StatusCode::LOOP_DETECTED, "The request went round in a loop.\n"));
        }
        None
    }

    fn failure(&self, error: &origin::Error) -> Response<Body> {
        let status = error.status();
        if status.is_server_error() {
            METRICS.origin_errors.inc();
            if self.origin_warnings.allows() {
                tracing::warn!(status = status.as_u16(), "{error}");
            }
        }
        let text = match status {
            StatusCode::BAD_REQUEST => "The request's body is incomplete or malformed.\n",
            StatusCode::REQUEST_TIMEOUT => "The request's body took too long to arrive.\n",
            StatusCode::GATEWAY_TIMEOUT => "The site took too long to answer. Please try again.\n",
            _ => "The site is not answering. Please try again.\n",
        };
        answer::plain(status, text)
    }
}
