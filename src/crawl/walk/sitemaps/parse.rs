//! Reads one sitemap as it is unpacked: XML, an index, RSS, Atom or text, gzipped or not.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::crawl::sitemap::{MAX_BYTES, MAX_URLS, URL_LIMIT};
use crate::net::coding::GZIP;

const MAX_NESTING: usize = 64;
const BOM: &[u8] = b"\xef\xbb\xbf";

/// A page, or in an index another sitemap.
#[derive(Debug, Default)]
pub struct Entry {
    pub url: String,
    pub lastmod: Option<String>,
    pub is_sitemap: bool,
}

/// What is wrong with a sitemap.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not a sitemap, a feed or a list of URLs")]
    NotASitemap,
    #[error("it has more than 50,000 URLs; split it and publish an index")]
    TooMany,
    #[error("it is larger than 50 MiB unpacked; split it and publish an index")]
    TooLarge,
    #[error("its XML has elements that are not closed")]
    Unclosed,
    #[error("its XML is malformed ({0})")]
    Xml(#[from] quick_xml::Error),
    #[error("it is damaged ({0})")]
    Damaged(#[from] io::Error),
}

/// The entries up to the first fault, and that fault.
pub fn parse(file: &[u8]) -> (Vec<Entry>, Result<(), Error>) {
    let mut input: Box<dyn BufRead + '_> = Box::new(file);
    // A server may compress a `.gz` file once more.
    for _ in 0..2 {
        match input.fill_buf() {
            Ok(start) if start.starts_with(GZIP) => {
                input = Box::new(BufReader::new(MultiGzDecoder::new(input)))
            }
            Ok(_) => break,
            Err(error) => return (Vec::new(), Err(error.into())),
        }
    }
    let (mut input, mut entries) = (input.take(MAX_BYTES as u64 + 1), Vec::new());
    let outcome = read(&mut input, &mut entries);
    (entries, if input.limit() == 0 { Err(Error::TooLarge) } else { outcome })
}

fn read(input: &mut impl BufRead, entries: &mut Vec<Entry>) -> Result<(), Error> {
    loop {
        match input.fill_buf()?.first().copied() {
            Some(byte) if byte.is_ascii_whitespace() || BOM.contains(&byte) => input.consume(1),
            Some(b'<') => return read_xml(input, entries),
            _ => return read_text(input, entries),
        }
    }
}

fn read_text(input: impl BufRead, entries: &mut Vec<Entry>) -> Result<(), Error> {
    for line in input.split(b'\n') {
        for url in
            line?.split(|&byte| byte == b'\r').filter_map(|url| str::from_utf8(url).ok()).map(str::trim)
        {
            if url.starts_with("http://") || url.starts_with("https://") {
                push(entries, Entry { url: url.to_owned(), ..Entry::default() })?;
            }
        }
    }
    if entries.is_empty() { Err(Error::NotASitemap) } else { Ok(()) }
}

fn read_xml(input: impl BufRead, entries: &mut Vec<Entry>) -> Result<(), Error> {
    let (mut reader, mut buffer) = (Reader::from_reader(input), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let (mut open, mut text, mut entry) = (Vec::<String>::new(), String::new(), Entry::default());
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) => {
                let name = tag.name().as_ref().to_owned();
                match (open.last(), split(&name).1) {
                    (None, "urlset" | "sitemapindex" | "rss" | "RDF" | "feed") => {}
                    (None, _) => return Err(Error::NotASitemap),
                    _ if open.len() >= MAX_NESTING => return Err(Error::Unclosed),
                    (Some(parent), "link") if split(parent).1 == "entry" && entry.url.is_empty() => {
                        entry.url = alternate(&tag).unwrap_or_default();
                    }
                    _ => {}
                }
                open.push(name);
                text.clear();
            }
            Event::Text(part) => text.push_str(&part),
            Event::CData(part) => text.push_str(&part),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                text.push_str(unescape(&reference).as_deref().unwrap_or(&reference));
            }
            Event::End(_) => {
                let name = open.pop().unwrap_or_default();
                let Some(parent) = open.last() else { return Ok(()) };
                let ((prefix, name), (parent_prefix, parent)) = (split(&name), split(parent));
                match (parent, name) {
                    ("urlset", "url") | ("sitemapindex", "sitemap") | (_, "item" | "entry") => {
                        push(entries, Entry { is_sitemap: name == "sitemap", ..std::mem::take(&mut entry) })?;
                    }
                    // An extension, such as `image:loc`.
                    _ if prefix != parent_prefix => {}
                    ("url" | "sitemap", "loc") | ("item", "link") => entry.url = text.trim().to_owned(),
                    ("url", "lastmod") | ("item", "pubDate") | ("entry", "updated") => {
                        entry.lastmod = Some(text.trim().chars().take(64).collect());
                    }
                    _ => {}
                }
            }
            Event::Eof if open.is_empty() => return Err(Error::NotASitemap),
            Event::Eof => return Err(Error::Unclosed),
            _ => {}
        }
    }
}

