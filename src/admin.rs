//! The admin listener's handler: which route a request takes, and who may take it.

mod access;
mod api;
mod reply;
mod status;
mod warming;

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::{Method, Request, Response, StatusCode};

pub use self::api::{PurgeReport, PurgeRequest};
use self::reply::Refusal;
pub use self::warming::WarmRequest;
use crate::body::Body;
use crate::render::Renderer;
use crate::server::{Peer, Shutdown};
use crate::service::Service;
use crate::warm::Warmer;
use crate::{answer, config};

const INDEX: &str = "\
snapfront admin

GET  /healthz
GET  /readyz
GET  /metrics
GET  /api/snapshots?pattern=
POST /api/purge
GET  /api/warm
POST /api/warm
GET  /sitemap.xml
";

/// The parts that the routes report on and act on.
pub struct Admin {
    pub config: config::Handle,
    pub service: Service,
    pub renderer: Renderer,
    pub warmer: Warmer,
    /// The public listener's.
    pub traffic: Shutdown,
}

#[derive(Clone, Copy)]
enum Route {
    Index,
    Health,
    Readiness,
    Metrics,
    Snapshots,
    Purge,
    Warm,
    Sitemap,
}

impl Route {
    fn at(path: &str) -> Option<Self> {
        Some(match path {
            "/" => Self::Index,
            "/healthz" => Self::Health,
            "/readyz" => Self::Readiness,
            "/metrics" => Self::Metrics,
            "/api/snapshots" => Self::Snapshots,
            "/api/purge" => Self::Purge,
            "/api/warm" => Self::Warm,
            "/sitemap.xml" => Self::Sitemap,
            _ => return None,
        })
    }

    fn is_open(self) -> bool {
        matches!(self, Self::Index | Self::Health | Self::Readiness | Self::Metrics)
    }

    fn check_method(self, method: &Method) -> Result<(), Refusal> {
        let (allowed, allow) = match self {
            Self::Purge => (method == Method::POST, "POST"),
            Self::Warm => (matches!(*method, Method::GET | Method::HEAD | Method::POST), "GET, HEAD, POST"),
            _ => (method == Method::GET || method == Method::HEAD, "GET, HEAD"),
        };
        if allowed { Ok(()) } else { Err(Refusal::Method(allow)) }
    }
}

impl Admin {
    /// Answers one request.
    pub async fn handle(self: Arc<Self>, request: Request<Incoming>, peer: Peer) -> Response<Body> {
        self.route(request, peer).await.unwrap_or_else(Response::from)
    }

    async fn route(&self, request: Request<Incoming>, peer: Peer) -> Result<Response<Body>, Refusal> {
        let route = Route::at(request.uri().path());
        access::check_origin(&request)?;
        if !route.is_some_and(Route::is_open) {
            access::check_caller(&request, peer.address.ip(), self.config.get().admin.token.as_ref())?;
        }
        let route = route.ok_or(Refusal::NoRoute)?;
        route.check_method(request.method())?;
        match route {
            Route::Index => Ok(answer::plain(StatusCode::OK, INDEX)),
            Route::Health => Ok(status::health(self)),
            Route::Readiness => Ok(status::readiness(self)),
            Route::Metrics => Ok(status::metrics(self, request.headers())),
            Route::Snapshots => {
                api::snapshots(&self.service, request.uri().query().unwrap_or_default()).await
            }
            Route::Purge => api::purge(&self.service, request.into_body()).await,
            Route::Warm => warming::pass(&self.warmer, request).await,
            Route::Sitemap => warming::sitemap(self, request.uri().query().unwrap_or_default()).await,
        }
    }
}
