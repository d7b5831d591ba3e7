//! With `warm.reuse_app`, a pass starts the app less often, and every snapshot is still that of a fresh load.

use std::sync::Mutex;

use serde_json::Value;

use crate::harness::{Dist, Operated, Origin, Reply, ReplyExt, command, html, page, serve, stream, text};

const ITEMS: usize = 36;
const BY_HISTORY: &str = "onpopstate = route";
const BY_CLICKS: &str = "document.onclick = click => (click.preventDefault(), history.pushState(1, '', click.target.href), route())";

/// An app whose list links to `{prefix}/item/N`. `extra` runs at the end of each route, with the item's number `n`.
fn app(prefix: &str, router: &str, extra: &str) -> String {
    page(&format!(
        "fetch('/boot.json').then(it => it.text());
        async function route() {{
            const n = +location.href.split('/item/')[1] || 0;
            app.textContent = 'Loading';
            await fetch('/data.json').then(it => it.text());
            document.title = 'Item ' + n;
            const links = Array.from({{ length: n ? 0 : {ITEMS} }}, (_, i) => `<a href='{prefix}/item/${{i + 1}}'>${{i + 1}}</a> `);
            app.innerHTML = `<h1>Item ${{n}}</h1><p>All about it</p>${{links.join('')}}`;
            {extra};
        }}
        {router}; route()"
    ))
}

fn site(shell: String, own_answer: fn(&str, &str) -> Option<Reply>) -> Origin {
    Origin::answering(move |request| match request.uri().path() {
        path if path.contains('.') => text("0").with_status(if path.ends_with(".json") { 200 } else { 404 }),
        path => own_answer(path, &shell).unwrap_or_else(|| html(shell.clone())),
    })
}

/// Warms the site both ways, compares each page, and returns the tally of the pass that reused the app.
async fn assert_same_as_fresh(origin: &Origin, target: fn(usize) -> String) -> Value {
    let mut results = Vec::new();
    for reuse in [true, false] {
        let proxy =
            Operated::start(serve(origin).toml(format!("warm.reuse_app = {reuse}\nrender.concurrency = 3")))
                .await;
        let run = proxy.run(["warm"]).await;
        assert_eq!(run.exits(0).stdout.contains("in the running app"), reuse);
        let mut pages = Vec::new();
        for number in 1..=ITEMS {
            let answer = proxy.server.get(&target(number)).await;
            answer.has_header("cache-status", "hit");
            pages.push(format!("{} {:?} {}", answer.status, answer.header("x-robots-tag"), answer.text));
        }
        results.push((pages, proxy.api("/api/warm").await.json()["reuse"].take()));
    }
    results[0].0.iter().zip(&results[1].0).for_each(|(reused, fresh)| assert_eq!(reused, fresh));
    results.swap_remove(0).1
}

fn at_path(number: usize) -> String {
    format!("/item/{number}?_escaped_fragment_=")
}

fn in_app(tally: &Value) -> usize {
    tally["in_app"].as_u64().unwrap() as usize
}

#[tokio::test]
async fn an_app_is_driven_by_its_history_its_links_or_its_states() {
    let as_state: fn(usize) -> String = |number| format!("/?_escaped_fragment_=/item/{number}");
    for (prefix, router, target) in [
        ("", BY_HISTORY, at_path as fn(usize) -> String),
        ("", BY_CLICKS, at_path),
        ("#!", "onhashchange = route", as_state),
    ] {
        let tally = assert_same_as_fresh(&site(app(prefix, router, ""), |_, _| None), target).await;
        assert!(in_app(&tally) > ITEMS / 2, "{router}: {tally}");
    }
}

#[tokio::test]
async fn lazy_content_and_timers_are_followed_on_every_page() {
    let extra = "const far = app.appendChild(document.createElement('p')); far.style.marginTop = '3000px';
        new IntersectionObserver(([it]) => it.isIntersecting && setTimeout(() => far.textContent = 'Reviews of ' + n, 900)).observe(far)";
    let tally = assert_same_as_fresh(&site(app("", BY_HISTORY, extra), |_, _| None), at_path).await;
    assert!(in_app(&tally) > ITEMS / 2, "{tally}");
}

#[tokio::test]
async fn a_fetch_that_stays_open_stops_reuse_only_while_the_app_reads_it() {
    for (start, is_reused) in [
        ("fetch('/endless')", true),
        ("fetch('/endless', { keepalive: true })", true),
        ("fetch('/endless', { keepalive: true }).then(it => it.text())", false),
    ] {
        let origin = site(app("", &format!("{start}; {BY_HISTORY}"), ""), |path, _| {
            (path == "/endless").then(|| {
                let (sender, reply) = stream();
                sender.try_send("1".into()).unwrap();
                tokio::spawn(async move { sender.closed().await });
                reply.with_header("content-type", "application/json")
            })
        });
        let settings = "warm.reuse_app = true\nwarm.max_pages = 16\nrender.concurrency = 2";
        let proxy = Operated::start(serve(&origin).toml(settings)).await;
        proxy.run(["warm"]).await.exits(0);
        let tally = proxy.api("/api/warm").await.json()["reuse"].take();
        assert_eq!(in_app(&tally) > 0, is_reused, "{start}: {tally}");
    }
}