/// The namespace prefix of an element's name, and the rest.
fn split(name: &str) -> (&str, &str) {
    name.split_once(':').unwrap_or(("", name))
}

/// Where an Atom link leads, if that is the entry's own page.
fn alternate(link: &BytesStart) -> Option<String> {
    let attribute = |name: &str| link.try_get_attribute(name).ok().flatten().map(|found| found.value);
    let href = attribute("href").filter(|_| attribute("rel").is_none_or(|rel| rel == "alternate"))?;
    Some(unescape(&href).as_deref().unwrap_or(&href).to_owned())
}

fn push(entries: &mut Vec<Entry>, entry: Entry) -> Result<(), Error> {
    if entries.len() >= MAX_URLS {
        return Err(Error::TooMany);
    }
    if (1..URL_LIMIT).contains(&entry.url.len()) {
        entries.push(entry);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn gzip(file: &[u8]) -> Vec<u8> {
        let mut packed = Vec::new();
        flate2::read::GzEncoder::new(file, flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
        packed
    }

    #[test]
    fn every_form_gives_its_url_packed_or_not() {
        for file in [
            "\u{feff}\n<?xml version='1.0'?><urlset><url><loc> http://a/?b&amp;c </loc></url></urlset>",
            "<s:urlset><s:url><s:loc><![CDATA[http://a/?b&c]]></s:loc><image:loc>x</image:loc></s:url></s:urlset>",
            "<sitemapindex><sitemap><loc>http://a/?b&#38;c</loc></sitemap></sitemapindex>",
            "<rss><channel><link>x</link><item><link>http://a/?b&amp;c</link></item></channel></rss>",
            "<feed><entry><link rel='edit' href='x'/><link href='http://a/?b&amp;c'/></entry></feed>",
            "\u{feff}\r\nhttp://a/?b&c\r\n",
            "Pages\rhttp://a/?b&c\rThe end\r",
        ] {
            for (entries, outcome) in [parse(file.as_bytes()), parse(&gzip(file.as_bytes()))] {
                outcome.unwrap();
                assert_eq!(entries.iter().map(|entry| &entry.url).collect::<Vec<_>>(), ["http://a/?b&c"]);
            }
        }
    }

    #[test]
    fn the_limits_apply_after_unpacking() {
        let (entries, outcome) = parse(&gzip("http://a/\n".repeat(MAX_URLS + 1).as_bytes()));
        assert!(entries.len() == MAX_URLS && matches!(outcome, Err(Error::TooMany)));
        assert!(matches!(parse(&gzip(&vec![b'a'; 1 << 20]).repeat(51)).1, Err(Error::TooLarge)));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_file_that_is_cut_short_is_reported(path in "[a-z&<é]{1,20}", cut: prop::sample::Index) {
            let file = format!("<urlset><url><loc>{}</loc></url></urlset>", quick_xml::escape::escape(&path));
            prop_assert_eq!(&parse(file.as_bytes()).0[0].url, &path);
            prop_assert!(parse(&file.as_bytes()[..cut.index(file.len())]).1.is_err());
        }
    }
}
