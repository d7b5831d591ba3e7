//! The public listener's handler: a snapshot for an ugly URL, a known crawler or a reader of Markdown, else the
//! origin's answer.

mod access;
mod forwarding;
mod loops;
mod markdown_files;
mod origin_first;
mod pages;
mod route;
mod variants;

use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{CACHE_CONTROL, CONNECTION, HeaderValue};
use hyper::{HeaderMap, Method, Request, Response, StatusCode};

use self::route::{Candidates, markdown_file};
pub use self::route::{Route, route};
use self::variants::Variants;
use crate::config::{ProcessConfig, SiteConfig};
use crate::crawl::shell::Shells;
use crate::crawl::warm::Warmer;
use crate::listen::answer::{
    self, Audience, OriginErrors, PublicLlmsTxt, PublicSitemap, SnapshotRequest, Via,
};
use crate::model::{Client, Key, Page};
use crate::net::origin::own;
use crate::net::server::EarlyHints;
use crate::net::{Body, Peer, Upstream, forwarded, origin};
use crate::service::Service;
use crate::telemetry::Throttle;

const WARNING_INTERVAL: Duration = Duration::from_secs(5);

/// All that a request needs, under one version of the settings. A reload makes a new one.
pub struct Proxy {
    process: Arc<ProcessConfig>,
    config: Arc<SiteConfig>,
    origin: Upstream,
    service: Arc<Service>,
    sitemap: PublicSitemap,
    llms_txt: PublicLlmsTxt,
    shells: Arc<Shells>,
    loop_warnings: Throttle,
    origin_errors: OriginErrors,
}

impl Proxy {
    /// A proxy in front of `origin`, which gets its snapshots from `service`.
    pub fn new(
        config: Arc<SiteConfig>,
        origin: Upstream,
        service: Arc<Service>,
        warmer: Warmer,
        shells: Arc<Shells>,
    ) -> Self {
        let process = service.resources.config.get();
        let llms_txt = PublicLlmsTxt::new(Arc::clone(&config), warmer.clone());
        let (sitemap, origin_errors) =
            (PublicSitemap::new(warmer), OriginErrors::new(&config, &service.metrics));
        let loop_warnings = Throttle::new(WARNING_INTERVAL);
        Self { process, config, origin, service, sitemap, llms_txt, shells, loop_warnings, origin_errors }
    }

    pub async fn handle(self: Arc<Self>, request: Request<Incoming>, peer: Peer) -> Response<Body> {
        let reads = matches!(*request.method(), Method::GET | Method::HEAD);
        if reads && self.config.warm.sitemap_path.as_deref() == Some(request.uri().path()) {
            let entry = self.log_entry(&request, peer);
            let query = request.uri().query().unwrap_or_default();
            let response = Box::pin(self.sitemap.answer(query, request.headers())).await;
            if let Some(entry) = entry {
                entry.log(self.config.name.as_deref(), response.status());
            }
            return response;
        }
        let (file, route) = (markdown_file(&self.config, &request), route(&self.config, &request));
        let may_render = file.is_some() || !matches!(route, Route::PassThrough);
        let from_renderer = may_render && own::is_marked(request.headers());
        // Each is boxed, so that the future of a request that passes through stays small.
        if let Some(file) = file.filter(|_| !from_renderer)
            && let Some(response) = Box::pin(self.answer_markdown_file(&request, peer, &file)).await
        {
            return response;
        }
        match route {
            Route::PassThrough => {}
            _ if from_renderer => {}
            Route::Snapshot(page, audience) => {
                let key = self.key(request.headers(), page);
                return match Box::pin(self.snapshot(&request, peer, &key, audience, Via::UglyUrl)).await {
                    Some(response) => response,
                    None => Box::pin(self.pass_on_ugly(request, peer, &key)).await,
                };
            }
            Route::AskOrigin(candidates, audience) => {
                return match Box::pin(self.stored_snapshot(&request, peer, &candidates, audience)).await {
                    Some(response) => response,
                    None => Box::pin(self.answer_crawler(request, peer, candidates, audience)).await,
                };
            }
            Route::PersonAtStatePath(state) => {
                return Box::pin(self.answer_person(request, peer, &state)).await;
            }
        }

        let entry = self.log_entry(&request, peer);
        let mut response = self.forward(request.map(Body::from), peer).await;
        if from_renderer {
            // A shared cache would hand this shell to the next crawler that asks for the snapshot.
            response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        }
        self.passed_through(response, entry)
    }

