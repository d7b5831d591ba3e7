//! Documents in, documents out.

use proptest::prelude::*;
use url::Url;

use super::*;
use crate::model::Site;

const CHARSET: &str = r#"<meta charset="utf-8">"#;

/// Cleans `html` as the page `/dir/p?x=1#!/a` of `site.test`.
fn clean_at(base: &str, html: &str) -> Cleaned {
    let site = Site::example();
    clean(html, "", &site, &site.page("/dir/p?x=1#!/a"), &Url::parse(base).unwrap()).unwrap()
}

fn cleaned(html: &str) -> String {
    clean_at("http://site.test/dir/p?x=1#!/a", html).html.replacen(CHARSET, "", 1)
}

fn hrefs(base: &str, head: &str, links: &[&str]) -> Vec<String> {
    let body: String = links.iter().map(|href| format!(r#"<a href="{href}"></a>"#)).collect();
    outline(&clean_at(base, &format!("{head}{body}")).html).links.into_iter().map(|link| link.href).collect()
}

#[test]
fn the_title_of_an_svg_is_not_the_pages() {
    assert_eq!(outline("<svg><title>Icon</title></svg><title>Page</title>").title.unwrap(), "Page");
}

#[test]
fn whatever_runs_or_reloads_is_removed() {
    for html in [
        "<script>go()</script><SCRIPT type=' Module ' src=a></SCRIPT><script type='text/java&#115;cript'></script>",
        "<script type=importmap>{}</script><script type=speculationrules>{}</script>",
        "<noscript><img src=a></noscript><meta http-equiv=Refresh content=1><meta name=fragment content=!>",
        "<link rel=modulepreload href=a><link rel='x PRELOAD' as=script href=a><link rel=prefetch href=a.js?v>",
    ] {
        assert_eq!(cleaned(html), "");
    }
    assert_eq!(cleaned("<svg onload=go()><script>go()</script><script href='a'/></svg>"), "<svg></svg>");
}

#[test]
fn data_and_prose_stay() {
    let html = r#"<script type="application/ld+json">{"a":"<b>"}</script><link rel=preload as=font href=a>
        <img alt="JavaScript: a guide"><a href="/javascript:x" on-sale>x</a><style>a<b{}</style>"#;
    assert_eq!(cleaned(html), html);
}

#[test]
fn script_urls_go_in_any_spelling() {
    for url in
        ["JavaScript:x", " \u{1}java\nscript:x", "&#106avascript&colon;x", "&#1;j&Tab;&#x000061;vascript:x"]
    {
        for name in ["href", "xlink:href", "formaction", "values"] {
            assert_eq!(cleaned(&format!(r#"<a {name}="{url}">"#)), "<a>", "{url}");
        }
    }
    assert_eq!(cleaned("<animate values='/a;javascript:x'>"), "<animate>");
}

#[test]
fn inline_frames_are_cleaned_too() {
    let html = r#"<iframe srcdoc="&lt;p onclick=go()>a &amp;amp; b<script>go()</script>"></iframe>"#;
    assert_eq!(cleaned(html), r#"<iframe srcdoc="&lt;p&gt;a &amp;amp; b"></iframe>"#);
}

#[test]
fn a_removal_does_not_join_its_neighbours_into_a_tag() {
    assert_eq!(cleaned("<<script></script>script>go()"), "&lt;script>go()");
}

#[test]
fn utf_8_is_declared_once_and_first() {
    let html =
        "<html><head><title>t</title><meta charset=sjis><meta http-equiv=Content-Type content=x></head>";
    assert_eq!(
        clean_at("http://site.test/", html).html,
        format!("<html><head>{CHARSET}<title>t</title></head>")
    );
    assert_eq!(clean_at("http://site.test/", "<html><meta charset=sjis>").html, format!("<html>{CHARSET}"));
}

#[test]
fn status_and_header_tags_are_read_and_removed() {
    let html = r#"<meta name=prerender-status-code content=200><meta name="render:status_code" content=" 301 ">
<meta name=prerender-header content="Location: /a?b&amp;c"><meta name="render:header" content="A: b&#10;C: d">"#;
    let Cleaned { html, tags, .. } = clean_at("http://site.test/", html);
    assert_eq!(html.trim(), CHARSET);
    assert_eq!(tags.status.unwrap(), 301);
    assert_eq!(tags.headers, [(hyper::header::LOCATION, "/a?b&c".parse().unwrap())]);
}

#[test]
fn only_links_to_own_states_are_rooted() {
    let links = ["#!/b", "q?a&amp;b#!c", "http://site.test//x#!d", "#top", "q", "http://other.test/#!e"];
    assert_eq!(
        hrefs("http://site.test/dir/p?x=1#!/a", "", &links),
        ["/dir/p?x=1#!/b", "/dir/q?a&b#!c", "/.//x#!d", "#top", "q", "http://other.test/#!e"]
    );
}

#[test]
fn links_follow_the_base() {
    assert_eq!(hrefs("http://site.test/app/", "<base href=/app/>", &["#!/b", "q"]), ["/app/#!/b", "q"]);
    assert_eq!(
        hrefs("http://cdn.test/", "<base href=//cdn.test/>", &["#!/b", "//site.test/#!/b"]),
        ["#!/b", "http://site.test/#!/b"]
    );
}

#[test]
fn relative_links_follow_a_page_that_moved() {
    assert_eq!(hrefs("http://site.test/new/p", "", &["q", "?y", "#top"]), ["/new/q", "/new/p?y", "#top"]);
}

#[test]
fn only_a_relative_canonical_is_rooted() {
    assert_eq!(cleaned("<link rel=canonical href=#!/b>"), r#"<link rel=canonical href="/dir/p?x=1#!/b">"#);
    let absolute = "<link rel=canonical href=http://site.test/#!/b>";
    assert_eq!(cleaned(absolute), absolute);
}

#[test]
fn an_outline_has_what_a_reader_sees() {
    let outline = outline(
        "<title> A &amp; B </title><meta name=description content='d&quot;'><meta name=ROBOTS content=noindex>
        <meta name=robots content=nofollow><link rel=canonical href=/c><style>a{}</style><p>o<b>n</b>e</p>two<br>&#116;hree<script>x</script>
        <template><a href=/no>no</a></template><svg><title>no</title></svg><a href=/l rel=nofollow>four</a>",
    );
    let head = [outline.title, outline.description, outline.robots, outline.canonical];
    assert_eq!(head.map(Option::unwrap), ["A & B", "d\"", "noindex, nofollow", "/c"]);
    assert_eq!(outline.text, "one two three four");
    assert!(matches!(&outline.links[..], [link] if link.href == "/l" && link.nofollow));
}

#[test]
fn an_entity_without_a_semicolon_is_decoded_in_text_but_not_in_a_query() {
    let outline = outline("<a href='/?a&copy=1'>&copy 2026</a>");
    assert_eq!((outline.text.as_str(), outline.links[0].href.as_str()), ("© 2026", "/?a&copy=1"));
}

fn markup() -> impl Strategy<Value = String> {
    let pieces = "<|>|\"|&#|&amp;|é|script>|<script>go()</script>|<noscript>x</noscript>|<p onclick=go()>|</p>\
                  |<svg>|</svg>|<template>|</template>|<a href='#!/é'>|<a href='javascript:go()'>|<head>";
    let piece = prop::sample::select(pieces.split('|').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..16).prop_map(|pieces| pieces.concat())
}

#[test]
fn numeric_entities_are_read_as_a_full_parser_reads_them() {
    for code in (0x7F..=0xA0).chain([0, 0xD800, 0x11_0000, u64::MAX]) {
        let entity = format!("&#{code};");
        let parsed: String = tree::parse(&entity).root_element().text().collect();
        assert_eq!(htmlize::unescape_attribute(&entity), parsed, "for {entity}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_markup_keeps_a_script_or_changes_when_cleaned_again(html in markup()) {
        let once = cleaned(&html);
        prop_assert!(!once.contains("go()") && !once.contains("<script"), "{once}");
        prop_assert_eq!(cleaned(&once), once);
    }

    #[test]
    fn the_text_and_link_of_a_notice_stay_text(text in "[a-z<>&#\"';0-9é]{1,20}", href in "[a-z<>&#\"'; 0-9é]{0,20}") {
        let outline = outline(&with_notice("<body></body>", &text, &href).unwrap());
        prop_assert_eq!(outline.text, text);
        prop_assert_eq!(outline.links.into_iter().map(|link| link.href).collect::<Vec<_>>(), [href]);
    }
}
