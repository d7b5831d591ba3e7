//! What real origins do: ranges, IPv6, closing idle connections, and insisting on https.

use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;

use super::{END_OF_HEAD, Wire, assert_has, proxy, read_until, send};
use crate::harness::{Origin, ReplyExt, text};

const GET: &str = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";
const DONE: &str = "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\ndone";

#[tokio::test]
async fn a_range_is_asked_for_and_answered_unchanged() {
    let origin =
        Origin::answering(|_| text("234").with_status(206).with_header("content-range", "bytes 2-4/10"));
    let proxy = proxy(&origin, "").await;
    let call = proxy.get("/").header("range", "bytes=2-4").header("if-range", "\"a\"");
    let answer = call.header("accept-encoding", "gzip").await;
    answer.is(206).has_header("content-range", "bytes 2-4/10").has_header("content-length", "3");
    assert_eq!(answer.text, "234");
    let seen = origin.last();
    assert_eq!([seen.header("range"), seen.header("if-range")], [Some("bytes=2-4"), Some("\"a\"")]);
}

#[tokio::test]
async fn an_origin_may_have_an_ipv6_address() {
    let Ok(listener) = TcpListener::bind("[::1]:0").await else {
        return eprintln!("skipped: there is no IPv6 loopback");
    };
    let address = listener.local_addr().unwrap();
    let proxy = proxy(format!("http://{address}"), "[proxy]\nhost_header = 'origin'").await;
    let mut client = send(&proxy, GET).await;
    let (mut origin, head) = Wire(listener).request().await;
    assert_has(&head, &format!("\r\nHost: {address}\r\n"));
    origin.write_all(DONE.as_bytes()).await.unwrap();
    client.read_until("done").await;
}

#[tokio::test]
async fn a_post_succeeds_after_the_origin_closed_an_idle_connection() {
    let (wire, proxy) = Wire::behind("").await;
    let mut client = send(&proxy, GET).await;
    let pooled = wire.answer(DONE).await;
    client.read_until("done").await;
    drop(pooled);
    // A round trip that needs no origin, in which the proxy hears of the close.
    proxy.get("/").header("host", "a").header("host", "b").await.is(400);
    client.send("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 4\r\n\r\nbody").await;
    let (mut origin, _) = wire.request().await;
    assert_eq!(read_until(&mut origin, "body").await, "body");
    origin.write_all(DONE.as_bytes()).await.unwrap();
    assert_has(&client.read_until(END_OF_HEAD).await, " 200 ");
}

#[tokio::test]
async fn the_rest_of_an_abandoned_body_never_answers_the_next_request() {
    let (wire, proxy) = Wire::behind("").await;
    let mut leaving = send(&proxy, GET).await;
    let mut abandoned = wire.answer("HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\nhalf").await;
    leaving.read_until("half").await;
    drop(leaving);
    assert_eq!(read_until(&mut abandoned, END_OF_HEAD).await, "");
    abandoned.write_all(b"HTTP/1.1 500 Stale\r\nContent-Length: 0\r\n\r\n").await.ok();
    let mut client = send(&proxy, GET).await;
    let _origin = wire.answer(DONE).await;
    assert!(client.read_until("done").await.starts_with("HTTP/1.1 200"));
}

#[tokio::test]
async fn an_origin_that_forces_https_redirects_once_behind_a_trusted_balancer() {
    let origin = Origin::answering(|request| {
        if request.headers()["x-forwarded-proto"] == "https" {
            return text("secure");
        }
        let host = request.headers()["host"].to_str().unwrap();
        text("").with_status(301).with_header("location", &format!("https://{host}/x"))
    });
    for host_header in ["preserve", "origin"] {
        let settings = format!("[proxy]\ntrusted_proxies = ['127.0.0.0/8']\nhost_header = '{host_header}'");
        let proxy = proxy(&origin, &settings).await;
        let over = |scheme| proxy.get("/x").header("host", "shop.test").header("x-forwarded-proto", scheme);
        assert_eq!(over("http").await.is(301).header("location"), Some("https://shop.test/x"));
        over("https").await.is(200).has("secure");
    }
}
