//! Reads what `X-Robots-Tag` and `<meta name="robots">` tell crawlers, such as `noindex`.
//!
//! A header may address one crawler, as `googlebot: noindex, nofollow` does. The name holds to the end of that header.

use hyper::HeaderMap;

/// The directives that are followed by a colon and a value. Any other word before a colon names a crawler.
const WITH_VALUE: [&str; 4] = ["max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"];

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
            directives.add(&String::from_utf8_lossy(value.as_bytes()));
        }
        tags.into_iter().for_each(|content| directives.add(content));
        directives
    }

    fn add(&mut self, line: &str) {
        let mut list = &mut self.for_all;
        for mut item in line.to_lowercase().split([',', ';']) {
            if let Some((name, rest)) = item.split_once(':') {
                let name = name.trim();
                // A date may hold a comma, so a time such as ` 25 jun 2030 15:00` can be an item of its own.
                if WITH_VALUE.contains(&name) || name.contains(' ') {
                    continue;
                }
                (list, item) = (&mut self.for_named, rest);
            }
            if !item.contains(':') {
                list.extend(item.split_whitespace().map(String::from));
            }
        }
    }

    /// Whether every crawler is told `word`, which is `noindex` or `nofollow`.
    pub fn tell_all(&self, word: &str) -> bool {
        holds(&self.for_all, word)
    }

    /// Whether at least one crawler is told `word`.
    pub fn tell_any(&self, word: &str) -> bool {
        self.tell_all(word) || holds(&self.for_named, word)
    }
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
        let [from_header, from_tag] = [
            Directives::read(&HeaderMap::from_iter([header]), []),
            Directives::read(&HeaderMap::new(), [&line.to_owned()]),
        ]
        .map(|directives| [directives.tell_all("noindex"), directives.tell_any("noindex")]);
        assert_eq!(from_header, from_tag, "{line}");
        from_header
    }

    #[test]
    fn a_directive_is_for_all_crawlers_until_one_is_named() {
        for (line, expected) in [
            ("noindex", [true, true]),
            ("noarchive, None", [true, true]),
            ("NOINDEX nofollow", [true, true]),
            ("max-snippet: 20, noindex", [true, true]),
            ("unavailable_after: Tue, 25 Jun 2030 15:00:00 GMT, noindex", [true, true]),
            ("googlebot: noindex", [false, true]),
            ("googlebot: nofollow, noindex", [false, true]),
            ("index, follow, max-image-preview:none", [false, false]),
            ("googlebot: max-image-preview: none", [false, false]),
            ("", [false, false]),
        ] {
            assert_eq!(noindex_for_all_and_any(line), expected, "{line}");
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
