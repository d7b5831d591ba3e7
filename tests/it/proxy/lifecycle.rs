//! Starting, checking and stopping.

use std::net::{Ipv6Addr, SocketAddr};

use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};

use super::{END_OF_HEAD, Wire, assert_has, read_until, send};
use crate::harness::{Origin, Raw, Server, Signal, command, page, request, serve, until};

async fn tunnel(wire: &Wire, proxy: &Server) -> (Raw, TcpStream) {
    let asking = "GET / HTTP/1.1\r\nHost: a\r\nConnection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n\r\n";
    let mut client = send(proxy, asking).await;
    let origin =
        wire.answer("HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nhello").await;
    assert_has(&client.read_until(END_OF_HEAD).await, "Upgrade: websocket");
    client.read_until("hello").await;
    (client, origin)
}

async fn begin_draining(proxy: &Server) {
    proxy.signal(Signal::TERM);
    until("the listener to close", async || TcpStream::connect(proxy.address()).await.is_err()).await;
}

#[tokio::test]
async fn a_drain_finishes_requests_and_tunnels_but_not_idle_connections() {
    let (wire, proxy) = Wire::behind("[proxy]\ndrain_timeout = '1h'").await;
    let _idle = send(&proxy, "").await;
    let (mut near, mut far) = tunnel(&wire, &proxy).await;
    let mut client = send(&proxy, "GET / HTTP/1.1\r\nHost: a\r\n\r\n").await;
    let (mut origin, _) = wire.request().await;
    begin_draining(&proxy).await;

    origin.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\ndone").await.unwrap();
    assert!(client.read_to_end().await.ends_with("done"));
    near.send("ping").await;
    assert_eq!(read_until(&mut far, "ping").await, "ping");
    drop((near, far));
    proxy.exit().await.exits(0);
}

#[tokio::test]
async fn a_drain_has_a_deadline() {
    let (wire, proxy) = Wire::behind("[proxy]\ndrain_timeout = 1").await;
    let _open = tunnel(&wire, &proxy).await;
    proxy.signal(Signal::INT);
    proxy.exit().await.exits(0).says("proxy.drain_timeout");
}

#[tokio::test]
async fn a_second_signal_ends_the_drain() {
    let (wire, proxy) = Wire::behind("[proxy]\ndrain_timeout = '1h'").await;
    let _open = tunnel(&wire, &proxy).await;
    begin_draining(&proxy).await;
    proxy.signal(Signal::TERM);
    proxy.exit().await.exits(0);
}

#[tokio::test]
async fn a_bare_port_takes_both_address_families() {
    let origin = Origin::serving("up");
    let proxy = serve(&origin).args(["--listen", ":0"]).await;
    let port = proxy.address().port();
    request(SocketAddr::from(([127, 0, 0, 1], port)), "/").await.has("up");
    assert_eq!(origin.last().header("x-forwarded-for"), Some("127.0.0.1"));
    if TcpListener::bind((Ipv6Addr::LOCALHOST, 0)).await.is_ok() {
        request((Ipv6Addr::LOCALHOST, port).into(), "/").await.has("up");
        assert_eq!(origin.last().header("x-forwarded-for"), Some("::1"));
    }
}

#[tokio::test]
async fn a_port_in_use_is_named_with_the_next_step() {
    let origin = Origin::serving("up");
    let taken = origin.address().to_string();
    serve(&origin).args(["--listen", &taken]).run().await.exits(1).says("in use").says("--listen");
}

#[tokio::test]
async fn check_passes_a_working_site_and_names_what_is_missing() {
    let mut origin = Origin::serving(page("api().then(show)"));
    let url = origin.to_string();
    let check = || command(["check", "--origin", &url]);
    check().run().await.exits(0).says("ok    render");
    origin.stop().await;
    let broken = check().env("SNAPFRONT_RENDER_CHROME", "/bin/false").run().await;
    broken.exits(1).says("FAIL  chrome").says("FAIL  origin");
}

#[tokio::test]
async fn the_demo_ignores_a_configured_site() {
    let origin = Origin::serving("the real site");
    let demo = command(["demo"]).env("SNAPFRONT_ORIGIN", &origin.to_string());
    let demo = demo.env("SNAPFRONT_PUBLIC_URL", "not a URL").await;
    demo.get("/").await.is(200).lacks("the real site");
}
