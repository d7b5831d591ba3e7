//! Answers the requests whose URL may name a page or a state. Only the origin can say, so it is asked first.

use hyper::body::Incoming;
use hyper::header::{CACHE_CONTROL, HOST, HeaderValue, LOCATION, VARY};
use hyper::{HeaderMap, Method, Request, Response, StatusCode};
use url::Position;

use super::Proxy;
use super::pages::{self, Content};
use super::route::Candidates;
use crate::crawl::shell::Asker;
use crate::listen::answer::{self, Audience, SnapshotRequest, Via, Waiting};
use crate::model::snapshot::is_origin_error;
use crate::model::{Key, Page, fragment};
use crate::net::origin::location;
use crate::net::server::EarlyHints;
use crate::net::{Body, Peer, coding};

impl Proxy {
    /// Asks the origin first, so that Chrome is never sent to an asset. If the page's render fails, the origin's answer stands.
    pub(super) async fn answer_crawler(
        &self,
        mut request: Request<Incoming>,
        peer: Peer,
        candidates: Candidates,
        audience: Audience,
    ) -> Response<Body> {
        let entry = self.log_entry(&request, peer);
        let (method, headers) = (request.method().clone(), request.headers().clone());
        let via = if fragment::is_ugly(request.uri().query()) { Via::UglyUrl } else { Via::OrdinaryUrl };
        let named_page = fragment::has_page_name(request.uri().path()).then_some(&candidates.page);
        // They would be for the shell, and not for the snapshot.
        request.extensions_mut().remove::<EarlyHints>();
        coding::accept_only_readable(request.headers_mut());
        let plain = pages::plain_get(&request);

        let waiting = Waiting::for_origin(&self.service, &headers, named_page);
        let mut response = self.forward(request.map(Body::from), peer).await;
        let needs_body = candidates.state.is_some() || response.status() == StatusCode::NOT_FOUND;
        let is_hidden = match pages::content(&response) {
            Content::Unknown => true,
            Content::Html => {
                needs_body && (method == Method::HEAD || response.status() == StatusCode::PARTIAL_CONTENT)
            }
            Content::Other => false,
        };
        let found = match is_hidden {
            true => self.choose(&headers, &candidates, via, &mut self.forward(plain, peer).await).await,
            false => self.choose(&headers, &candidates, via, &mut response).await,
        };
        waiting.end();

        if let Some((key, via)) = &found {
            let (client, method, headers) = (self.client(peer, &headers), &method, &headers);
            let audience = via.audience_for(audience);
            let asked = SnapshotRequest { key, client, audience, via: *via, method, headers };
            if let Some(snapshot) = answer::snapshot(&self.service, &self.config, asked).await {
                return snapshot;
            }
        } else {
            answer::count_origin_answer(&self.service, &headers, named_page, response.status());
        }
        if audience == Audience::Crawler && response.status().is_redirection() {
            self.make_location_ugly(&candidates.page, &headers, response.headers_mut());
        }
        self.passed_through(response, entry)
    }

    /// Sends a person from the path of a state to the live state.
    pub(super) async fn answer_person(
        &self,
        mut request: Request<Incoming>,
        peer: Peer,
        state: &Page,
    ) -> Response<Body> {
        let entry = self.log_entry(&request, peer);
        let live = HeaderValue::try_from(self.config.site.live_address(state, request.uri().query()));
        coding::accept_only_readable(request.headers_mut());
        let mut for_document = pages::plain_get(&request);
        *for_document.uri_mut() = state.path().parse().unwrap_or_default();
        let mut response = self.forward(request.map(Body::from), peer).await;
        if let Ok(live) = live
            && self.shells.is_free_for(state, &mut response, Asker::Person).await
            // The document may send this person here, as `/` does to `/de/`. To send them back would make a loop.
            && (response.status() != StatusCode::OK || self.forward(for_document, peer).await.status().is_success())
        {
            response = answer::new(StatusCode::FOUND, [(CACHE_CONTROL, "private"), (VARY, "User-Agent")], "");
            response.headers_mut().insert(LOCATION, live);
        }
        self.passed_through(response, entry)
    }

    /// Which snapshot is due, going by the origin's `answer`. While the origin is in trouble, only an earlier
    /// snapshot shows what the URL names.
    async fn choose(
        &self,
        request: &HeaderMap,
        candidates: &Candidates,
        via: Via,
        answer: &mut Response<Body>,
    ) -> Option<(Key, Via)> {
        let is_failing = is_origin_error(answer.status());
        let key = |page: &Page| self.key(request, page.clone());
        let has_fallback =
            async |key: &Key| self.service.has_fallback(key, self.config.policy(&key.page).lifetimes).await;
        if let Some(state) = candidates.state.as_ref().map(key)
            && (is_failing && has_fallback(&state).await
                || self.shells.is_free_for(&state.page, answer, Asker::Crawler).await)
        {
            return Some((state, Via::StatePath));
        }
        let key = candidates.serves_page.then(|| key(&candidates.page))?;
        let is_page = match answer.status() {
            _ if via == Via::UglyUrl => true,
            _ if is_failing => has_fallback(&key).await,
            StatusCode::OK | StatusCode::PARTIAL_CONTENT => pages::content(answer) == Content::Html,
            StatusCode::NOT_FOUND => self.shells.is_shell(&key.page, answer).await,
            _ => false,
        };
        is_page.then_some((key, via))
    }

    /// The crawler would drop the state. Its path will not do, since that may be the very URL that redirects.
    fn make_location_ugly(&self, from: &Page, request: &HeaderMap, response: &mut HeaderMap) {
        let site = &self.config.site;
        let to = response.get(LOCATION).and_then(|to| site.url_of(from).join(&location::escaped(to)).ok());
        let Some(to) = to.filter(|to| site.has_state(to)) else { return };
        let is_asked_host =
            request.get(HOST).is_some_and(|host| host == &to[Position::BeforeHost..Position::AfterPort]);
        // A change of scheme must stay, or the origin would ask for it again.
        let pretty = if site.owns(&to) && to.scheme() == site.url.scheme() {
            fragment::rooted(&to)
        } else {
            to.to_string()
        };
        if let Ok(ugly) = HeaderValue::try_from(site.ugly(&pretty))
            && (site.owns(&to) || is_asked_host)
        {
            response.insert(LOCATION, ugly);
            response.insert(CACHE_CONTROL, HeaderValue::from_static("private"));
            pages::add_to_vary(response, "User-Agent");
        }
    }
}
