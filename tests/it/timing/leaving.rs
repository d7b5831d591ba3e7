//! Pages that reload, change state or go elsewhere.

use super::{NEVER_GIVE_UP, check};

#[tokio::test]
async fn an_early_move_is_followed_and_a_late_one_is_stopped() {
    let stories = [
        (
            "reloads-once",
            "if (sessionStorage.seen) done();
             else { sessionStorage.seen = 1; api(NEVER); location.reload() }",
            "done",
        ),
        ("leaves", "api().then(() => (location.href = '/next'))", "302 /next?_escaped_fragment_="),
        (
            "leaves-an-empty-page",
            "setTimeout(() => (location.href = '/next#!a'), 3000)",
            "302 /next?_escaped_fragment_=a",
        ),
        (
            "leaves-at-once",
            "show('moved'); setTimeout(() => (location.href = '/next#!a'), 100)",
            "302 /next?_escaped_fragment_=a",
        ),
        ("leaves-later", "done(); setTimeout(() => (location.href = '/next'), 3000)", "done"),
        ("reloads-later", "done(); setInterval(() => location.reload(), 2000)", "done"),
        (
            "slide-show",
            "done(); onhashchange = () => show('next'); setTimeout(() => (location.hash = '!next'), 3000)",
            "done",
        ),
        (
            "router",
            "done(); setTimeout(() => { history.pushState(null, '', '/next'); show('next') }, 3000)",
            "done",
        ),
        (
            "keeps-its-place",
            "show('early'); setTimeout(() => { history.replaceState({}, ''); done() }, 3000)",
            "done",
        ),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}
