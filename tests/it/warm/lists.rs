//! How far a later pass walks each kind of paged list.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tempfile::tempdir;

use super::pass;
use crate::harness::{Operated, Origin, ReplyExt, Signal, html, serve};

const PER_PAGE: usize = 3;
const OLD: usize = 12;
const NEW: RangeInclusive<usize> = 13..=17;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    English,
    Japanese,
    Undated,
    Pinned,
    Sidebar,
    OldestFirst,
    Numbered,
}

impl Kind {
    fn item(self, id: usize) -> String {
        let date = match self {
            Self::Undated => String::new(),
            Self::Japanese => format!("2020年1月{id}日"),
            _ => format!("January {id}, 2020"),
        };
        format!("<li><a href=/article/{id}>Story about {id}</a> <span>{date}</span></li>")
    }

    fn pager(self, page: usize, pages: usize) -> String {
        let link = |page: usize, label: &str| format!("<a href=/list/{page}>{label}</a> ");
        let number = |to: usize| if to == page { format!("<b>{to}</b> ") } else { link(to, &to.to_string()) };
        match self {
            Self::Numbered => (1..=pages).map(number).collect(),
            _ if page >= pages => String::new(),
            Self::Japanese => link(page + 1, "次へ"),
            _ => link(page + 1, "Next"),
        }
    }

    fn list(self, page: usize, articles: usize) -> String {
        let mut ids: Vec<_> = (1..=articles).collect();
        if self != Self::OldestFirst {
            ids.reverse();
        }
        let pinned = (self == Self::Pinned && page == 1).then_some(1);
        let shown = pinned.into_iter().chain(ids.into_iter().skip((page - 1) * PER_PAGE).take(PER_PAGE));
        let items: String = shown.map(|id| self.item(id)).collect();
        let pager = self.pager(page, articles.div_ceil(PER_PAGE));
        let mut body = format!("<main><ul>{items}</ul><div>{pager}</div></main>");
        if self == Self::Sidebar {
            body += &format!(
                "<aside><h2>Popular</h2><ul>{}</ul></aside>",
                [9, 6, 4, 2].map(|id| self.item(id)).concat()
            );
        }
        body
    }
}

/// A list at `/list/N` of the articles at `/article/N`, one a day.
struct News {
    origin: Origin,
    articles: Arc<AtomicUsize>,
}

impl News {
    fn new(kind: Kind) -> Self {
        let articles = Arc::new(AtomicUsize::new(OLD));
        let count = Arc::clone(&articles);
        let origin = Origin::answering(move |request| match request.uri().path().rsplit_once('/') {
            Some(("/list", page)) => html(kind.list(page.parse().unwrap(), count.load(SeqCst))),
            Some(("/article", id)) => html(format!(
                "<meta property=article:published_time content=2020-01-{id:0>2}T09:00:00Z><h1>Story about {id}</h1>"
            )),
            _ => html("<p>Not found</p>").with_status(404),
        });
        Self { origin, articles }
    }

    async fn proxy(&self, settings: &str) -> Operated {
        Operated::start(serve(&self.origin).toml(format!("warm.start = ['/list/1']\n{settings}"))).await
    }

    async fn warmed(&self, settings: &str) -> Operated {
        let proxy = self.proxy(settings).await;
        assert_eq!(self.rendered_by_pass(&proxy).await, (vec![1, 2, 3, 4], (1..=OLD).collect()));
        proxy
    }

    fn publish(&self) {
        self.articles.store(*NEW.end(), SeqCst);
    }

    /// The numbers of the list pages and of the articles that one pass asks for.
    async fn rendered_by_pass(&self, proxy: &Operated) -> (Vec<usize>, Vec<usize>) {
        let before = self.origin.requests().len();
        pass(proxy).await;
        let requests = self.origin.requests().split_off(before);
        let numbers = |prefix: &str| {
            let mut numbers: Vec<usize> =
                requests.iter().filter_map(|seen| seen.target.strip_prefix(prefix)?.parse().ok()).collect();
            numbers.sort_unstable();
            numbers
        };
        (numbers("/list/"), numbers("/article/"))
    }
}

async fn assert_second_pass(kind: Kind, list_pages: &[usize]) {
    let news = News::new(kind);
    let proxy = news.warmed("").await;
    news.publish();
    assert_eq!(news.rendered_by_pass(&proxy).await, (list_pages.to_vec(), NEW.collect()));
}

#[tokio::test]
async fn a_dated_list_is_walked_until_it_overlaps_and_its_shifted_pages_become_fallbacks() {
    let mut news = News::new(Kind::English);
    let proxy = news.warmed("").await;
    assert_eq!(news.rendered_by_pass(&proxy).await, (vec![1], vec![]));
    proxy.server.get("/list/3?_escaped_fragment_=").await.has_header("cache-status", "hit");

    news.publish();
    assert_eq!(news.rendered_by_pass(&proxy).await, (vec![1, 2], NEW.collect()));
    proxy.server.get("/list/3?_escaped_fragment_=").await.has("Story about 11");
    news.origin.stop().await;
    proxy.server.get("/list/4?_escaped_fragment_=").await.is(200).has("Story about 3");
}

#[tokio::test]
async fn dates_and_a_pager_in_japanese_are_read() {
    assert_second_pass(Kind::Japanese, &[1, 2]).await;
}

#[tokio::test]
async fn an_undated_list_is_ordered_by_its_articles_published_times() {
    assert_second_pass(Kind::Undated, &[1, 2]).await;
}

#[tokio::test]
async fn a_pinned_article_is_no_overlap() {
    assert_second_pass(Kind::Pinned, &[1, 2]).await;
}

#[tokio::test]
async fn a_popular_sidebar_is_no_overlap() {
    assert_second_pass(Kind::Sidebar, &[1, 2]).await;
}

#[tokio::test]
async fn page_numbers_are_a_pager() {
    assert_second_pass(Kind::Numbered, &[1, 2]).await;
}

#[tokio::test]
async fn an_oldest_first_list_is_walked_from_its_end() {
    assert_second_pass(Kind::OldestFirst, &[1, 4, 5, 6]).await;
}

#[tokio::test]
async fn a_rule_can_say_that_a_page_is_no_list() {
    let news = News::new(Kind::English);
    let proxy = news.warmed("[[rule]]\nmatch = '/list/*'\nlist = false").await;
    news.publish();
    assert_eq!(news.rendered_by_pass(&proxy).await, (vec![], vec![]));
}

#[tokio::test]
async fn what_a_pass_knows_survives_a_restart() {
    let (news, folder) = (News::new(Kind::English), tempdir().unwrap());
    let settings = format!("cache.dir = '{}'", folder.path().display());
    let proxy = news.warmed(&settings).await;
    proxy.server.signal(Signal::TERM);
    proxy.server.exit().await.exits(0);
    news.publish();
    assert_eq!(news.rendered_by_pass(&news.proxy(&settings).await).await, (vec![1, 2], NEW.collect()));
}
