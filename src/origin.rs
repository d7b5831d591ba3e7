//! Sends a request on to a server behind us, over pooled connections.

mod connector;
mod error;
mod hop_by_hop;
mod host;
mod upload;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::{Body as _, Incoming};
use hyper::header::{CONNECTION, HeaderValue, UPGRADE};
use hyper::http::uri::{Parts, PathAndQuery};
use hyper::upgrade::OnUpgrade;
use hyper::{Request, Response, StatusCode, Uri, Version};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tower_service::Service;
use url::{Position, Url};

use self::connector::Connector;
pub use self::error::Error;
use self::error::Fault;
pub use self::hop_by_hop::strip_request as strip_hop_by_hop;
pub use self::host::requested as requested_host;
use self::upload::Upload;
use crate::body::{self, Body};
use crate::config::{self, HostHeader};

/// Also bounds how long a name that has moved keeps its idle connections to the old address.
const POOL_IDLE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_RESPONSE_HEADERS: usize = 1024;

/// A pooled client for one scheme, host and port. Clones share the pool.
#[derive(Clone)]
pub struct Upstream(Arc<Inner>);

struct Inner {
    root: Uri,
    host: HeaderValue,
    preserve_host: bool,
    response_timeout: Duration,
    connector: Connector,
    pooled: Client<Connector, Upload>,
    /// For a second try. What closed one idle connection has often closed them all.
    unpooled: Client<Connector, Upload>,
}

impl Upstream {
    /// A client for the server that `url` names. The name is resolved for each new connection.
    pub fn new(url: &Url, settings: &config::Proxy) -> Result<Self, Error> {
        let preserve_host = match settings.host_header {
            HostHeader::Auto => url.scheme() == "http",
            HostHeader::Preserve => true,
            HostHeader::Origin => false,
        };
        Self::build(url, Connector::new(url, None, settings)?, preserve_host, settings)
    }

    /// A client for which the name in `url` resolves to `addresses` alone. It always preserves `Host`.
    pub fn pinned(url: &Url, addresses: Vec<SocketAddr>, settings: &config::Proxy) -> Result<Self, Error> {
        Self::build(url, Connector::new(url, Some(addresses), settings)?, true, settings)
    }

    fn build(
        url: &Url,
        connector: Connector,
        preserve_host: bool,
        settings: &config::Proxy,
    ) -> Result<Self, Error> {
        let authority = &url[Position::BeforeHost..Position::AfterPort];
        let root = Uri::builder().scheme(url.scheme()).authority(authority).path_and_query("/").build();
        let (Ok(root), Ok(host)) = (root, HeaderValue::from_str(authority)) else {
            return Err(Error::new(authority, Fault::Address));
        };
        let mut builder = Client::builder(TokioExecutor::new());
        builder
            .set_host(false)
            .http1_title_case_headers(true)
            .http1_max_headers(MAX_RESPONSE_HEADERS)
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(POOL_IDLE_TIMEOUT);
        Ok(Self(Arc::new(Inner {
            root,
            host,
            preserve_host,
            response_timeout: settings.response_timeout,
            pooled: builder.build(connector.clone()),
            unpooled: builder.pool_max_idle_per_host(0).build(connector.clone()),
            connector,
        })))
    }

    /// Opens a connection, TLS included, and closes it without a request.
    pub async fn reach(&self) -> Result<(), Error> {
        match self.0.connector.clone().call(self.0.root.clone()).await {
            Ok(_) => Ok(()),
            Err(error) => Err(self.error(Fault::connecting(&*error))),
        }
    }

    /// Passes on a request as a server received it. Only its path and query choose the target.
    ///
    /// Hop-by-hop headers are dropped both ways, and an accepted upgrade becomes a tunnel.
    pub async fn send(&self, mut request: Request<Body>) -> Result<Response<Body>, Error> {
        hop_by_hop::strip_request(&mut request);
        hop_by_hop::to_http11(&mut request);
        let replaced = host::set(&mut request, &self.0.host, self.0.preserve_host);
        let upgrade = request.headers().contains_key(UPGRADE).then(|| hyper::upgrade::on(&mut request));
        *request.uri_mut() = self.target(request.uri())?;

        let (request, watch) = Upload::start(request);
        let answered = watch.timeout(self.0.response_timeout, self.exchange(request));
        let mut response = match answered.await {
            Some(response) => response.map_err(|fault| self.error(fault))?,
            None => return Err(self.error(Fault::Silent(self.0.response_timeout))),
        };

        hop_by_hop::strip_response(&mut response);
        *response.version_mut() = Version::HTTP_11;
        if let Some(replaced) = replaced {
            replaced.restore_location(response.headers_mut(), &self.0.host);
        }
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            let client = upgrade.ok_or_else(|| self.error(Fault::UnaskedUpgrade))?;
            tokio::spawn(tunnel(client, hyper::upgrade::on(&mut response)));
        } else if !response.status().is_success() && watch.refuse() {
            // Whether the client still sends the body is its choice, so its next bytes cannot be trusted.
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(response.map(Body::from))
    }

    /// Sends the request, and once more if that is harmless and the connection closed without an answer.
    async fn exchange(&self, request: Request<Upload>) -> Result<Response<Incoming>, Fault> {
        let spare = (request.method().is_idempotent() && request.body().is_end_stream())
            .then(|| (request.method().clone(), request.uri().clone(), request.headers().clone()));
        match (self.0.pooled.request(request).await.map_err(Fault::from), spare) {
            (Err(Fault::Closed), Some((method, uri, headers))) => {
                let mut request = Request::new(Upload::from(body::empty()));
                (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) = (method, uri, headers);
                Ok(self.0.unpooled.request(request).await?)
            }
            (result, _) => result,
        }
    }

    fn target(&self, requested: &Uri) -> Result<Uri, Error> {
        let mut parts = Parts::default();
        parts.scheme = self.0.root.scheme().cloned();
        parts.authority = self.0.root.authority().cloned();
        parts.path_and_query =
            Some(requested.path_and_query().cloned().unwrap_or_else(|| PathAndQuery::from_static("/")));
        Uri::from_parts(parts).map_err(|_| self.error(Fault::Address))
    }

    fn error(&self, fault: Fault) -> Error {
        Error::new(self.0.root.authority().map_or("", |authority| authority.as_str()), fault)
    }
}

async fn tunnel(client: OnUpgrade, server: OnUpgrade) {
    let Ok((client, server)) = tokio::try_join!(client, server) else { return };
    if let Err(error) =
        tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await
    {
        tracing::debug!("A tunnel ended early: {error}");
    }
}