#[tokio::test]
async fn a_page_is_loaded_afresh_if_it_reads_an_earlier_fetch_that_stalls_or_breaks() {
    for target in ["/data.json", "/break"] {
        let read = format!(
            "if (n === 12) {{ const it = await early; await fetch('{target}'); it.text().catch(() => 0) }}"
        );
        let shell = app("", &format!("const early = fetch('/early'); {BY_HISTORY}"), &read);
        let senders = Mutex::new(Vec::new());
        let origin = Origin::answering(move |request| match request.uri().path() {
            "/early" => {
                let (sender, reply) = stream();
                sender.try_send("1".into()).unwrap();
                senders.lock().unwrap().push(sender);
                reply.with_header("content-type", "application/json").with_header("content-length", "9")
            }
            "/break" => {
                senders.lock().unwrap().clear();
                text("0")
            }
            path if path.contains('.') => text("0"),
            _ => html(shell.clone()),
        });
        let settings =
            "warm.reuse_app = true\nwarm.max_pages = 16\nrender.concurrency = 1\nrender.slow_request = '2s'";
        let proxy = Operated::start(serve(&origin).toml(settings)).await;
        proxy.run(["warm"]).await;
        let tally = proxy.api("/api/warm").await.json()["reuse"].take();
        assert!(in_app(&tally) > 0 && tally["fresh"]["trouble"].as_u64() > Some(0), "{target}: {tally}");
    }
}

#[tokio::test]
async fn what_one_page_leaves_behind_reaches_no_other() {
    let extra =
        "if (n === 14) document.head.insertAdjacentHTML('beforeend', '<meta name=robots content=noindex>');
        if (n === 19) document.body.className = 'sale';
        if (n === 24) window.banner = true;
        if (window.banner) app.insertAdjacentHTML('beforeend', '<aside>Sold out</aside>');
        if (n === 30) app.after('Last one')";
    let tally = assert_same_as_fresh(&site(app("", BY_HISTORY, extra), |_, _| None), at_path).await;
    assert!(in_app(&tally) > 0 && tally["fresh"]["differed"].as_u64() > Some(0), "{tally}");
}

#[tokio::test]
async fn no_timer_stored_value_or_kept_view_of_one_page_reaches_another() {
    let extra = "const p = app.querySelector('p');
        if (n === 14) setInterval(() => app.querySelector('p')?.replaceChildren('Bid 14'), 500);
        if (localStorage.unit) p.textContent = 'In ' + localStorage.unit;
        if (n === 20) localStorage.unit = 'CHF';
        if (n === 26) app.innerHTML = window.last ?? '<h1>No such item</h1><p>Sorry</p>';
        window.last = app.innerHTML";
    let tally = assert_same_as_fresh(&site(app("", BY_HISTORY, extra), |_, _| None), at_path).await;
    assert!(in_app(&tally) > 0, "{tally}");
}

#[tokio::test]
async fn attributes_live_regions_and_cookies_are_those_of_the_page() {
    let price = "window.price ??= n || null; app.insertAdjacentHTML('beforeend', `<b itemprop=price content=${price}></b>`)";
    assert_same_as_fresh(&site(app("", BY_HISTORY, price), |_, _| None), at_path).await;

    let extra = "app.firstChild.ariaLive = 'polite'; if (n !== 24) document.title += ' - Shop';
        app.querySelector('p').append(document.cookie.split('unit=')[1] ?? 'USD')";
    let origin = site(app("", BY_HISTORY, extra), |path, shell| {
        let cookie = if path == "/item/18" { "unit=CHF; Path=/" } else { "theme=dark; Path=/" };
        Some(html(shell.to_owned()).with_header("set-cookie", cookie))
    });
    let tally = assert_same_as_fresh(&origin, at_path).await;
    assert!(in_app(&tally) > 10, "{tally}");
}

#[tokio::test]
async fn the_origin_and_the_app_still_give_each_page_its_own_status_and_headers() {
    let extra = "if (n === 25) document.head.insertAdjacentHTML('beforeend', '<meta name=prerender-status-code content=404>');
        if (n === 28) location.replace('/')";
    let origin = site(app("", BY_HISTORY, extra), |path, shell| match path {
        "/item/15" => Some(html(shell.to_owned()).with_status(410)),
        "/item/18" => Some(html(shell.to_owned()).with_header("x-robots-tag", "noindex")),
        "/item/21" => Some(html(shell.replace("<body>", "<body>A note from the server"))),
        _ => None,
    });
    let tally = assert_same_as_fresh(&origin, at_path).await;
    assert!(in_app(&tally) > 10 && tally["fresh"]["own-answer"].as_u64() > Some(0), "{tally}");
}

#[tokio::test]
async fn an_app_that_cannot_be_driven_or_keeps_its_old_views_is_soon_given_up() {
    for (router, extra) in [("0", ""), (BY_HISTORY, "document.body.append('Seen ' + n)")] {
        let tally = assert_same_as_fresh(&site(app("", router, extra), |_, _| None), at_path).await;
        assert!(
            in_app(&tally) == 0 && tally["fresh"]["unreliable"].as_u64() > Some(ITEMS as u64 - 10),
            "{tally}"
        );
    }
}

#[tokio::test]
async fn an_export_has_the_same_files_either_way() {
    let dist = Dist::with(&[("index.html", &app("", BY_CLICKS, "")), ("boot.json", "0"), ("data.json", "0")]);
    let (origin, outs) = (dist.to_string(), ["fresh", "reused"].map(|name| dist.0.path().join(name)));
    let export = |index: usize| command(["export", &origin, "--out", outs[index].to_str().unwrap()]);
    export(0).run().await.exits(0);
    let run = export(1).args(["--reuse-app"]).run().await;
    assert!(!run.exits(0).says("in the running app").stdout.contains("Reached 0"));
    for number in 1..=ITEMS {
        let [fresh, reused] = outs
            .each_ref()
            .map(|out| std::fs::read_to_string(out.join(format!("item/{number}/index.html"))).unwrap());
        assert_eq!(reused, fresh);
    }
}
