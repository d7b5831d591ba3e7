//! What SIGHUP changes, and whom neither it nor SIGTERM may drop.

use tokio::net::TcpStream;

use crate::harness::{Origin, Raw, Server, Signal, command, page, serve, until};

const GET: &str = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";

async fn start(settings: &str) -> Server {
    command(["serve"]).toml(settings).env("SNAPFRONT_RENDER_CHROME", "/bin/false").await
}

async fn reload(proxy: &Server, settings: &str, outcome: &str) -> String {
    proxy.write("snapfront.toml", settings);
    proxy.signal(Signal::HUP);
    proxy.wait_for_log(outcome).await
}

fn site(origin: &Origin) -> String {
    format!("origin = '{origin}'\npublic_url = 'http://site.test'\n")
}

#[tokio::test]
async fn an_open_connection_follows_the_origin_and_the_log_level() {
    let (old, new) = (Origin::serving("old site"), Origin::serving("new site"));
    let proxy = start(&(site(&old) + "log.level = 'error'")).await;
    let mut client = Raw::connect(proxy.address()).await;
    client.send(GET).await;
    client.read_until("old site").await;

    reload(&proxy, &(site(&new) + "proxy.idle_timeout = 1"), "Reloaded").await;
    Raw::connect(proxy.address()).await.read_to_end().await;
    client.send(GET).await;
    client.read_until("new site").await;
}

#[tokio::test]
async fn a_bad_file_changes_nothing_and_says_why() {
    let (old, new) = (Origin::serving("old site"), Origin::serving("new site"));
    let proxy = start(&site(&old)).await;
    let line = reload(&proxy, &(site(&new) + "cache.ttl = 'soon'"), "Cannot reload").await;
    assert!(line.contains("snapfront.toml:3: cache.ttl"), "{line}");
    proxy.get("/").await.has("old site");
}

#[tokio::test]
async fn keys_that_need_a_restart_are_named_and_the_others_apply() {
    let (old, new) = (Origin::serving("old site"), Origin::serving("new site"));
    let proxy = start(&format!("origin = '{old}'")).await;
    let changes = "hash_prefix = '#'\ntls.cert = 'a'\ntls.key = 'b'\nlog.format = 'json'\nlog.access = true";
    reload(&proxy, &(site(&new) + changes), "Reloaded").await;
    for key in ["origin", "public_url", "hash_prefix", "tls", "log.format"] {
        proxy.wait_for_log(&format!("{key} changed")).await;
    }
    assert!(!proxy.log().contains("listen changed"));
    proxy.get("/").await.has("old site");
    proxy.wait_for_log("passed through").await;
}

#[tokio::test]
async fn the_cache_survives_under_the_new_lifetimes() {
    let origin = Origin::serving(page("show('here')"));
    let proxy = serve(&origin).toml("cache.ttl = '1h'").await;
    proxy.get("/?_escaped_fragment_=a").await.has_header("cache-status", "stored");
    reload(&proxy, "cache.ttl = '2h'", "Reloaded").await;
    proxy.get("/?_escaped_fragment_=a").await.has_header("cache-status", "hit; ttl=7");
}

#[tokio::test]
async fn a_drain_serves_the_connections_in_the_backlog() {
    let origin = Origin::serving("up");
    let proxy = start(&site(&origin)).await;
    proxy.signal(Signal::STOP);
    let mut clients = Vec::new();
    for _ in 0..100 {
        let mut client = Raw::connect(proxy.address()).await;
        client.send(GET).await;
        clients.push(client);
    }
    proxy.signal(Signal::TERM);
    proxy.signal(Signal::CONT);
    for mut client in clients {
        assert!(client.read_to_end().await.ends_with("up"));
    }
    proxy.exit().await.exits(0);
}

#[tokio::test]
async fn a_drain_waits_for_the_first_request_of_a_new_connection() {
    let origin = Origin::serving("up");
    let proxy = start(&site(&origin)).await;
    let mut client = Raw::connect(proxy.address()).await;
    proxy.signal(Signal::TERM);
    until("the listener to close", async || TcpStream::connect(proxy.address()).await.is_err()).await;
    client.send(GET).await;
    assert!(client.read_to_end().await.ends_with("up"));
}
