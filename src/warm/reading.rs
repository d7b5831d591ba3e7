//! What a pass learns from one snapshot.

use hyper::StatusCode;
use hyper::header::LOCATION;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::ledger::{Known, List};
use crate::config::Config;
use crate::fragment::Page;
use crate::html;
use crate::snapshot::Snapshot;

pub struct Reading {
    /// `None` for a page that is not there.
    pub known: Option<Known>,
    /// The own pages that it links or redirects to, and that may be followed.
    pub links: Vec<Page>,
    /// Those of them that are in its pager.
    pub pager: Vec<Page>,
    /// A hash of its text without digits, by which one page of a calendar is like another.
    /// A dated list has none.
    pub template: Option<u64>,
}

/// It parses the page, so keep it off the async threads.
pub fn read(config: &Config, page: &Page, snapshot: &Snapshot) -> Reading {
    let site = &config.site;
    let text = String::from_utf8_lossy(&snapshot.html);
    let outline = html::outline(&text);
    let shape = html::shape(&text, &site.url_of(page), snapshot.rendered_at);
    let own = |url: &Url| site.page_at(url).filter(|_| matches!(url.scheme(), "http" | "https"));

    let from_headers =
        snapshot.headers.get_all("x-robots-tag").iter().filter_map(|value| value.to_str().ok());
    let directives: Vec<_> =
        from_headers.chain(outline.robots.as_deref()).flat_map(|line| line.split(',')).collect();
    let says = |word| {
        directives.iter().any(|said| [word, "none"].iter().any(|word| said.trim().eq_ignore_ascii_case(word)))
    };
    let is_there = !snapshot.status.is_client_error();
    let location =
        snapshot.headers.get(LOCATION).and_then(|location| site.url.join(location.to_str().ok()?).ok());
    // An anchor leads nowhere new, though from a state it would seem to lead to the page without one.
    let leads_on = |url: &Url, href: &str| !href.trim_start().starts_with('#') || site.has_state(url);
    let followed = outline.links.iter().filter(|link| !link.nofollow && !says("nofollow") && is_there);
    let targets =
        followed.filter_map(|link| shape.base.join(&link.href).ok().filter(|url| leads_on(url, &link.href)));
    let mut links: Vec<Page> = targets.chain(location).filter_map(|url| own(&url)).collect();

    // A `link` element may name the next page where no anchor does.
    let is_forbidden = |url: &Url| {
        let names = |link: &html::Link| shape.base.join(&link.href).is_ok_and(|target| target == *url);
        says("nofollow") || outline.links.iter().any(|link| link.nofollow && names(link))
    };
    let next = shape.next.as_ref().filter(|url| !is_forbidden(url)).and_then(own).filter(|next| next != page);
    links.extend(next.clone());
    let pager: Vec<Page> = shape.pager.iter().filter_map(own).chain(next.clone()).collect();
    let items: Vec<Page> = shape.items.iter().filter_map(own).collect();

    let is_list = !items.is_empty() && (!pager.is_empty() || config.policy(page).list == Some(true));
    let is_dated = is_list && shape.order.is_some();

    let known = Known {
        rendered_at: snapshot.rendered_at,
        content: xxh3_64(format!("{:?} {}", outline.title, outline.text).as_bytes()),
        changed: snapshot.rendered_at,
        indexable: snapshot.status == StatusCode::OK && !says("noindex"),
        lastmod: None,
        published: shape.published,
        list: is_list.then_some(List { items, order: shape.order, next }),
        shifted: false,
        barren: 0,
    };
    let template = (!is_dated).then(|| xxh3_64(outline.text.replace(char::is_numeric, "").as_bytes()));
    Reading { known: is_there.then_some(known), links, pager, template }
}
