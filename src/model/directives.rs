//! Reads what `X-Robots-Tag` and `<meta name="robots">` tell crawlers, such as `noindex`.
//!
//! A header may address one crawler, as `googlebot: noindex, nofollow` does. The name holds to the end of that header.

use hyper::HeaderMap;

/// The directives that are followed by a colon and a value. In a header, any other word before a colon names a crawler.
const WITH_VALUE: [&str; 4] = ["max-snippet", "max-image-preview", "max-video-preview", "unavailable-after"];

/// The directives of one page, in lower case.
#[derive(Default)]
pub struct Directives {
    for_all: Vec<String>,
    for_named: Vec<String>,
}

impl Directives {
    /// `tags` holds the `content` of each robots tag.
    pub fn read<'a>(headers: &HeaderMap, tags: impl IntoIterator<Item = &'a String>) -> Self {
        let mut directives = Self::default();
        for value in headers.get_all("x-robots-tag") {
            directives.add_header(&String::from_utf8_lossy(value.as_bytes()).to_lowercase());
        }
        directives.for_all.extend(tags.into_iter().flat_map(|content| words(&content.to_lowercase())));
        directives
    }

    fn add_header(&mut self, header: &str) {
        let mut list = &mut self.for_all;
        for item in header.split([',', ';']) {
            let (name, rest) = split_crawler(item);
            if name.is_some_and(|name| name != "*" && name != "robots") {
                list = &mut self.for_named;
            }
            list.extend(words(rest));
        }
    }

    /// Whether every crawler is told `word`, which is `noindex` or `nofollow`.
    pub fn says_to_all(&self, word: &str) -> bool {
        holds(&self.for_all, word)
    }

    /// Whether at least one crawler is told `word`.
    pub fn says_to_any(&self, word: &str) -> bool {
        self.says_to_all(word) || holds(&self.for_named, word)
    }
}

/// The crawler that `item` begins by naming, and the rest of it.
fn split_crawler(item: &str) -> (Option<&str>, &str) {
    // A date may hold a comma, so `25 jun 2030 15:00` can be an item of its own.
    let is_crawler =
        |name: &str| !name.contains(' ') && !WITH_VALUE.contains(&name.replace('_', "-").as_str());
    match item.split_once(':') {
        Some((name, rest)) if is_crawler(name.trim()) => (Some(name.trim()), rest),
        _ => (None, item),
    }
}

/// A value stays joined to its directive, so that `max-image-preview: none` does not say `none`.
fn words(text: &str) -> Vec<String> {
    let text = text.split(':').map(str::trim).collect::<Vec<_>>().join(":");
    text.split([',', ';']).flat_map(str::split_whitespace).map(String::from).collect()
}

/// `none` is short for `noindex, nofollow`.
fn holds(list: &[String], word: &str) -> bool {
    list.iter().any(|directive| directive == word || directive == "none")
}

#[cfg(test)]
mod tests {
    use hyper::header::HeaderValue;
    use proptest::prelude::*;

    use super::*;

    fn noindex_for_all_and_any(line: &str) -> [bool; 2] {
        let header = ("x-robots-tag".parse().unwrap(), HeaderValue::from_str(line).unwrap());
        let directives = Directives::read(&HeaderMap::from_iter([header]), []);
        [directives.says_to_all("noindex"), directives.says_to_any("noindex")]
    }

    #[test]
    fn a_directive_is_for_all_crawlers_until_one_is_named() {
        for (line, expected) in [
            ("noindex", [true, true]),
            ("noarchive, None", [true, true]),
            ("NOINDEX nofollow", [true, true]),
            ("max-snippet: 20, noindex", [true, true]),
            ("unavailable_after: Tue, 25 Jun 2030 15:00:00 GMT, noindex", [true, true]),
            ("noindex max-snippet:-1", [true, true]),
            ("max-image-preview:large noindex", [true, true]),
            ("unavailable-after: 2030-01-01, noindex", [true, true]),
            ("noindex;max-snippet:-1", [true, true]),
            ("noarchive; googlebot: noindex", [false, true]),
            ("*: noindex", [true, true]),
            ("googlebot: noindex", [false, true]),
            ("googlebot: nofollow, noindex", [false, true]),
            ("index, follow, max-image-preview:none", [false, false]),
            ("googlebot: max-image-preview: none", [false, false]),
            ("", [false, false]),
        ] {
            assert_eq!(noindex_for_all_and_any(line), expected, "{line}");
        }
    }

    #[test]
    fn a_tag_is_for_all_crawlers() {
        for (content, expected) in
            [("follow, NoIndex", true), ("none", true), ("max-image-preview: none", false)]
        {
            let directives = Directives::read(&HeaderMap::new(), [&content.to_owned()]);
            assert_eq!(directives.says_to_all("noindex"), expected, "{content}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn nothing_that_follows_undoes_noindex(rest in "[ -~]{0,30}") {
            prop_assert_eq!(noindex_for_all_and_any(&format!("noindex,{rest}")), [true, true]);
        }
    }
}
