//! A page that says it is not found, or has moved, gets that status.

use super::{NEVER_GIVE_UP, check};

#[tokio::test]
async fn a_router_that_replaces_the_path_redirects() {
    let stories = [
        (
            "replaces",
            "api().then(() => done(history.replaceState(null, '', '/to')))",
            "302 /to?_escaped_fragment_=",
        ),
        ("adds-a-slash", "done(history.replaceState(null, '', '/adds-a-slash/?page=1#!/other'))", "done"),
        (
            "comes-back",
            "history.replaceState(null, '', '/to'); done(history.replaceState(null, '', '/comes-back'))",
            "done",
        ),
        ("pushes", "done(history.pushState(null, '', '/to'))", "done"),
        (
            "follows-the-scroll",
            "done(); add('p', { style: 'height: 4000px' }); onscroll = () => history.replaceState(null, '', '/to')",
            "done",
        ),
        (
            "after-a-failure",
            "fetch(file({ status: 500 })).then(() => done(history.replaceState(null, '', '/to')))",
            "503 (request-failed)",
        ),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}

#[tokio::test]
async fn status_tags_count_though_the_page_then_leaves() {
    let stories = [
        (
            "redirect",
            "api().then(() => { tag('prerender-status-code', 301); tag('prerender-header', 'Location: /to'); location = '/other' })",
            "301 /to?_escaped_fragment_=",
        ),
        (
            "status-alone",
            "tag('prerender-status-code', 308); location = '/to'",
            "308 /to?_escaped_fragment_=",
        ),
        ("gone", "done(); tag('prerender-status-code', 410); api().then(() => (location = '/to'))", "410"),
        (
            "default-tag",
            "done(); tag('prerender-status-code', 200); location = '/to'",
            "302 /to?_escaped_fragment_=",
        ),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}

#[tokio::test]
async fn a_noindex_page_that_says_not_found_is_404_and_waits_for_nothing() {
    let stories = [
        ("title", "tag('robots', 'noindex'); document.title = 'Page not found | Shop'; done()", "404"),
        ("heading", "tag('robots', 'noindex'); app.innerHTML = '<h1>ページが見つかりません</h1>'", "404"),
        (
            "moves-there",
            "tag('robots', 'noindex'); app.innerHTML = '<h1>404</h1>'; history.replaceState(null, '', '/404')",
            "404",
        ),
        ("status-tag", "tag('prerender-status-code', 404); done()", "404"),
        ("indexed", "document.title = 'Not found'; done(add('article'))", "done"),
        (
            "no-previews",
            "tag('robots', 'max-image-preview:none'); document.title = 'Not found'; done(add('article'))",
            "done",
        ),
        (
            "outranked",
            "tag('robots', 'noindex'); tag('prerender-status-code', 200); document.title = 'Not found'; done(add('article'))",
            "done",
        ),
        (
            "hidden-heading",
            "tag('robots', 'noindex'); add('h1', { hidden: true, textContent: 'Not found' }); done(add('article'))",
            "done",
        ),
        ("matches", "app.innerHTML = '<article>Loading…</article>'", "200"),
    ];
    check("[[rule]]\nmatch = '*'\nwait_for = 'article'", &stories).await;
}
