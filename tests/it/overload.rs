//! More renders are asked for than can run.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use crate::harness::{Gated, Raw, serve};

const ONE_AT_A_TIME: &str = "[render]\nconcurrency = 1\nmax_queue = 2\ntimeout = '50s'\n";

fn ugly(state: impl std::fmt::Display) -> String {
    format!("/?_escaped_fragment_={state}")
}

#[tokio::test]
async fn a_flood_is_shed_while_visitors_and_hits_are_served() {
    let site = Gated::start();
    let proxy = serve(&site.origin).toml(ONE_AT_A_TIME).await;
    proxy.get(&ugly("known")).await.is(200);
    site.shut();

    let mut flood: FuturesUnordered<_> =
        (0..100).map(|state| proxy.get(&ugly(state)).into_future()).collect();
    // One renders and two wait. The gate is shut, so the rest cannot have waited for a render.
    for _ in 3..100 {
        assert!(flood.next().await.unwrap().is(503).header("retry-after").is_some());
    }
    proxy.get("/").await.is(200).lacks_header("cache-status");
    proxy.get(&ugly("known")).await.is(200).has_header("cache-status", "hit");

    site.open("late");
    while let Some(answer) = flood.next().await {
        assert_eq!(answer.is(200).shown(), "late");
    }
    assert_eq!(site.renders().len(), 4);
    proxy.wait_for_log("render.max_queue").await;
}

#[tokio::test]
async fn a_waiting_client_goes_before_an_earlier_refresh() {
    let site = Gated::start();
    let rule = "[[rule]]\nmatch = '/#!stale'\nttl = '1ms'";
    let proxy = serve(&site.origin).toml(format!("{ONE_AT_A_TIME}{rule}\n[log]\nlevel = 'debug'")).await;
    proxy.get(&ugly("stale")).await.is(200);
    site.shut();
    let running = tokio::spawn(proxy.get(&ugly("running")).into_future());
    site.reached(2).await;
    proxy.get(&ugly("stale")).await.is(200).has_header("cache-status", "hit");

    // The line is the refresh and then two clients, so the refresh is the one that must give way.
    let clients = ["a", "b"].map(|state| tokio::spawn(proxy.get(&ugly(state)).into_future()));
    proxy.wait_for_log("gave its spot").await;
    assert_eq!(proxy.get(&ugly("stale")).await.is(200).shown(), "first");
    site.open("second");

    for client in clients.into_iter().chain([running]) {
        assert_eq!(client.await.unwrap().is(200).shown(), "second");
    }
    assert_eq!(site.renders().iter().filter(|state| *state == "stale").count(), 1);
}

#[tokio::test]
async fn a_render_outlives_its_client() {
    let site = Gated::start();
    let proxy = serve(&site.origin).toml(ONE_AT_A_TIME).await;
    site.shut();
    let mut client = Raw::connect(proxy.address()).await;
    client.send(format!("GET {} HTTP/1.1\r\nHost: site.test\r\n\r\n", ugly("left"))).await;
    site.reached(1).await;
    drop(client);

    // There is one place, so the first render is over when the next has been answered.
    site.open("finished");
    proxy.get(&ugly("next")).await.is(200);

    assert_eq!(proxy.get(&ugly("left")).await.shown(), "finished");
    assert_eq!(site.renders(), ["left", "next"]);
}
