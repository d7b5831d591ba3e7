//! What a walk learns from one snapshot.

use std::time::SystemTime;

use hyper::StatusCode;
use hyper::header::LOCATION;
use serde::{Deserialize, Serialize};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::config::SiteConfig;
use crate::html::{self, DateOrder, Outline};
use crate::model::{Directives, Page, Snapshot, is_web};

pub struct Reading {
    pub rendered_at: SystemTime,
    /// False for a 4xx.
    pub exists: bool,
    /// Whether it answers 200 and is not `noindex`.
    pub indexable: bool,
    pub outline: Outline,
    /// What its links resolve against.
    pub base: Url,
    /// The time that the page gives itself, in Unix seconds.
    pub published: Option<i64>,
    pub list: Option<List>,
    /// The own pages that it links or redirects to, and that may be followed.
    pub links: Vec<Page>,
    /// Those of them that are in its pager.
    pub pager: Vec<Page>,
    /// A hash of its text without digits, by which one page of a calendar is like another.
    /// A dated list has none.
    pub template: Option<u64>,
}

/// One page of a paged list. The warm passes store it as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct List {
    pub items: Vec<Page>,
    /// As the dates beside the items have it.
    pub order: Option<DateOrder>,
    pub next: Option<Page>,
}

/// It parses the page, so keep it off the async threads.
pub fn read(config: &SiteConfig, page: &Page, snapshot: &Snapshot) -> Reading {
    let site = &config.site;
    let text = String::from_utf8_lossy(&snapshot.html);
    let outline = html::outline(&text);
    let shape = html::shape(&text, &site.url_of(page), snapshot.rendered_at);
    let own = |url: &Url| site.page_at(url).filter(|_| is_web(url));

    let directives = Directives::read(&snapshot.headers, &outline.robots);
    let nofollow = directives.says_to_all("nofollow");
    let exists = !snapshot.status.is_client_error();
    let location =
        snapshot.headers.get(LOCATION).and_then(|location| site.url.join(location.to_str().ok()?).ok());
    // A plain anchor stays on the page. Yet on `/#!/a`, `#top` resolves to `/#top`, which would count as `/`.
    let leads_on = |url: &Url, href: &str| !href.trim_start().starts_with('#') || site.has_state(url);
    let followed = outline.links.iter().filter(|link| !link.nofollow && !nofollow && exists);
    let targets =
        followed.filter_map(|link| shape.base.join(&link.href).ok().filter(|url| leads_on(url, &link.href)));
    let mut links: Vec<Page> = targets.chain(location).filter_map(|url| own(&url)).collect();

    // A `link` element may name the next page where no anchor does.
    let is_forbidden = |url: &Url| {
        let names = |link: &html::Link| shape.base.join(&link.href).is_ok_and(|target| target == *url);
        nofollow || outline.links.iter().any(|link| link.nofollow && names(link))
    };
    let next = shape.next.as_ref().filter(|url| !is_forbidden(url)).and_then(own).filter(|next| next != page);
    links.extend(next.clone());
    let pager: Vec<Page> = shape.pager.iter().filter_map(own).chain(next.clone()).collect();
    let items: Vec<Page> = shape.items.iter().filter_map(own).collect();

    let is_list = !items.is_empty() && (!pager.is_empty() || config.policy(page).list == Some(true));
    let is_dated = is_list && shape.order.is_some();

    Reading {
        rendered_at: snapshot.rendered_at,
        exists,
        indexable: snapshot.status == StatusCode::OK && !directives.says_to_all("noindex"),
        published: shape.published,
        list: is_list.then_some(List { items, order: shape.order, next }),
        template: (!is_dated).then(|| xxh3_64(outline.text.replace(char::is_numeric, "").as_bytes())),
        base: shape.base,
        outline,
        links,
        pager,
    }
}
