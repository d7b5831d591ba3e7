//! Which page of which site the URL on the command line names.

use url::{Position, Url};

use super::Error;
use crate::config::{Flag, SiteConfig, Sources};
use crate::model::{HashPrefix, Page, Site, fragment, is_web};

/// The URL as it was given.
pub struct Target {
    /// `None` for a path.
    absolute: Option<Url>,
    /// The path, query and fragment.
    rooted: String,
}

impl Target {
    /// Takes an http or https URL, or one from the root.
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.starts_with('/') {
            return Ok(Self { absolute: None, rooted: text.to_owned() });
        }
        let Some(url) = Url::parse(text).ok().filter(is_web) else {
            return Err(Error::usage(not_a_url(text)));
        };
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Error::usage(
                "a user name or password in the URL is never sent; remove it, and give renders theirs in render.headers",
            ));
        }
        Ok(Self { rooted: url[Position::BeforePath..].to_owned(), absolute: Some(url) })
    }

    /// Whether the query names a state with `_escaped_fragment_`.
    pub fn is_ugly(&self) -> bool {
        fragment::is_ugly(self.rooted.split('#').next().and_then(|target| Some(target.split_once('?')?.1)))
    }

    /// The path and query that a client sends for this URL.
    pub fn as_sent(&self, site: &Site) -> String {
        let target = self.rooted.split('#').next().unwrap_or_default();
        let mut url = site.url.clone();
        url.set_path(target.split('?').next().unwrap_or_default());
        url.set_query(target.split_once('?').map(|(_, query)| query));
        url[Position::BeforePath..].to_owned()
    }

    /// Chooses the `[[site]]` that the URL names. Makes the URL's own host the origin, if the settings name none.
    pub fn complete(&self, mut sources: Sources) -> Result<Sources, Error> {
        if let Some(url) = &self.absolute {
            sources.choose_site_of(url.as_str());
        }
        if let Some(url) = &self.absolute
            && sources.load().is_err()
        {
            // Whatever else is wrong comes first, or a mistyped origin would be replaced in silence.
            sources.load_without_origin()?;
            let value = url.origin().ascii_serialization();
            sources.flags.push(Flag { name: "URL", key: "origin", value });
        }
        Ok(sources)
    }

    /// The page that `serve` would render for this URL, which may be on the public host or on the origin.
    pub fn page(&self, config: &SiteConfig) -> Result<Page, Error> {
        let site = &config.site;
        if let Some(url) = &self.absolute
            && !site.owns(url)
            && (config.is_top_level || !config.has_host(url.authority()))
            && config.origin.url().is_none_or(|origin| url.origin() != origin.origin())
        {
            return Err(Error::usage(format!(
                "{} is not the site in the settings, {}; give a URL or path on that site, or change --origin or --public-url",
                url.origin().ascii_serialization(),
                site.url.origin().ascii_serialization(),
            )));
        }
        check_prefix(site.prefix, &self.rooted).map_err(Error::usage)?;
        Ok(site.page(&self.rooted))
    }
}

pub fn not_a_url(text: &str) -> String {
    format!(
        "{text:?} is not a URL; start it with http://, https:// or /, as in 'https://example.com/#!/about'"
    )
}

/// Refuses `/#/state` on a site whose states start with `#!`, where it would silently name another page.
pub fn check_prefix(prefix: HashPrefix, url: &str) -> Result<(), &'static str> {
    let is_plain_state = url.split_once('#').is_some_and(|(_, state)| state.starts_with('/'));
    if is_plain_state && prefix == HashPrefix::Bang {
        return Err(
            "states start with \"#!\"; for a site routed as /#/state, set hash_prefix = \"#\" or SNAPFRONT_HASH_PREFIX='#'",
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_form_of_a_url_names_the_same_page(pretty in "/[a-z]{0,4}#![a-z/&+=é]{1,9}") {
            let config = SiteConfig::from_toml("origin = 'http://app.test:3000'\npublic_url = 'https://site.test'");
            for host in ["", "https://site.test", "http://app.test:3000"] {
                for rooted in [pretty.clone(), config.site.ugly(&pretty)] {
                    let page = Target::parse(&format!("{host}{rooted}")).unwrap().page(&config).unwrap();
                    prop_assert_eq!(page, config.site.page(&pretty));
                }
            }
        }
    }
}
