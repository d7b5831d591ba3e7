//! Nothing carries over from one render to the next, but for the site's scripts and styles.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::Notify;

use crate::harness::{Origin, ReplyExt, Server, html, page, serve, text};

/// Defines `swap()`, which names every store that holds something, and then writes to them all.
const SWAP: &str = "
    async function swap() {
        const files = await navigator.storage.getDirectory();
        const found = {
            cookie: document.cookie, local: localStorage.length, session: sessionStorage.length, name: window.name,
            databases: (await indexedDB.databases()).length, caches: (await caches.keys()).length,
            files: (await Array.fromAsync(files.keys())).length,
            buckets: (await navigator.storageBuckets.keys()).length,
            locks: (await navigator.locks.query()).held.length,
        };
        const write = () => document.cookie = localStorage.mark = sessionStorage.mark = window.name = 'mark=1';
        write();
        for (const type of ['pagehide', 'unload', 'beforeunload', 'visibilitychange']) addEventListener(type, write, true);
        navigator.locks.request('mark', () => new Promise(() => {}));
        await caches.open('mark');
        await files.getFileHandle('mark', { create: true });
        await navigator.storageBuckets.open('mark');
        await new Promise(done => indexedDB.open('mark').onsuccess = done);
        return 'found:' + Object.keys(found).filter(store => found[store]);
    }";

/// What a few states show, one after another. Two tabs may take turns, so each is used twice at least.
async fn renders(proxy: &Server) -> Vec<String> {
    let mut shown = Vec::new();
    for state in 0..5 {
        shown.push(proxy.get(&format!("/?_escaped_fragment_={state}")).await.shown());
    }
    shown
}

fn when_ready(promise: &str) -> String {
    page(&format!(
        "{SWAP} prerenderReady = false; ({promise}).then(show, show).then(() => prerenderReady = true)"
    ))
}

#[tokio::test]
async fn no_storage_carries_over_even_if_it_is_written_on_the_way_out() {
    let origin = Origin::serving(when_ready("swap()"));
    assert_eq!(renders(&serve(&origin).await).await, ["found:"; 5]);
}

#[tokio::test]
async fn no_storage_of_a_frame_carries_over() {
    let frame =
        format!("<script>{SWAP} swap().catch(String).then(found => top.postMessage(found, '*'))</script>");
    let other = Origin::serving(frame.clone());
    for host in [String::new(), other.to_string()] {
        let shell = when_ready(&format!(
            "new Promise(done => {{
                onmessage = event => done(event.data);
                document.body.append(Object.assign(document.createElement('iframe'), {{ src: '{host}/frame' }}));
            }})"
        ));
        let frame = frame.clone();
        let origin = Origin::answering(move |request| {
            html(if request.uri().path() == "/frame" { frame.clone() } else { shell.clone() })
        });
        let proxy = serve(&origin).args(["--allow-host", &other.address().to_string()]).await;
        assert_eq!(renders(&proxy).await, ["found:"; 5], "in a frame of {host:?}");
    }
}

#[tokio::test]
async fn neither_an_http_only_cookie_nor_history_carries_over() {
    let origin = Origin::answering(|request| {
        let cookie = request.headers().contains_key("cookie");
        html(page(&format!(
            "show([{cookie}, history.length, history.state, navigation.entries().length, document.referrer]);
            history.pushState('mark', ''); history.pushState('mark', '')"
        )))
        .with_header("set-cookie", "session=1; HttpOnly; Max-Age=600")
    });
    assert_eq!(renders(&serve(&origin).await).await, ["false,2,,1,"; 5]);
}

#[tokio::test]
async fn a_cookie_from_a_late_answer_to_a_beacon_does_not_reach_the_next_render() {
    for send in ["navigator.sendBeacon('/beacon')", "fetch('/beacon', { keepalive: true })"] {
        let shell = page(&format!("api(100).then(() => {{ show('cookie:' + document.cookie); {send} }})"));
        let next_render = Arc::new(Notify::new());
        let origin = Origin::start(move |request| {
            let (shell, next_render) = (shell.clone(), next_render.clone());
            async move {
                if request.uri().path() == "/beacon" {
                    next_render.notified().await;
                    return text("").with_header("set-cookie", "visitor=1");
                }
                next_render.notify_waiters();
                html(shell)
            }
        });
        let proxy = serve(&origin).toml("render.ignore_requests = ['/beacon']").await;
        assert_eq!(renders(&proxy).await, ["cookie:"; 5], "after {send}");
    }
}

#[tokio::test]
async fn no_worker_carries_over() {
    let shell = when_ready(
        "navigator.serviceWorker.register('/service.js').then(() => new Promise(done => {
            new SharedWorker('/shared.js').port.onmessage = event => done([event.data, !!navigator.serviceWorker.controller]);
        }))",
    );
    let origin = Origin::answering(move |request| match request.uri().path() {
        "/" => html(shell.clone()),
        _ => text("let pages = 0; onconnect = event => event.ports[0].postMessage(++pages)")
            .with_header("content-type", "text/javascript"),
    });
    assert_eq!(renders(&serve(&origin).await).await, ["1,false"; 5]);
    assert_eq!(origin.count("/service.js"), 0);
}

#[tokio::test]
async fn data_is_fetched_anew_while_a_bundle_is_reused() {
    let version = AtomicUsize::new(0);
    let origin = Origin::answering(move |request| {
        let data = text(version.load(Ordering::SeqCst).to_string());
        match request.uri().path() {
            "/" => {
                version.fetch_add(1, Ordering::SeqCst);
                html(page("").replace("</body>", "<script src=/bundle.js></script></body>"))
            }
            "/bundle.js" => text(
                "const get = path => fetch(path, { cache: 'force-cache' }).then(answer => answer.text());
                Promise.all(['/lasting', '/dated'].map(get)).then(show)",
            )
            .with_header("content-type", "text/javascript")
            .with_header("cache-control", "max-age=600"),
            "/lasting" => data.with_header("cache-control", "max-age=600"),
            _ if request.headers().contains_key("if-modified-since") => text("").with_status(304),
            _ => data.with_header("last-modified", "Sat, 01 Jan 2000 00:00:00 GMT"),
        }
    });
    assert_eq!(renders(&serve(&origin).await).await, ["1,1", "2,2", "3,3", "4,4", "5,5"]);
    assert!(origin.count("/bundle.js") < 5, "the bundle was fetched for every render");
}

#[tokio::test]
async fn data_that_is_labelled_as_a_script_is_fetched_anew() {
    let version = AtomicUsize::new(1);
    let origin = Origin::answering(move |request| match request.uri().path() {
        "/stock" => text(version.fetch_add(1, Ordering::SeqCst).to_string())
            .with_header("content-type", "text/javascript")
            .with_header("cache-control", "max-age=600"),
        _ => html(page("fetch('/stock').then(answer => answer.json()).then(show)")),
    });
    assert_eq!(renders(&serve(&origin).await).await, ["1", "2", "3", "4", "5"]);
}
