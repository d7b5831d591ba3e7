//! Makes the body of an answer, and every header that does not change from one request to the next.

use std::io::{self, Write};

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use hyper::header::{self, HeaderName, HeaderValue};
use xxhash_rust::xxh3::xxh3_128;

use super::CACHE_STATUS;
use crate::cache::{Encoding, Form, Recipe};
use crate::config::Notice;
use crate::fragment::{Page, Site};
use crate::html;
use crate::snapshot::Snapshot;

const DEFAULT_NOTICE: &str = "This is a snapshot for crawlers. Go to the live page.";

/// Browsers enforce every policy that they are sent, so the origin's cannot loosen this one.
const NO_SCRIPTS: HeaderValue = HeaderValue::from_static("script-src 'none'; object-src 'none'");

/// The first client waits for the compression; higher levels take far longer and save little.
const GZIP_LEVEL: u32 = 6;
const BROTLI_QUALITY: i32 = 5;

/// The form of `snapshot` for a client on an ugly URL.
pub fn make(site: &Site, page: &Page, snapshot: &Snapshot, recipe: &Recipe) -> Form {
    let mut headers = snapshot.headers.clone();
    let mut set = |name: HeaderName, value: String| {
        if let Ok(value) = HeaderValue::try_from(value) {
            headers.insert(name, value);
        }
    };
    let body = if snapshot.is_redirect() {
        let location = snapshot.headers.get(header::LOCATION).and_then(|location| location.to_str().ok());
        if let Some(own) = location.filter(|location| location.starts_with('/')) {
            // An anchor is no state, and the client can keep it.
            let is_anchor = |fragment: &&str| !format!("#{fragment}").starts_with(site.prefix.as_str());
            let anchor = own.split_once('#').map(|(_, fragment)| fragment).filter(is_anchor);
            set(
                header::LOCATION,
                [site.ugly(own).as_str()].into_iter().chain(anchor).collect::<Vec<_>>().join("#"),
            );
        }
        Bytes::new()
    } else {
        let html = with_notice(page, snapshot, &recipe.notice).map_or_else(|| snapshot.html.clone(), exact);
        let body = match compress(&html, recipe.encoding) {
            Ok(Some((coding, compressed))) => {
                set(header::CONTENT_ENCODING, coding.into());
                exact(compressed)
            }
            Ok(None) | Err(_) => html,
        };
        set(header::CONTENT_TYPE, "text/html; charset=utf-8".into());
        set(header::ETAG, format!("\"{:032x}\"", xxh3_128(&body)));
        set(header::VARY, "Accept-Encoding".into());
        body
    };
    set(header::CONTENT_LENGTH, body.len().to_string());
    set(header::CACHE_CONTROL, format!("public, max-age={}", recipe.ttl.as_secs()));
    headers.append(header::CONTENT_SECURITY_POLICY, NO_SCRIPTS);
    // Each answer overwrites these, so that its copy of the map never has to grow.
    headers.insert(header::AGE, HeaderValue::from_static("0"));
    headers.insert(CACHE_STATUS, HeaderValue::from_static("snapfront"));
    Form { headers, body }
}

/// `None` leaves the snapshot as it is, which also serves best if the notice cannot be added.
fn with_notice(page: &Page, snapshot: &Snapshot, notice: &Notice) -> Option<Vec<u8>> {
    let text = match notice {
        Notice::Off => return None,
        Notice::Default => DEFAULT_NOTICE,
        Notice::Text(text) => text,
    };
    let href = format!("{}{}", snapshot.link_origin, page.href());
    html::with_notice(str::from_utf8(&snapshot.html).ok()?, text, &href).ok().map(String::into_bytes)
}

/// The name of the coding, and the coded bytes.
fn compress(mut html: &[u8], encoding: Encoding) -> io::Result<Option<(&'static str, Vec<u8>)>> {
    Ok(match encoding {
        Encoding::Identity => None,
        Encoding::Gzip => {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::new(GZIP_LEVEL));
            encoder.write_all(html)?;
            Some(("gzip", encoder.finish()?))
        }
        Encoding::Brotli => {
            let mut compressed = Vec::new();
            let parameters =
                brotli::enc::BrotliEncoderParams { quality: BROTLI_QUALITY, ..Default::default() };
            brotli::BrotliCompress(&mut html, &mut compressed, &parameters)?;
            Some(("br", compressed))
        }
    })
}

/// Drops spare capacity, which the cache would hold without weighing it.
fn exact(bytes: Vec<u8>) -> Bytes {
    bytes.into_boxed_slice().into()
}
