//! Fetches from the origin what has no snapshot, as a render would: anonymously, and marked as one.

use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method, Request, Response, StatusCode};
use url::{Position, Url};

use super::refusal::Refusal;
use crate::answer;
use crate::body::{self, Body};
use crate::fragment::Site;
use crate::metrics::METRICS;
use crate::origin::Upstream;

/// All that is taken from the caller. A crawler's `User-Agent` would have a middleware in the origin call us again.
const KEPT: [HeaderName; 5] = [
    header::ACCEPT,
    header::ACCEPT_ENCODING,
    header::ACCEPT_LANGUAGE,
    header::IF_MODIFIED_SINCE,
    header::IF_NONE_MATCH,
];
const USER_AGENT: &str = concat!("Prerender snapfront/", env!("CARGO_PKG_VERSION"));
/// From the documentation range, so that it passes no rule for local callers.
const CLIENT_ADDRESS: &str = "192.0.2.1";

/// The origin's own answer for `url`, which is on `site`.
pub async fn fetch(
    origin: &Upstream,
    site: &Site,
    url: &Url,
    method: &Method,
    headers: &HeaderMap,
) -> Result<Response<Body>, Refusal> {
    let mut request = Request::builder()
        .method(method)
        .uri(&url[Position::BeforePath..Position::AfterQuery])
        .header(header::HOST, site.authority())
        .header(header::USER_AGENT, USER_AGENT)
        .header(super::X_PRERENDER, "1")
        .header("x-forwarded-for", CLIENT_ADDRESS)
        .header("x-forwarded-host", site.authority())
        .header("x-forwarded-proto", site.url.scheme());
    for (name, value) in headers.iter().filter(|(name, _)| KEPT.contains(name)) {
        request = request.header(name, value);
    }
    let request = request.body(body::empty()).map_err(|error| {
        Refusal::Invalid(format!("The URL cannot be sent to the site ({error}); shorten or encode it"))
    })?;

    METRICS.answers.pass_through.inc();
    let mut response = origin.send(request).await.unwrap_or_else(|error| {
        METRICS.origin_errors.inc();
        tracing::warn!(status = error.status().as_u16(), "{error}");
        answer::plain(error.status(), "The site is not answering. Please try again.\n")
    });
    if response.status() == StatusCode::NOT_MODIFIED {
        // Middlewares would try to unzip the body that is not there.
        response.headers_mut().remove(header::CONTENT_ENCODING);
    }
    if crate::fragment::is_ugly(url.query()) {
        // A shared cache would hand this to the next crawler that asks for the snapshot.
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    }
    Ok(response)
}
