//! Writes the files of a sitemap.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use quick_xml::escape::escape;

/// The protocol's limit on the entries of one file.
pub const MAX_URLS: usize = 50_000;
/// The protocol's limit on the size of one file, unpacked.
pub const MAX_BYTES: usize = 50 << 20;
/// That, less room for what surrounds the entries.
const MAX_ENTRY_BYTES: usize = MAX_BYTES - 1024;
/// The protocol allows only URLs that are shorter than this.
pub const URL_LIMIT: usize = 2048;
/// The end of the year 9999, after which a W3C date cannot be written.
const LAST_DATE: Duration = Duration::from_secs(253_402_300_799);

/// `None` if the URL is too long to be listed.
pub fn entry(url: &str, changed: Option<SystemTime>) -> Option<String> {
    let date =
        |time: SystemTime| humantime::format_rfc3339_seconds(time.clamp(UNIX_EPOCH, UNIX_EPOCH + LAST_DATE));
    let changed = changed.map(|time| format!("<lastmod>{}</lastmod>", date(time))).unwrap_or_default();
    (url.len() < URL_LIMIT).then(|| format!("<url><loc>{}</loc>{changed}</url>\n", escape(url)))
}

/// As many files as the entries need, and one at least.
pub fn files(entries: impl Iterator<Item = String>) -> Vec<Bytes> {
    let (mut files, mut file, mut count) = (Vec::new(), String::new(), 0);
    for entry in entries {
        if count == MAX_URLS || file.len() + entry.len() > MAX_ENTRY_BYTES {
            files.push(document("urlset", &std::mem::take(&mut file)));
            count = 0;
        }
        file.push_str(&entry);
        count += 1;
    }
    files.push(document("urlset", &file));
    files
}

/// The file that lists the others, by their URLs.
pub fn index(files: impl Iterator<Item = String>) -> Bytes {
    let entry = |url: String| format!("<sitemap><loc>{}</loc></sitemap>\n", escape(url.as_str()));
    document("sitemapindex", &files.map(entry).collect::<String>())
}

fn document(root: &str, entries: &str) -> Bytes {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <{root} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n{entries}</{root}>\n"
    )
    .into()
}
