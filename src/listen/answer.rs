//! A snapshot or an error as an HTTP response.

mod count;
mod form;
mod llms_txt;
mod markdown;
mod negotiate;
mod origin_errors;
mod sitemap;

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method, Response, StatusCode};

pub use self::count::{Waiting, count_origin_answer};
pub use self::form::document;
pub use self::llms_txt::PublicLlmsTxt;
pub use self::markdown::add_alternate;
pub use self::negotiate::{prefers_data, wants_markdown};
pub use self::origin_errors::OriginErrors;
pub use self::sitemap::PublicSitemap;
pub use crate::cache::Audience;
use crate::cache::{Address, Form, FormSpec, Memory, Variant};
use crate::config::SiteConfig;
use crate::model::{Cause, Client, Key, Lifetimes, Snapshot};
use crate::net::{Body, body};
use crate::service::{Served, Service, Source};

const CACHE_STATUS: HeaderName = HeaderName::from_static("cache-status");

/// The headers that describe a body, which a 304 leaves out.
const BODY_HEADERS: [HeaderName; 4] =
    [header::CONTENT_ENCODING, header::CONTENT_LANGUAGE, header::CONTENT_LENGTH, header::CONTENT_TYPE];

/// A request for a snapshot.
#[derive(Clone, Copy)]
pub struct SnapshotRequest<'a> {
    pub key: &'a Key,
    pub client: Client,
    pub audience: Audience,
    pub via: Via,
    pub method: &'a Method,
    pub headers: &'a HeaderMap,
}

/// The kind of URL that a snapshot is asked for by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    OrdinaryUrl,
    UglyUrl,
    /// The origin has nothing there.
    StatePath,
    /// The page's `.md` address.
    MarkdownAddress,
}

impl Via {
    /// The audience to serve `reader` as on such a URL. The form for anyone has pretty links, and relative URLs
    /// that would break under a state's path.
    pub fn audience_for(self, reader: Audience) -> Audience {
        if self == Self::StatePath && reader == Audience::Anyone { Audience::Crawler } else { reader }
    }
}

impl SnapshotRequest<'_> {
    /// On an ordinary URL, the shell is more use to a crawler than an error.
    fn prefers_shell(&self) -> bool {
        self.via == Via::OrdinaryUrl && self.audience != Audience::RenderApi
    }

    fn wants_markdown(&self) -> bool {
        self.via == Via::MarkdownAddress || wants_markdown(self.headers)
    }
}

/// Answers with a snapshot, and logs the answer. `None` means that the origin's own answer is due.
///
/// The caller deals with `X-Prerender` and `pass_through` rules first.
pub async fn snapshot(
    service: &Service,
    config: &SiteConfig,
    asked: SnapshotRequest<'_>,
) -> Option<Response<Body>> {
    let SnapshotRequest { key, method, .. } = asked;
    let started = Instant::now();
    let lifetimes = config.policy(&key.page).lifetimes;
    let waiting = Waiting::for_render(service, asked.headers, &key.page);
    let served = service.get(key, lifetimes, asked.client).await;
    waiting.end();
    let context = Context { config, lifetimes, asked, now: SystemTime::now() };
    count::record(&context, &served, service);
    let response = context.answer(&service.resources.tiers.memory, served).await?;
    tracing::info!(
        site = config.name.as_deref(),
        method = method.as_str(),
        page = key.page.as_str(),
        device = key.device.label(),
        status = response.status().as_u16(),
        cache = response.headers().get(CACHE_STATUS).and_then(|status| status.to_str().ok()),
        ms = u64::try_from(started.elapsed().as_millis()).ok(),
        "snapshot"
    );
    Some(response)
}