    async fn snapshot(
        &self,
        request: &Request<Incoming>,
        peer: Peer,
        key: &Key,
        audience: Audience,
        via: Via,
    ) -> Option<Response<Body>> {
        let (method, headers) = (request.method(), request.headers());
        let asked =
            SnapshotRequest { key, client: self.client(peer, headers), audience, via, method, headers };
        answer::snapshot(&self.service, &self.config, asked).await
    }

    /// A snapshot that says 2xx shows that the URL is a page, so the origin need not be asked.
    async fn stored_snapshot(
        &self,
        request: &Request<Incoming>,
        peer: Peer,
        candidates: &Candidates,
        audience: Audience,
    ) -> Option<Response<Body>> {
        let Candidates { state: None, page, serves_page: true } = candidates else { return None };
        let key = self.key(request.headers(), page.clone());
        let stored = self.service.usable(&key, self.config.policy(page).lifetimes).await?;
        if stored.status.is_success() {
            self.snapshot(request, peer, &key, audience, Via::OrdinaryUrl).await
        } else {
            None
        }
    }

    /// The page on the device that the request names.
    fn key(&self, request: &HeaderMap, page: Page) -> Key {
        Key::new(&self.config.site, self.config.render.device_of(request), page)
    }

    fn client(&self, peer: Peer, headers: &HeaderMap) -> Client {
        forwarded::client(peer.address.ip(), headers, &self.process.proxy.trusted_proxies)
    }

    /// The origin's answer for an ugly URL that turned out to name no HTML page.
    async fn pass_on_ugly(&self, request: Request<Incoming>, peer: Peer, key: &Key) -> Response<Body> {
        let (entry, headers) = (self.log_entry(&request, peer), request.headers().clone());
        let response = self.forward(request.map(Body::from), peer).await;
        answer::count_origin_answer(&self.service, &headers, Some(&key.page), response.status());
        self.passed_through(response, entry)
    }

    /// The origin's answer, or ours when there can be none.
    async fn forward(&self, mut request: Request<Body>, peer: Peer) -> Response<Body> {
        if let Some(refusal) = self.refusal(&request) {
            return refusal;
        }
        if request.headers().contains_key(CONNECTION) {
            origin::strip_hop_by_hop(&mut request);
        }
        let came_through_proxy = forwarding::set(&mut request, peer, &self.process, &self.config);
        if came_through_proxy {
            // Before version 1.29, nginx takes an interim answer for the final one.
            request.extensions_mut().remove::<EarlyHints>();
        }
        loops::mark(request.headers_mut());
        let variants = Variants::of(&self.config, &request);
        let mut response =
            self.origin.send(request).await.unwrap_or_else(|error| self.origin_errors.answer(&error));
        if let Some(variants) = variants {
            variants.announce(&self.config, &mut response);
        }
        response
    }

    fn log_entry(&self, request: &Request<Incoming>, peer: Peer) -> Option<Box<access::Entry>> {
        self.process.log.access.then(|| Box::new(access::Entry::begin(request, peer)))
    }

    /// Our own answer to a request that must not be passed on.
    fn refusal(&self, request: &Request<Body>) -> Option<Response<Body>> {
        if request.method() == Method::CONNECT {
            return Some(answer::plain(StatusCode::NOT_IMPLEMENTED, "This server does not open tunnels.\n"));
        }
        if loops::is_marked(request.headers()) {
            if self.loop_warnings.allows() {
                tracing::error!(
                    site = self.config.name.as_deref(),
                    "Requests are in a loop, because the origin leads back to this snapfront; set origin to the \
                     site's own server"
                );
            }
            return Some(answer::plain(StatusCode::LOOP_DETECTED, "The request went round in a loop.\n"));
        }
        None
    }

    /// Counts and logs an answer that is not a snapshot.
    fn passed_through(&self, response: Response<Body>, entry: Option<Box<access::Entry>>) -> Response<Body> {
        self.service.metrics.answers.pass_through.inc();
        if let Some(entry) = entry {
            entry.log(self.config.name.as_deref(), response.status());
        }
        response
    }
}
