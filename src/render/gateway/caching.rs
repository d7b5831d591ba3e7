//! Lets Chrome reuse scripts, styles and fonts between renders, and nothing else.

use hyper::header::{AGE, CACHE_CONTROL, CONTENT_TYPE, ETAG, HeaderValue, VARY};
use hyper::{Response, StatusCode};

/// However long the origin allows, so that a bundle which changed under its old name is soon noticed.
const LONGEST_REUSE: u64 = 60;

/// Rewrites the caching headers of a response on its way to Chrome.
pub fn limit<B>(response: &mut Response<B>) {
    let status = response.status();
    let headers = response.headers_mut();
    let joined = |name| {
        let values: Vec<_> = headers.get_all(name).iter().filter_map(|value| value.to_str().ok()).collect();
        values.join(",").to_ascii_lowercase()
    };
    let (kind, allowed) = (joined(CONTENT_TYPE), joined(CACHE_CONTROL));
    let is_asset =
        ["javascript", "ecmascript", "text/css", "font", "wasm"].iter().any(|word| kind.contains(word));
    if status == StatusCode::NOT_MODIFIED || (status == StatusCode::OK && is_asset) {
        if !allowed.contains("no-store") {
            let seconds = max_age(&allowed).min(LONGEST_REUSE);
            headers.extend(
                HeaderValue::try_from(format!("max-age={seconds}")).map(|value| (CACHE_CONTROL, value)).ok(),
            );
            headers.remove(AGE);
        }
        return;
    }
    // Not `no-store`: Chrome never reports the end of such a response if the page leaves it unread.
    // `Vary: *` keeps Chrome from revalidating by date, so a page can still read `Last-Modified`.
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    headers.insert(VARY, HeaderValue::from_static("*"));
    headers.remove(ETAG);
}

fn max_age(cache_control: &str) -> u64 {
    let mut directives = cache_control.split(',').map(str::trim);
    match directives.clone().any(|directive| directive == "no-cache") {
        true => 0,
        false => {
            directives.find_map(|directive| directive.strip_prefix("max-age=")?.parse().ok()).unwrap_or(0)
        }
    }
}