/// An answer of our own.
pub fn new<const N: usize>(
    status: StatusCode,
    headers: [(HeaderName, &'static str); N],
    content: impl Into<Bytes>,
) -> Response<Body> {
    let mut response = Response::new(body::full(content));
    *response.status_mut() = status;
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// A short text answer of our own, which nobody may cache.
pub fn plain(status: StatusCode, text: impl Into<Bytes>) -> Response<Body> {
    let mut response = body::text_response(status, text);
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

/// What an answer depends on, beside what was served.
struct Context<'a> {
    config: &'a SiteConfig,
    lifetimes: Lifetimes,
    asked: SnapshotRequest<'a>,
    now: SystemTime,
}

impl Context<'_> {
    async fn answer(&self, cache: &Memory, served: Served) -> Option<Response<Body>> {
        Some(match served {
            Served::NotHtml => return None,
            Served::Unavailable { .. } if self.asked.prefers_shell() => return None,
            Served::Unavailable { cause, retry_after } => unavailable(cause, retry_after),
            Served::Snapshot { snapshot, source, cause } => match self.form(cache, &snapshot).await {
                Some(form) => self.respond(&snapshot, &form, source, cause),
                None => plain(StatusCode::INTERNAL_SERVER_ERROR, "The snapshot could not be prepared.\n"),
            },
        })
    }

    async fn form(&self, cache: &Memory, snapshot: &Arc<Snapshot>) -> Option<Arc<Form>> {
        let SnapshotRequest { audience, via, headers, .. } = self.asked;
        let (encoding, markdown) = (negotiate::encoding(headers), self.asked.wants_markdown());
        let address = match via {
            Via::OrdinaryUrl | Via::StatePath => Address::Ordinary,
            Via::UglyUrl => Address::Ugly,
            Via::MarkdownAddress => Address::Markdown,
        };
        let spec = FormSpec {
            variant: Variant { encoding, audience, markdown, address },
            varies_by_agent: self.config.crawlers.enabled || self.config.render.phone,
            notice: Cow::Borrowed(&self.config.snapshot.notice),
            markdown_content: Cow::Borrowed(&self.config.markdown.content),
            ttl: snapshot.ttl(self.lifetimes),
        };
        if let Some(form) = cache.form(self.asked.key, snapshot, &spec) {
            return Some(form);
        }
        // Boxed, as is every other wait, so that the future of a hit stays small.
        Box::pin(cache.make_form(self.asked.key, snapshot, &spec, form::make)).await
    }

    fn respond(
        &self,
        snapshot: &Snapshot,
        form: &Form,
        source: Source,
        cause: Option<Cause>,
    ) -> Response<Body> {
        let (age, ttl) = (snapshot.age(self.now), snapshot.ttl(self.lifetimes));
        let mut headers = form.headers.clone();
        headers.insert(header::AGE, age.as_secs().into());
        headers.insert(CACHE_STATUS, cache_status(source, seconds_left(age, ttl), cause));
        // A middleware copies the render API's headers onto a site where nothing answers for that address.
        if self.config.markdown.enabled
            && snapshot.status.is_success()
            && self.asked.audience != Audience::RenderApi
            && !self.asked.wants_markdown()
        {
            add_alternate(&mut headers, self.config, &self.asked.key.page);
        }
        if age >= ttl {
            // `Age` says as much, but not every cache reads it.
            let public = headers
                .get(header::CACHE_CONTROL)
                .is_some_and(|value| value.as_bytes().starts_with(b"public"));
            let expired = if public { "public, max-age=0" } else { "private, max-age=0" };
            headers.insert(header::CACHE_CONTROL, HeaderValue::from_static(expired));
        }
        unless_client_has_it(snapshot.status, headers, &form.body, self.asked.headers)
    }
}

/// The answer, or 304 if the request names its `ETag`.
fn unless_client_has_it(
    status: StatusCode,
    mut headers: HeaderMap,
    content: &Bytes,
    request: &HeaderMap,
) -> Response<Body> {
    let has_copy = headers.get(header::ETAG).is_some_and(|etag| negotiate::has_copy(request, etag));
    let (status, body) = if has_copy && status.is_success() {
        for name in BODY_HEADERS {
            headers.remove(name);
        }
        (StatusCode::NOT_MODIFIED, body::empty())
    } else {
        (status, body::full(content.clone()))
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    *response.headers_mut() = headers;
    response
}

fn unavailable(cause: Cause, retry_after: Duration) -> Response<Body> {
    let mut response =
        plain(StatusCode::SERVICE_UNAVAILABLE, "This page could not be rendered. Try again later.\n");
    let seconds = retry_after.as_secs() + u64::from(retry_after.subsec_nanos() > 0);
    response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
    let status = cache_status(Source::Render { stored: false }, 0, Some(cause));
    response.headers_mut().insert(CACHE_STATUS, status);
    response
}

/// Negative from the moment that the time is up.
fn seconds_left(age: Duration, ttl: Duration) -> i64 {
    let seconds = |time: Duration| i64::try_from(time.as_secs()).unwrap_or(i64::MAX);
    let left = seconds(ttl) - seconds(age);
    if age < ttl { left } else { left.min(-1) }
}

/// The value of RFC 9211's header.
fn cache_status(source: Source, seconds_left: i64, cause: Option<Cause>) -> HeaderValue {
    let mut status = String::with_capacity(64);
    status.push_str("snapfront; ");
    match source {
        // Writing to a `String` cannot fail.
        Source::Hit => _ = write!(status, "hit; ttl={seconds_left}"),
        Source::Render { stored: true } => status.push_str("fwd=miss; stored"),
        Source::Render { stored: false } => status.push_str("fwd=miss"),
        Source::Collapsed => status.push_str("fwd=miss; collapsed"),
    }
    if let Some(cause) = cause {
        status.extend(["; detail=", cause.name()]);
    }
    HeaderValue::try_from(status).unwrap_or(HeaderValue::from_static("snapfront"))
}

#[cfg(test)]
mod tests;
