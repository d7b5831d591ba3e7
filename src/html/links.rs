//! Writes links so that they lead to the same place from an ugly URL as they did in the browser.
//!
//! On `/p?_escaped_fragment_=/a`, a link to `#!/b` would keep the old parameter, so it becomes `/p#!/b`.

use lol_html::HandlerResult;
use lol_html::html_content::Element;
use url::Url;

use super::attribute;
use crate::fragment::{self, Page, Site};

/// Roots the links of one document, in document order.
pub struct Links<'a> {
    site: &'a Site,
    base: &'a Url,
    /// What goes before a link from the root. Under a `<base>` on another host, such a link would lead there.
    pub origin: String,
    /// Whether relative links would resolve against another path than they did, as after `pushState`.
    moved: bool,
}

impl<'a> Links<'a> {
    /// For a document that is served as `page`, and whose links resolved against `base`.
    pub fn new(site: &'a Site, page: &Page, base: &'a Url) -> Self {
        let is_foreign = !site.owns(base);
        let origin = if is_foreign { site.url.origin().ascii_serialization() } else { String::new() };
        Self { site, base, origin, moved: !is_foreign && base.path() != site.url_of(page).path() }
    }

    /// Rewrites the element's link, if it has one that needs it.
    pub fn root(&mut self, element: &mut Element) -> HandlerResult {
        let Some(href) = attribute::get(element, "href") else { return Ok(()) };
        let href = href.trim_ascii();
        let is_link = match element.tag_name().as_str() {
            "a" | "area" => true,
            "link" => {
                is_relative(href) && attribute::has_token(&attribute::keyword(element, "rel"), "canonical")
            }
            "base" => {
                // It stays in the snapshot, and holds other links in place unless it depends on the path itself.
                self.moved &= depends_on_path(href);
                false
            }
            _ => false,
        };
        match is_link.then(|| self.rooted(href)).flatten() {
            Some(rooted) => attribute::set(element, "href", &rooted),
            None => Ok(()),
        }
    }

    fn rooted(&self, href: &str) -> Option<String> {
        let url = self.base.join(href).ok()?;
        let is_own = matches!(url.scheme(), "http" | "https") && self.site.owns(&url);
        let is_adrift = self.moved && depends_on_path(href) && !href.starts_with('#');
        (is_own && (self.site.has_state(&url) || is_adrift))
            .then(|| format!("{}{}", self.origin, fragment::rooted(&url)))
    }
}

fn is_relative(href: &str) -> bool {
    Url::parse(href).is_err()
}

fn depends_on_path(href: &str) -> bool {
    !href.starts_with('/') && is_relative(href)
}
